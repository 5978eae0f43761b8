/* SPDX-License-Identifier: MIT */
/* The begins that the kernel still holds at the end of a run; see bpf/pads.h. */
#pragma once

#include "host/bpf/tracer.h"
#include "plan/unpacker.h"

/* A zeroed one is at the start. */
struct pad_reader {
	uint64_t task;
	size_t at;
	struct bt_pad pad;
};

/* Leaves the next in unpacker->record. False if there is none. */
bool pads_next(struct pad_reader *reader, const struct tracer *tracer, struct unpacker *unpacker);

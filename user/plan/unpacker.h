/* SPDX-License-Identifier: MIT */
/* From what BPF wrote to plain records. */
#pragma once

#include "model/raw_stack.h"
#include "model/record.h"
#include "plan/plan.h"

struct unpacker {
	const struct plan *plan;
	struct stream_info info; /* the caller adds the host */
	/* The last record, and what was captured of its stack. */
	struct record record;
	struct raw_stack stack;

	struct value args[BT_MAX_ARGS];
	struct reading *readings;
	struct user_state user;
};

/* Describes the plan's events in `info`. */
void unpacker_init(struct unpacker *unpacker, const struct plan *plan);
void unpacker_free(struct unpacker *unpacker);

/*
 * Fills in `record`, which points into `raw`; all but its host, and the names of addresses. Returns
 * how many more times the event happened, as when one return ends several calls.
 */
uint32_t unpacker_unpack(struct unpacker *unpacker, const struct bt_record *raw);

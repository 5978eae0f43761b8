/* SPDX-License-Identifier: MIT */
/* A ring buffer for each CPU, mapped for reading. */
#pragma once

#include "host/bpf/tracer.h"
#include "plan/order.h"

struct rings {
	struct ring *rings;
	size_t count;
	int *fds;
	size_t data_bytes; /* that are mapped of each */
	int wake_fd;	   /* readable after a batch has been written, until rings_acknowledge() */
};

/* The size of each ring, for --buffer-size `wanted` or 0. */
int rings_choose_size(uint64_t wanted, uint64_t *size, struct error *err);

/* `rings` must be closed, whatever this returns. */
int rings_open(struct rings *rings, struct tracer *tracer, uint64_t size, struct error *err);
void rings_close(struct rings *rings);
void rings_acknowledge(const struct rings *rings);

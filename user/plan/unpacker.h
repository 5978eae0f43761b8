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
	uint64_t cgroup_id; /* of that record; or 0 */
	struct raw_stack stack;
	uint32_t
		repeats; /* it happened so many times more, as when one return ends several calls */

	/* Sections of that record, or NULL; see host/bpf/wait_queue.h. */
	const struct bt_wait *wait;
	const struct bt_section *path;
	const struct bt_ticket *ticket;

	size_t fixed_size;
	const struct plan_site *site;
	struct value args[BT_MAX_ARGS];
	struct buf command_line;
	struct reading *readings;
	struct user_state user;
};

/* Describes the plan's events in `info`. */
void unpacker_init(struct unpacker *unpacker, const struct plan *plan);
void unpacker_free(struct unpacker *unpacker);

/*
 * Fills in `record`, which points into the `size` bytes at `raw`; all but its host, and the names
 * of addresses. False if they are malformed.
 */
bool unpacker_unpack(struct unpacker *unpacker, const struct bt_record *raw, size_t size);

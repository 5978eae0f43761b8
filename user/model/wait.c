// SPDX-License-Identifier: MIT
#include "model/wait.h"

static const struct stream_field blocked_fields[NR_BLOCKED_ARGS] = {
	[BLOCKED_STATE] = { "state", VALUE_STR, .look = LOOK_BARE },
	[BLOCKED_SYSCALL] = { "syscall", VALUE_STR, .look = LOOK_BARE },
	[BLOCKED_OBJECT] = { "object", VALUE_STR },
	[BLOCKED_WAKER] = { "waker", VALUE_STR },
	[BLOCKED_WAKER_PID] = { "waker_pid", VALUE_UINT },
	[BLOCKED_WAKER_TID] = { "waker_tid", VALUE_UINT },
	[BLOCKED_PARTIAL] = { "partial", VALUE_INT },
};

static const struct stream_field runq_fields[NR_RUNQ_ARGS] = {
	[RUNQ_CAUSE] = { "cause", VALUE_STR, .look = LOOK_BARE },
	[RUNQ_BEHIND] = { "behind", VALUE_STR },
	[RUNQ_BEHIND_TID] = { "behind_tid", VALUE_UINT },
	[RUNQ_PARTIAL] = { "partial", VALUE_INT },
};

const struct stream_field *wait_fields(enum stream_event_kind kind, size_t *count)
{
	*count = kind == STREAM_BLOCKED ? NR_BLOCKED_ARGS : NR_RUNQ_ARGS;
	return kind == STREAM_BLOCKED ? blocked_fields : runq_fields;
}

struct record wait_waker(const struct record *wait)
{
	const struct value *name = &wait->args[BLOCKED_WAKER];
	struct record waker = { .pid = wait->args[BLOCKED_WAKER_PID].u,
				.tid = wait->args[BLOCKED_WAKER_TID].u,
				.host = wait->host };

	if (value_bytes_held(name))
		memcpy(waker.comm, name->bytes, MIN(name->len, COMM_SIZE));
	return waker;
}

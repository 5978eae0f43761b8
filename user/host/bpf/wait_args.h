/* SPDX-License-Identifier: MIT */
/* The arguments of a wait, from what BPF wrote. */
#pragma once

#include "model/wait.h"
#include "plan/unpacker.h"

/* A zeroed one is ready. */
struct wait_args {
	struct value values[NR_BLOCKED_ARGS];
	struct buf syscall;
	struct buf object;
};

/* For the wait that was just unpacked. They last until the next one. */
const struct value *wait_args_read(struct wait_args *args, const struct unpacker *unpacker,
				   bool was_under_way, bool is_cut);
void wait_args_free(struct wait_args *args);

/* Tells BPF, by the number of each system call, what its first argument is. */
void wait_objects_list(__u8 objects[BT_MAX_SYSCALLS]);

/* SPDX-License-Identifier: MIT */
/* The threads of running processes, from /proc. */
#pragma once

#include "model/counts.h"
#include "model/target.h"

struct thread_list {
	struct thread_ids {
		uint32_t pid;
		uint32_t tid;
	} * items;
	size_t count;
};

/* Adds the live descendants of these processes to `found`, but for the tool and its own. */
void descendants_of(const struct id_list *pids, struct id_list *found);

/*
 * What to tell the user if -p leaves out descendants that exist, for the caller to free; or
 * NULL.
 */
char *explain_left_out(const struct target *target);

/*
 * The live threads of a -p or -t target, with those of --children; none for any other. The caller
 * frees `items`.
 */
struct thread_list threads_of(const struct target *target);

/* Leaves `comm` as it is if the thread is gone. */
void thread_read_name(uint32_t tid, char comm[COMM_SIZE]);

/* SPDX-License-Identifier: MIT */
/* The names of the threads in a perf.data, whose samples carry only numbers. */
#pragma once

#include "base/hashmap.h"
#include "model/record.h"

/* The kernel still samples a thread for a moment after it has told of its exit. */
#define EXITS_REMEMBERED 4096

/* Start with a zeroed one. */
struct perf_threads {
	struct idmap by_tid;
	uint32_t exited[EXITS_REMEMBERED];
	uint64_t nr_exits;
};

/* Follows a FORK, COMM or EXIT. False if there are too many threads to remember this one. */
bool perf_threads_follow(struct perf_threads *threads, const struct record *record);

/* Fills in `comm` and `ppid`. As in perf, a thread with no known name is ":TID". */
void perf_threads_name(const struct perf_threads *threads, struct record *record);

void perf_threads_free(struct perf_threads *threads);

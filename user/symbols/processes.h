/* SPDX-License-Identifier: MIT */
/* What each process has mapped. Processes and files that are gone are let go of. */
#pragma once

#include "symbols/image.h"
#include "symbols/jit_map.h"
#include "symbols/range_map.h"

/* The kernel reports a thread's exit before its last events, so the latest dead are kept. */
#define NR_REMEMBERED_EXITS 512

struct process {
	uint32_t pid;
	struct range_map mappings; /* each value is a struct mapped_file */
	struct idmap threads;	   /* a set; empty once the process has exited */
	uint64_t exit_number;
	unsigned int complete_in; /* the epoch in which all its mappings were known; or 0 */
	struct jit_map *jit_map;  /* NULL until it is needed */
	bool generates_code;	  /* or may: it has mapped code that no file on disk holds */
	size_t runtime;		  /* the index of the one that its files show */
	struct range first_file;  /* its first mapping of one, which as a rule is its program */
	size_t holds;
};

struct mapped_file {
	struct image *image; /* NULL for anonymous memory */
	struct buf identity;
	size_t runtime;
	bool in_use;
};

/* Start with { .context = ..., .jit = ..., .epoch = 1 }. */
struct processes {
	struct image_context *context;
	struct jit_context *jit;
	unsigned int epoch; /* a new one begins when notifications are lost */
	struct idmap by_pid;
	struct idmap departed; /* by their addresses: those that are gone, but held */
	size_t nr_mappings;    /* in `by_pid` */
	bool dropped_mappings; /* there were too many */
	uint32_t exited[NR_REMEMBERED_EXITS];
	uint64_t nr_exits;
	struct idmap files_by_identity; /* by its hash */
	struct mapped_file **files;
	size_t nr_files;
	size_t nr_files_kept; /* by the last sweep */
	bool is_describing;   /* perhaps in the middle of a stack, whose names must last */
};

void processes_free(struct processes *processes);

/* These do what symbolizer_map(), _expect(), _task(), _thread(), _describe() and _forked() say. */
void processes_map(struct processes *processes, const struct mapping *mapping);
void processes_expect(struct processes *processes, const struct mapping *mapping);
void processes_task(struct processes *processes, const struct record *record);
void processes_thread(struct processes *processes, uint32_t pid, uint32_t tid);
void processes_forget(struct processes *processes, uint32_t pid);
void processes_describe(struct processes *processes, uint32_t pid);
void processes_forked(struct processes *processes, uint32_t pid, uint32_t parent_pid);

struct jit_map *processes_jit_map(struct processes *processes, struct process *process);

/* Keeps a process, and the files in snapshots of its mappings, past its exec or exit. */
struct process *processes_hold(struct processes *processes, uint32_t pid);
void processes_release(struct processes *processes, struct process *process);

/*
 * The mapping that has an address, until the next call, and its process; or NULL. The opener is
 * asked about a process whose mappings may not all be known.
 */
const struct range *processes_find(struct processes *processes, uint32_t pid, uint64_t address,
				   struct process **process);

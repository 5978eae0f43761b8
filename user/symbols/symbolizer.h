/* SPDX-License-Identifier: MIT */
/*
 * Names for code addresses, and DWARF unwinding. It is told of mappings, forks and execs in time
 * order with the addresses that it is asked about, and touches no file but through its opener.
 */
#pragma once

#include "model/loss.h"
#include "symbols/jit_map.h"
#include "symbols/opener.h"
#include "symbols/stall.h"
#include "symbols/user_state.h"

struct symbolizer;

/* `naming` is copied. Its `symfs`, and the opener, must outlive the symbolizer. */
struct symbolizer *symbolizer_new(const struct naming *naming, struct file_opener *opener);
void symbolizer_free(struct symbolizer *symbolizer);

void symbolizer_on_stall(struct symbolizer *symbolizer, struct stall_hook hook);

/* Before the first address, if it may not be FROM_THIS_HOST. */
void symbolizer_set_provenance(struct symbolizer *symbolizer, enum provenance provenance);

/*
 * An executable mapping, which replaces what it overlaps. Its file is opened when first needed.
 * KERNEL_PID's are modules, and perf's "[kernel.kallsyms]SYMBOL". That gives the kernel's build id
 * and, as `file_offset`, where that symbol was, so that names are right after a reboot.
 */
void symbolizer_map(struct symbolizer *symbolizer, const struct mapping *mapping);

/*
 * Follows a RECORD_FORK, a RECORD_EXIT or the RECORD_COMM of an exec, and ignores other records.
 * A process is forgotten some time after its last thread has exited.
 */
void symbolizer_task(struct symbolizer *symbolizer, const struct record *record);

/* Tells of a thread that was born before the run. */
void symbolizer_thread(struct symbolizer *symbolizer, uint32_t pid, uint32_t tid);

/* Has the opener describe a process that was born before the run. */
void symbolizer_describe(struct symbolizer *symbolizer, uint32_t pid);

/* Of a process whose end it will not be told. */
void symbolizer_forget(struct symbolizer *symbolizer, uint32_t pid);

/* For the opener that has described it: the process has run no exec since its fork. */
void symbolizer_forked(struct symbolizer *symbolizer, uint32_t pid, uint32_t parent_pid);

/* Opens now the file of a mapping that symbolizer_map() will be given, before it can vanish. */
void symbolizer_expect(struct symbolizer *symbolizer, const struct mapping *mapping);

/* Time has passed: perf-PID.map files may have appeared or grown. */
void symbolizer_tick(struct symbolizer *symbolizer);

/* The time of the event at hand, by which a jitdump tells apart the uses of one address. */
void symbolizer_set_time(struct symbolizer *symbolizer, uint64_t time_ns);

/* For a stream_info. */
struct late_names *symbolizer_late_names(struct symbolizer *symbolizer);

/* Notifications were lost: each process is described again when one of its addresses is unknown. */
void symbolizer_doubt(struct symbolizer *symbolizer);

/* Fills in the names of frame->ip, a user or kernel address. They last until it is told more. */
void symbolizer_name(struct symbolizer *symbolizer, uint32_t pid, struct frame *frame);

/* The same for the address of a 32-bit kernel, which looks like a user's. */
void symbolizer_name_kernel(struct symbolizer *symbolizer, struct frame *frame);

/* Returns the depth, and sets *frames to an array that lasts until the next call. */
size_t symbolizer_stack(struct symbolizer *symbolizer, uint32_t pid, const struct raw_stack *stack,
			const struct frame **frames);

/* A process as it was at one time. */
struct moment {
	struct process *process;
	struct range_snapshot *mappings;
	struct jit_snapshot generated;
};

/*
 * Keeps what names a process's addresses now, whatever becomes of the process. Adds to *bytes about
 * how much more memory that may keep from being freed.
 */
struct moment symbolizer_hold(struct symbolizer *symbolizer, uint32_t pid, size_t *bytes);
struct moment moment_share(const struct moment *moment); /* to be released as well */
void symbolizer_release(struct symbolizer *symbolizer, const struct moment *moment);

/*
 * Until this is called with NULL, addresses are those of the moment. Their stacks leave the last
 * stack of the present intact.
 */
void symbolizer_recall(struct symbolizer *symbolizer, const struct moment *moment);

/* Looks for late names once more, and tells of what was missing for a reason that can be helped. */
void symbolizer_report(struct symbolizer *symbolizer, struct loss_notes *notes);

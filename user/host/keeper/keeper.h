/* SPDX-License-Identifier: MIT */
/*
 * The keeper: a process that holds a run's probes, and the events that its target inherits.
 *
 * It is a process of its own so that it can see to new threads, and give up a file that is about to
 * be overwritten, while the tool is stopped or waits for its reader; and so that it can take its
 * time to clean up after the tool, however that ends.
 */
#pragma once

#include "host/keeper/heirs.h"
#include "host/keeper/kprobe_links.h"
#include "host/keeper/route.h"

/* The keeper works on its own copy of all this. */
struct keeper_job {
	const struct uprobe_route *route; /* NULL if there are no batches */
	const struct uprobe_batch *batches;
	size_t nr_batches;
	bool defers_shadowed; /* until keeper_attach_shadowed() */
	struct uprobe_setup uprobes;
	struct kprobe_setup kprobes;
	bool has_heirs;
	struct heirs_setup heirs;
	struct bequest samplers[BT_SAMPLERS];
	size_t nr_samplers;
};

/* Their owner may delete them the moment the tool has ended, which fails while they are in use. */
static inline bool holds_defined_events(const struct keeper_job *job)
{
	return job->kprobes.on_defined_uprobe >= 0;
}

/* Of a batch's file against writers. */
enum guard {
	GUARD_NONE,
	GUARD_HOLDS,	/* so the file's bytes are as they were */
	GUARD_GAVE_WAY, /* it was opened for writing, and the batch is detached */
};

struct keeper;

/* Returns once all is attached, and the threads that were announced so far are served. */
struct keeper *keeper_start(const struct keeper_job *job, struct error *err);
int keeper_attach_shadowed(struct keeper *keeper, struct error *err);

/* Waits a moment for the breakpoints to go, and leaves the rest to the keeper. Accepts NULL. */
void keeper_dismiss(struct keeper *keeper);

bool keeper_has_died(const struct keeper *keeper);
enum guard keeper_guard(const struct keeper *keeper, size_t batch);

/* SPDX-License-Identifier: MIT */
/* The BPF object of one run: loaded for a plan, and attached. */
#pragma once

#include "base/clock.h"
#include "base/fd_list.h"
#include "plan/plan.h"

struct tracer_bpf;

struct tracer {
	struct plan plan;
	struct tracer_bpf *object;
	const struct uprobe_route *route; /* NULL without uprobes */
	bool counters_lack_times;	  /* the kernel refused to tell BPF of multiplexing */
	bool resumes_by_kprobe;		  /* see bpf/wait_programs.h */
	int visit;			  /* an iterator that has paused, or -1 */
	uint32_t nr_cpus;		  /* that there can be */
	struct id_list online;
	struct id_list first_processes; /* of a command, -p or -t, at the start */
	int64_t clock_offset_ns;	/* our CLOCK_MONOTONIC less the kernel's */

	/* Memory shared with the programs. */
	volatile struct bt_state *state;
	volatile struct bt_cpu *cpus;
	volatile struct bt_site *sites;
	char *slots;
	size_t slot_size;
	uint32_t nr_slots;
	__u64 *free_slots;
	uint64_t *dirty_slots;
	struct bt_cgroup *cgroup_entries;
	struct bt_sheet *sheets;
	size_t nr_sheets;
	struct shared_array {
		void *address;
		size_t size;
	} * arrays;
	size_t nr_arrays;

	struct cgroup_keys *cgroups; /* or NULL */
	struct misses *misses;
	struct keeper *keeper; /* or NULL */
	struct fd_list attached;
	struct fd_list attached_slowly; /* the kernel takes 0.1 s to release each of these */
};

/*
 * Loads the programs, with rings that wake their reader every `wake_bytes`. Without the rights to
 * do so, fails with err->code == EPERM.
 */
struct tracer *tracer_open(const struct plan_request *request, uint32_t wake_bytes,
			   struct error *err);
/* Detaches, and frees the tracer, which may be NULL. */
void tracer_close(struct tracer *tracer);

/* Attaches everything, finds the target's threads, and lets hits through. */
int tracer_start(struct tracer *tracer, struct error *err);
/* What tracer_start() leaves to be attached once the command is loaded. */
struct load_hook tracer_load_hook(struct tracer *tracer);
/* Hits are ignored from here on. Unlike detaching, this takes no time. */
void tracer_stop(struct tracer *tracer);

/* Credits the threads that are on a CPU with what they have used so far. */
void tracer_flush_cpus(struct tracer *tracer);
/* The same, on the CPUs whose thread has had its cgroup or name changed from elsewhere. */
void tracer_prime_cpus(struct tracer *tracer);

/* The time, on the clock that the programs read. */
static inline uint64_t tracer_now(const struct tracer *tracer)
{
	return monotonic_ns() - tracer->clock_offset_ns;
}

/*
 * Calls `say` with a line for each way, but for those of misses_cause(), in which hits or threads
 * escaped the programs.
 */
void tracer_report(const struct tracer *tracer, void (*say)(void *context, const char *line),
		   void *context);

/* For the other parts of host/. */
int tracer_rings_fd(const struct tracer *tracer);
int tracer_counters_fd(const struct tracer *tracer);
int tracer_alerts_fd(const struct tracer *tracer);

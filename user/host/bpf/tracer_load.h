/* SPDX-License-Identifier: MIT */
/* The steps of setting up a tracer, for tracer.c and its parts alone. */
#pragma once

#include "host/bpf/tracer.h"

#include "tracer.skel.h"

/* Opens the object, fits it to the plan, and loads it. */
int tracer_load(struct tracer *tracer, struct error *err);

/* Hands the plan's tables to the loaded programs. */
int tracer_fill(struct tracer *tracer, struct error *err);

/* Maps an array until the tracer is closed. Returns NULL and sets errno if it cannot. */
void *tracer_share(struct tracer *tracer, const struct bpf_map *map);

/* Attaches the programs of tracepoints and samplers, and then those that follow threads. */
int tracer_attach(struct tracer *tracer, struct error *err);

/* Attaches a program, if it is loaded, to the tracepoint that its section names. */
int tracer_attach_fixed(struct tracer *tracer, const struct bpf_program *program,
			struct error *err);

/* A descriptor to read, or -1 and errno. `range` may be NULL. */
int tracer_iterator(const struct bpf_program *program, union bpf_iter_link_info *range);

/* Runs an iterator's program over the kernel's `things`. `range` may be NULL. */
int tracer_iterate(const struct bpf_program *program, union bpf_iter_link_info *range,
		   const char *things, struct error *err);

/* Attaches the uprobes, and the samplers of a command. The target's threads must be known. */
int tracer_start_keeper(struct tracer *tracer, struct error *err);

/* The program that serves a site, for which `hook` need not be the planned one. */
struct bpf_program *tracer_program(const struct tracer *tracer, enum hook hook, unsigned int copy);

/* How often the kernel did not run it, since it or another was running on the CPU. */
uint64_t program_skipped_runs(const struct bpf_program *program);

/* A program cannot both sleep and read perf counters, so a run that needs both takes two. */
static inline bool needs_two_uprobe_programs(const struct plan *plan)
{
	return plan->uprobes_read_text && plan->config.streams && plan->config.nr_counters;
}

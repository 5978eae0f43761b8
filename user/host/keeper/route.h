/* SPDX-License-Identifier: MIT */
/* The ways to attach programs to uprobes. They differ in which processes get the breakpoints. */
#pragma once

#include <linux/bpf.h>

#include "base/fd_list.h"
#include "host/perf/perf_event.h"
#include "plan/plan.h"

#define MAX_UPROBE_PROGRAMS 2
#define EVERY_PROCESS 0

/* What all batches of a run are attached with. */
struct uprobe_setup {
	int programs[MAX_UPROBE_PROGRAMS]; /* in the order in which they are to run */
	size_t nr_programs;
	struct id_list pids; /* for a route that goes by process; or just EVERY_PROCESS */
	uint32_t online_cpu;
	int event_users; /* that program */
	struct heirs *heirs;
	struct definitions *definitions; /* NULL at first; the route's own */
};

/* What keeps a batch attached. */
struct attached_batch {
	struct fd_list fds;
	struct definition *definition;
};

struct uprobe_route {
	bool (*works_here)(void);
	enum bpf_attach_type attach_type; /* to load the programs with */
	/* If not, breakpoints go to setup.pids, each for as long as its first thread lives. */
	bool is_inherited;
	bool keeps_breakpoints; /* that a process has when its first thread exits */
	/* What was attached must be detached, even after a failure. */
	int (*attach)(struct uprobe_setup *setup, const struct uprobe_batch *batch,
		      struct attached_batch *attached, struct error *err);
	/* Takes up to 0.1 s for each descriptor. */
	void (*detach)(struct uprobe_setup *setup, struct attached_batch *attached);
};

extern const struct uprobe_route inherited_route; /* events of tracefs, which children inherit */
extern const struct uprobe_route link_route;	  /* a link for each batch and process */
extern const struct uprobe_route perf_route;	  /* a perf event for each breakpoint and process */

/* The best that works here. */
const struct uprobe_route *route_choose(bool confines_to_target);

/* Loads a program for it that does nothing. Returns its descriptor, or -1 and errno. */
int route_load_empty_program(const struct uprobe_route *route);

/* For the routes themselves. */

struct file_link {
	char path[32];
};

/* A name for the very file that was read, whatever has become of its path. */
struct file_link route_link_to(const struct probe_file *file);

/*
 * The kernel looks at an instruction only when it is mapped, and after the attach it has no way to
 * refuse but to stay silent. So the file is mapped meanwhile, where the probes will go.
 */
struct file_image {
	void *address;
	size_t size;
};

struct file_image route_map(const struct probe_file *file);
void route_unmap(struct file_image *image);

/* Turns the kernel's refusal into advice, and returns -1. */
int route_explain(const struct uprobe_batch *batch, int code, struct error *err);

void route_close(struct uprobe_setup *setup, struct attached_batch *attached);

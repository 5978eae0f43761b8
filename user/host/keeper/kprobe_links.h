/* SPDX-License-Identifier: MIT */
/*
 * Attaches the probes that are in no file of ours: kprobes, and uprobes that others have
 * defined.
 */
#pragma once

#include "host/keeper/route.h"

struct kprobe_setup {
	const struct plan *plan;
	int on_kprobe; /* those programs, or -1 */
	int on_defined_uprobe;
	int kprobe_misses;
};

struct kprobe_links {
	const struct plan *plan;
	struct attached_batch *items; /* one for each site */
};

/*
 * `shared` is where the definitions in tracefs and the heirs are. A function that a glob has
 * matched, and that the kernel refuses, is left out. `links` must be closed, even after a failure.
 */
int kprobe_links_open(struct kprobe_links *links, const struct kprobe_setup *setup,
		      struct uprobe_setup *shared, struct error *err);
/* Those of the sites with this hook. Takes up to 0.1 s for each. */
void kprobe_links_close(struct kprobe_links *links, enum hook hook, struct uprobe_setup *shared);

/* SPDX-License-Identifier: MIT */
/* The hits of kprobes that the kernel kept from the programs. It counts them for all processes. */
#pragma once

#include "host/bpf/tracer.h"

/* Calls `blame` for each site that is known to have missed hits, with a cause that it must free. */
void kprobe_misses_find(const struct tracer *tracer,
			void (*blame)(void *context, const struct plan_site *site, char *cause),
			void *context);

/* As of the last kprobe_misses_find(): why hits may have been missed, to be freed; or NULL. */
char *kprobe_misses_doubt(const struct tracer *tracer);

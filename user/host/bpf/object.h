/* SPDX-License-Identifier: MIT */
/* Loads the BPF object, and spares libbpf the reading of the kernel's types. */
#pragma once

#include "host/bpf/tracer.h"

/*
 * Replaces tracer->object with a new one, which `fit` adapts to the run before it is loaded.
 * Returns 0 or an errno.
 */
int object_load(struct tracer *tracer, void (*fit)(const struct tracer *tracer));

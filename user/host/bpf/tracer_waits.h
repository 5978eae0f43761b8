/* SPDX-License-Identifier: MIT */
/* The tracer's programs for waits as events. Each of these does nothing in a run that has none. */
#pragma once

#include "host/bpf/tracer.h"

/* Completes the plan from the kernel's types, or says what the kernel lacks. */
int tracer_waits_survey(struct tracer *tracer, struct error *err);
/* Chooses programs and sizes maps, after the rest of the object has been fitted to the plan. */
void tracer_waits_fit(const struct tracer *tracer);
/* After the programs that follow threads. */
int tracer_waits_attach(struct tracer *tracer, struct error *err);

/*
 * Has BPF write the stacks of threads that still wait for a CPU and, once the tracer is stopped,
 * the waits that are under way. Returns 0 at the end; 1 if the rings must be emptied before it is
 * called again; or -1.
 */
int tracer_waits_visit(struct tracer *tracer, struct error *err);

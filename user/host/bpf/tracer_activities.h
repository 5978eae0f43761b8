/* SPDX-License-Identifier: MIT */
/* The programs of bpf/execs.h and bpf/disks.h. */
#pragma once

#include "host/bpf/tracer.h"

/* Before the object is loaded. */
void tracer_activities_fit(const struct tracer *tracer);
int tracer_activities_attach(struct tracer *tracer, struct error *err);

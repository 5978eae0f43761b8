/* SPDX-License-Identifier: MIT */
/* The programs and maps of bpf/shortcuts.h. A run that has no use for one does not make it. */
#pragma once

#include "host/bpf/tracer.h"

/* Before the programs are chosen. */
void tracer_shortcuts_fit(const struct tracer *tracer);
/* After it. Sets errno if it fails. */
int tracer_shortcuts_fill(struct tracer *tracer);

/* SPDX-License-Identifier: MIT */
/* Gives a resolved event its arguments and its filter. */
#pragma once

#include "parse/spec/event_spec.h"

/* The most arguments that any site of the probe has. */
size_t probe_arg_count(const struct probe *probe);

/* Copies the list that `spec` has, or else fills in the defaults. `spec` may be NULL. */
int event_set_probe_args(struct event *event, const struct event_spec *spec, struct error *err);

/* From event->tracepoint, which is one of syscalls:*. */
void event_set_syscall_args(struct event *event);

/*
 * A function says nothing of its arguments, so a probe on one has none by default. With
 * `default_args`, the filter may still use arg1 and on, and the event gains those up to the last.
 */
int event_set_filter(struct event *event, const char *text, bool default_args, struct error *err);

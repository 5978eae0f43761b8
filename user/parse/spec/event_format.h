/* SPDX-License-Identifier: MIT */
/* What the format of an event in a file says about its fields. */
#pragma once

#include "base/error.h"
#include "model/schema.h"

/*
 * Gives a tracepoint its fields, and the fields of a system call their widths and looks. The array
 * of fields is to be NULL or from malloc().
 */
int event_apply_format(struct stream_event *event, struct error *err);

/* Frees its array of fields, and what event_apply_format() has added. */
void event_format_free(struct stream_event *event);

/* Completes the fields of a system call's entry. A malformed format costs only their looks. */
void syscall_apply_format(struct stream_event *event);

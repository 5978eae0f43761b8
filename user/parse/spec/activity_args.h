/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/error.h"
#include "model/event.h"

/*
 * Sets the `activity` of events that have their `use`, and gives the system calls among them what
 * their spans show: command lines, socket addresses, and at the exit a second try at all that is
 * behind a pointer. Its page may have been untouched at the entry.
 */
int events_set_activities(struct event *events, size_t count, struct error *err);

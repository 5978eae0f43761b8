/* SPDX-License-Identifier: MIT */
/* Tells the name of a process that was there before the run, and whose main thread is silent. */
#pragma once

#include "base/hashmap.h"
#include "model/record.h"

/* A zeroed one knows no process. */
struct introductions {
	struct idmap known; /* by pid */
};

/* Takes note of a FORK, a COMM or an EXIT. */
void introductions_see(struct introductions *all, const struct record *task);

/* Once for each process that those have not named: fills in a RECORD_COMM, and returns true. */
bool introduce(struct introductions *all, uint32_t pid, struct record *record);

void introductions_free(struct introductions *all);

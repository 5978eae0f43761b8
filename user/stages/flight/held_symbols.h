/* SPDX-License-Identifier: MIT */
/*
 * The names of the kernel addresses that held tracepoints print. A recording can tell them only for
 * its latest record.
 */
#pragma once

#include "base/hashmap.h"
#include "model/record.h"

struct held_symbols {
	struct kernel_names names; /* to give out in place of the source's */
	const struct stream_info *info;
	bool *prints_names; /* by event */
	struct strmap known;
	const struct stream_host *host; /* of the held record that is being passed on; else NULL */
};

/* It must stay at its address. `info` has kernel_names, and is borrowed. */
void held_symbols_init(struct held_symbols *symbols, const struct stream_info *info);
void held_symbols_free(struct held_symbols *symbols);

/* For the source's latest record, which is an event. */
void held_symbols_learn(struct held_symbols *symbols, const struct record *record);

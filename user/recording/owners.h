/* SPDX-License-Identifier: MIT */
/* The column of a chunk that has the ppid, uid and cgroup of events. Zeroed ones are empty. */
#pragma once

#include "base/hashmap.h"
#include "recording/format.h"

/* `cgroups` are the paths that the chunk has so far. */
void owners_put(struct buf *column, struct strmap *cgroups, const struct record *event);

struct owners_reader {
	struct cursor column;
	const char **cgroups;
	size_t nr_cgroups;
};

void owners_take(struct owners_reader *reader, struct record *event);

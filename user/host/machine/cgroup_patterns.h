/* SPDX-License-Identifier: MIT */
/* The cgroups that --for-each-cgroup names. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/hashmap.h"

struct cgroup_patterns;

/*
 * Adds to the keys of `names` each member of a list with commas. One that names no cgroup is taken
 * for an extended regular expression, and adds the cgroups whose paths begin with a match.
 * `*patterns` starts as NULL and gets these expressions; it is to be freed even after a failure.
 */
int cgroups_matching(const char *list, struct strmap *names, struct cgroup_patterns **patterns,
		     struct error *err);
void cgroup_patterns_free(struct cgroup_patterns *patterns);

/* `name` is a path from the root, or "/". */
bool cgroup_patterns_match(const struct cgroup_patterns *patterns, const char *name);
/* Adds the cgroups that match now. */
void cgroup_patterns_scan(const struct cgroup_patterns *patterns, struct strmap *names);

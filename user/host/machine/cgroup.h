/* SPDX-License-Identifier: MIT */
/* Control groups of the v2 hierarchy. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The path on which the hierarchy is mounted, for the caller to free. */
char *cgroup_root(struct error *err);

/* Opens a cgroup's directory. `name` is relative to the root, or a full path under it. */
int cgroup_open(const char *name, struct error *err);

/* Its id, which no later cgroup of that name has; 0 if there is none. */
uint64_t cgroup_id(const char *root, const char *name);

/* Its plain path from the root, such as "a/b" or "", for the caller to free. */
char *cgroup_path(const char *root, const char *name, struct error *err);

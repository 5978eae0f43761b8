/* SPDX-License-Identifier: MIT */
/* From the ids of cgroups, which is what BPF knows, to their paths. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct cgroup_names;

struct cgroup_names *cgroup_names_open(struct error *err);
void cgroup_names_close(struct cgroup_names *names); /* accepts NULL */

/*
 * As /proc/PID/cgroup has it; or "[ID]" if it is gone or out of sight. Lasts until the next
 * call.
 */
const char *cgroup_name(struct cgroup_names *names, uint64_t id);

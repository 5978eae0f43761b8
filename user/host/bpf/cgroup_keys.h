/* SPDX-License-Identifier: MIT */
/*
 * The keys under which BPF counts for cgroups (see bpf/cgroups.h). It credits only the innermost
 * of nested cgroups, so a key's counts may belong in several rows.
 */
#pragma once

#include "host/bpf/tracer.h"

/* The chosen cgroups that are a key's own or above it, by the names that they were chosen with. */
struct cgroup_rows {
	char **names;
	size_t count;
};

/* Before the programs are loaded. Completes the tracer's settings. */
struct cgroup_keys *cgroup_keys_new(struct tracer *tracer, struct error *err);
void cgroup_keys_free(struct cgroup_keys *keys);

/* From here on BPF knows the cgroups, and follows them as they come and go. */
int cgroup_keys_start(struct cgroup_keys *keys, struct error *err);

/* Learns of new cgroups. Returns whether cgroup_keys_reclaim() should not wait. */
bool cgroup_keys_update(struct cgroup_keys *keys);
const struct cgroup_rows *cgroup_keys_rows(const struct cgroup_keys *keys, uint32_t key);
/* Frees the keys of cgroups that were gone at the last update. Their counts must have been read. */
void cgroup_keys_reclaim(struct cgroup_keys *keys, void (*clear)(void *context, uint32_t key),
			 void *context);

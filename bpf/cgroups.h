/* SPDX-License-Identifier: MIT */
/*
 * Which of the chosen cgroups a thread is in. A cgroup's key goes with its path, so it passes to
 * the next cgroup that is made there. user/host/bpf/cgroup_keys.c is the other half.
 */
#pragma once

#include "bpf/maps.h"

/* Filled by user space: the chosen cgroups, and those above them. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct bt_cgroup_name);
	__type(value, __u32);
} keys_by_name SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, __u32);
} keys_by_id SEC(".maps");

SHARED_ARRAY(cgroups, sizeof(struct bt_cgroup)); /* by key */

/* As a plain number, which the verifier lets a global function take. */
static __always_inline __u64 cgroup_address(struct cgroup *cgroup)
{
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), &cgroup);
	return address;
}

/* The verifier does not follow an array of no fixed length. */
static __always_inline __u64 ancestor_id(__u64 cgroup, __u64 level)
{
	__u64 array = cgroup + bpf_core_field_offset(struct cgroup, ancestors);
	struct cgroup *ancestor = NULL;

	bpf_probe_read_kernel(&ancestor, sizeof(ancestor), (struct cgroup **)array + level);
	return BPF_CORE_READ(ancestor, kn, id);
}

static __always_inline __u32 key_if_counted(__u64 id)
{
	__u32 *key = bpf_map_lookup_elem(&keys_by_id, &id);
	struct bt_cgroup *entry = key ? element(&cgroups, *key) : NULL;

	return entry && entry->is_counted ? *key : BT_NO_CGROUP;
}

/* Looks only at the levels that have a counted cgroup, which is mostly one. */
VERIFIED_ONCE int innermost_key(__u64 cgroup, __u64 own_level, __u64 own_id)
{
	__u64 levels = state.cgroup_levels;

	if (config.scope != BT_SCOPE_CGROUP)
		return BT_NO_CGROUP;
	for (__s64 level = at_most(own_level, BT_CGROUP_LEVELS - 1); level >= 0; level--) {
		__u32 key;

		if (!(levels >> level & 1))
			continue;
		key = key_if_counted((__u64)level == own_level ? own_id
							       : ancestor_id(cgroup, level));
		if (key != BT_NO_CGROUP)
			return key;
	}
	return BT_NO_CGROUP;
}

/* The key of the innermost counted cgroup that is this one or above it, or BT_NO_CGROUP. */
static __always_inline __u32 cgroup_key(struct cgroup *cgroup)
{
	return innermost_key(cgroup_address(cgroup), cgroup->level, cgroup->kn->id);
}

static __always_inline bool is_cgroup_v2(struct cgroup *cgroup)
{
	return !cgroup->root->hierarchy_id;
}

/* The kernel's cgroup_mutex is held from here to the end of the file. */

static __always_inline bool give_key(struct cgroup *cgroup, __u32 key)
{
	struct bt_cgroup *entry = element(&cgroups, key);
	__u64 id = cgroup->kn->id, level = cgroup->level;

	if (!entry || level >= BT_CGROUP_LEVELS ||
	    bpf_map_update_elem(&keys_by_id, &id, &key, BPF_ANY)) {
		state.keyless_cgroups++;
		return false;
	}
	if (entry->is_counted)
		state.cgroup_levels |= 1ULL << level;
	return true;
}

/* Returns whether its path has a key. */
static __always_inline bool recognize_cgroup(struct cgroup *cgroup)
{
	struct bt_cgroup_name name = {};
	__u64 parent_id;
	__u32 *key;

	if (cgroup->kn->id == config.cgroup_root_id) {
		state.cgroup_root_level = cgroup->level;
		give_key(cgroup, BT_ROOT_CGROUP);
		return true;
	}
	parent_id = ancestor_id(cgroup_address(cgroup), cgroup->level - 1);
	key = bpf_map_lookup_elem(&keys_by_id, &parent_id);
	if (!key)
		return false;
	name.parent = *key;
	bpf_probe_read_kernel_str(name.name, sizeof(name.name), BPF_CORE_READ(cgroup, kn, name));
	key = bpf_map_lookup_elem(&keys_by_name, &name);
	if (key)
		give_key(cgroup, *key);
	return key;
}

/* Keys go round, so that one is reused as late as can be. */
static long try_next_key(__u32 attempt, __u32 *taken)
{
	__u32 key = state.next_cgroup_key++ % config.nr_cgroups;
	struct bt_cgroup *entry = element(&cgroups, key);

	if (!entry || __sync_val_compare_and_swap(&entry->use, BT_KEY_FREE, BT_KEY_TAKEN))
		return 0;
	*taken = key;
	return 1;
}

/* Only user space can match a pattern. Until it has, the cgroup is counted. */
static __always_inline void lend_key(struct cgroup *cgroup, const char *path)
{
	__u32 key = BT_NO_CGROUP;
	struct bt_cgroup *entry;

	if (cgroup->level <= state.cgroup_root_level ||
	    ancestor_id(cgroup_address(cgroup), state.cgroup_root_level) != config.cgroup_root_id)
		return;
	bpf_loop(config.nr_cgroups, try_next_key, &key, 0);
	entry = element(&cgroups, key);
	if (!entry) {
		state.keyless_cgroups++;
		return;
	}
	entry->is_counted = true;
	entry->removed_ns = 0;
	/* The kernel cuts a longer path. */
	if (bpf_probe_read_kernel_str(entry->path, BT_CGROUP_PATH_SIZE, path) ==
	    BT_CGROUP_PATH_SIZE)
		key = BT_NO_CGROUP;
	store_in_order(&entry->use, give_key(cgroup, key) ? BT_KEY_LENT : BT_KEY_FREE);
	alert();
}

static __always_inline void follow_mkdir(struct cgroup *cgroup, const char *path)
{
	if (is_cgroup_v2(cgroup) && !recognize_cgroup(cgroup) && config.lends_cgroup_keys)
		lend_key(cgroup, path);
}

static __always_inline void follow_rmdir(struct cgroup *cgroup)
{
	__u64 id = cgroup->kn->id;
	__u32 *key = is_cgroup_v2(cgroup) ? bpf_map_lookup_elem(&keys_by_id, &id) : NULL;
	struct bt_cgroup *entry = key ? element(&cgroups, *key) : NULL;

	if (!entry)
		return;
	entry->removed_ns = bpf_ktime_get_ns();
	bpf_map_delete_elem(&keys_by_id, &id);
}

/* SPDX-License-Identifier: MIT */
/*
 * A software event's count is always up to date in its perf_event, so a switch can load it from
 * there. The helper, which does the same, is a third of what a switch costs.
 */
#pragma once

#include "bpf/maps.h"

/* bpf_rdonly_cast(), which takes no time. For a kfunc, libbpf would read all the kernel's types. */
static const __u64 *(*const cast)(const void *address, __u32 type) = (void *)BT_CAST_CALL;

static __always_inline __u64 load_word(const void *address)
{
	return *cast(address, config.word_type);
}

static __always_inline bool is_loadable(__u32 i)
{
	return config.word_type && config.software_counters >> i & 1;
}

/* Returns false if this CPU lacks the counter. */
static __always_inline bool load_count(__u32 cpu, __u32 i, __u64 *count)
{
	const void *array = cast(&counters, config.word_type);
	__u64 index = at_most(cpu, config.nr_cpus - 1) * config.nr_counters + i;
	__u64 entry, event;

	entry = load_word(array + bpf_core_field_offset(struct bpf_array, ptrs) + index * 8);
	if (!entry)
		return false;
	event = load_word((void *)entry + bpf_core_field_offset(struct bpf_event_entry, event));
	*count = load_word((void *)event + bpf_core_field_offset(struct perf_event, count));
	return true;
}

/* SPDX-License-Identifier: MIT */
/* Reads the perf counters of this CPU. */
#pragma once

#include "bpf/maps.h"

/*
 * A pinned group that finds no room is put off the PMU: its leader cannot be read, and its members'
 * times stand still. This makes such a counter read as one that is wanted and does not run.
 */
static __always_inline bool amend_pinned(__u32 number, __u32 i, bool was_read,
					 struct bpf_perf_event_value *value)
{
	struct bt_cpu *cpu = element(&cpus, number);
	__u64 *baseline;

	if (!cpu)
		return false;
	baseline = cpu->baseline[at_most(i, config.nr_counters - 1)];
	if (was_read && value->running != baseline[2]) {
		value->enabled = baseline[1] + value->running - baseline[2];
	} else {
		value->counter = baseline[0];
		value->enabled = baseline[1] + bpf_ktime_get_ns() - cpu->since_ns;
		value->running = baseline[2];
	}
	return true;
}

/* A failed read leaves the baseline alone, so that the next good one makes up for it. */
static __always_inline bool read_counter(__u32 cpu, __u32 i, struct bpf_perf_event_value *value)
{
	__u32 index = cpu * config.nr_counters + i;
	/* The first test is one that the verifier can decide, where it refuses the helper. */
	bool is_timed = config.timed_counters && config.timed_counters >> i & 1;
	__s64 result;

	if (is_timed) {
		result = bpf_perf_event_read_value(&counters, index, value, sizeof(*value));
	} else {
		result = bpf_perf_event_read(&counters, index);
		*value = (struct bpf_perf_event_value){ .counter = result };
	}
	/* On a hybrid CPU, a counter exists only on the cores of its own kind. */
	if (result == -ENOENT)
		return false;
	if (result < 0)
		atomic_add(&state.failed_reads, 1);
	if (is_timed && config.pinned_counters && config.pinned_counters >> i & 1)
		return amend_pinned(cpu, i, result >= 0, value);
	return result >= 0;
}

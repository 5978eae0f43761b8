/* SPDX-License-Identifier: MIT */
/*
 * This CPU's ring. A record is stamped after its space is reserved: the reader relies on that to
 * know when it has seen everything up to a given time.
 */
#pragma once

#include "bpf/maps.h"

static __always_inline __u32 fixed_size(void)
{
	return BT_FIXED_SIZE(config);
}

/*
 * A sample may come in an NMI, which cannot wait for the lock of a ring. So it shares none with the
 * programs that it may interrupt.
 */
static __always_inline void *ring_of(const struct bt_cpu *cpu, bool is_sample)
{
	return cpu ? element(&rings, cpu->ring + (is_sample && config.samples_apart)) : NULL;
}

/* Waking the reader costs an interrupt, so it is done for a batch. A timer finds what is left. */
static __always_inline __u64 wakeup_flags(struct bt_cpu *cpu, __u32 size)
{
	cpu->unannounced_bytes += size;
	if (cpu->unannounced_bytes < config.wake_bytes)
		return BPF_RB_NO_WAKEUP;
	cpu->unannounced_bytes = 0;
	return BPF_RB_FORCE_WAKEUP;
}

static __always_inline void stamp(struct bt_record *record, __u64 time_ns)
{
	record->time_ns = time_ns;
	record->lost = READ_ONCE(state.lost);
}

/* With so wide a margin, the reader cannot have made the room just now. */
static __always_inline bool is_half_empty(void *ring, __u32 size)
{
	return bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + size <
	       bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 2;
}

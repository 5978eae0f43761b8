/* SPDX-License-Identifier: MIT */
/* What the waits and samples of --why need to know of the begins that user space has not seen. */
#pragma once

#include "bpf/pads.h"
#include "bpf/sections.h"

static __always_inline struct bt_pad *pad_for_why(struct task_struct *task)
{
	return config.shortcuts.holds && config.waiting.patience_ns ? find_pad(task) : NULL;
}

/* 0 if there is none, or if another thread has just released it. */
static __always_inline __u64 oldest_begin_ns(struct bt_pad *pad)
{
	return pad && READ_ONCE(pad->used) ? READ_ONCE(record_of(begin_at(pad, 0))->time_ns) : 0;
}

/* A thread may be preempted, at `unless_ns`, between stamping a begin and holding it. */
static __always_inline void add_busy_time(struct hit *hit, struct task_struct *task,
					  __u64 unless_ns)
{
	struct bt_pad *pad = pad_for_why(task);

	if (pad)
		add_words(hit, BT_TAG_BUSY,
			  oldest_begin_ns(pad)
				  ?: pad->used ? BT_LONG_AGO
					       : unless_ns,
			  0);
}

/* A span may be slow from many short sleeps. Their records must not crowd out any other. */
static __always_inline bool wants_short_sleeps(struct task_struct *task, __u64 now)
{
	__u64 began_ns = oldest_begin_ns(pad_for_why(task));
	void *ring;

	if (!began_ns || (__s64)(now - began_ns) < (__s64)config.waiting.patience_ns)
		return false;
	ring = ring_of(element(&cpus, bpf_get_smp_processor_id()), false);
	return ring && is_half_empty(ring, config.max_record);
}

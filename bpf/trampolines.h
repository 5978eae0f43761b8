/* SPDX-License-Identifier: MIT */
/*
 * The kernel's return probe replaces a return address with that of its trampoline, where unwinding
 * would end. This puts the real ones back, in a copy of the stack.
 */
#pragma once

#include "bpf/maps.h"

#define MAX_RETURN_PROBES 64 /* the kernel's limit on their depth */

struct restoring {
	__u64 trampoline;
	__u64 instance; /* the innermost call that is not below `address` */
	__u64 address;
	__u64 end;
	/* From an address to its copy. The verifier would follow a growing offset step by step. */
	__u64 distance;
	__u32 scratch;
};

static long restore_word(__u32 step, struct restoring *at)
{
	struct return_instance *instance = (void *)at->instance;
	void *buffer = element(&scratch, at->scratch);
	__u64 *word;

	if (!buffer || !instance || at->address >= at->end)
		return 1;
	word = buffer + at_most(at->address + at->distance, config.max_record);
	if (*word == at->trampoline) {
		if (BPF_CORE_READ(instance, stack) < at->address) {
			at->instance = (__u64)BPF_CORE_READ(instance, next);
			return 0;
		}
		*word = BPF_CORE_READ(instance, orig_ret_vaddr);
	}
	at->address += sizeof(*word);
	return 0;
}

/* The copy is of `size` bytes from `top`, and lies at `offset` in that scratch buffer. */
static __always_inline void restore_returns(struct task_struct *task, __u32 buffer, __u64 offset,
					    __u64 top, __u64 size)
{
	struct restoring at = { .instance = (__u64)BPF_CORE_READ(task, utask, return_instances) };

	if (!at.instance)
		return;
	at.trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
	at.address = top;
	at.end = top + size;
	at.distance = offset - top;
	at.scratch = buffer;
	bpf_loop(size / sizeof(__u64) + MAX_RETURN_PROBES, restore_word, &at, 0);
}

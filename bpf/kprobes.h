/* SPDX-License-Identifier: MIT */
/* What is different about a probe in the kernel. */
#pragma once

#include "bpf/returns.h"
#include "bpf/sections.h"

/* As follow_call(). The helper knows the function only at its first instruction, or its return. */
static __always_inline __u32 follow_kprobe(struct bpf_user_pt_regs_t *registers, struct hit *hit,
					   const struct bt_site *site)
{
	hit->function = bpf_get_func_ip(registers);
	hit->ip = registers->words[REGISTER_IP];
	hit->entry_sp = registers->words[REGISTER_SP];
	if (site->role == BT_HIT) {
		hit->ip = hit->function ?: hit->ip - BREAKPOINT_ADVANCE;
		return 1;
	}
	hit->entry_sp -= RETURN_ADDRESS_SIZE;
	if (config.has_marks && site->has_filtered_calls)
		recall_verdict(hit);
	return 1;
}

/*
 * At its first instruction a function has no frame, so a walk of frame pointers skips its
 * caller.
 */
static __always_inline void add_frames_at_call(struct bpf_user_pt_regs_t *registers,
					       struct hit *hit)
{
	struct bt_section *section = next_section(hit);
	__u32 room = config.max_frames * sizeof(__u64);
	__u64 caller = 0;
	long size;

	if (!section)
		return;
	read_kernel_return_address(&caller, registers->words);
	size = bpf_get_stack(registers, section->data, room, 0);
	if (size > 0 && config.max_frames > 1 && section->data[1] != caller) {
		size = bpf_get_stack(registers, section->data + 1, room - sizeof(__u64), 0) +
		       sizeof(__u64);
		section->data[1] = caller;
	}
	section->data[0] = hit->ip;
	end_section(hit, section, BT_TAG_KERNEL_FRAMES, size);
}

#define CONTAINER(pointer, type, member) \
	((type *)((void *)(pointer)-bpf_core_field_offset(type, member)))

static __always_inline bool knows_kprobes(void)
{
	return bpf_core_field_exists(struct bpf_perf_link, perf_file) &&
	       bpf_core_field_exists(struct trace_probe_event, probes) &&
	       bpf_core_field_exists(struct trace_kprobe, rp.nmissed);
}

/* Of the current process's descriptor of a link. */
static __always_inline struct trace_kprobe *kprobe_of(__u64 fd)
{
	struct file **files = BPF_CORE_READ(bpf_get_current_task_btf(), files, fdt, fd);
	struct file *file = NULL;
	struct bpf_perf_link *link;
	struct perf_event *event;
	struct trace_probe_event *defined;

	bpf_probe_read_kernel(&file, sizeof(void *), files + fd);
	link = BPF_CORE_READ(file, private_data);
	event = BPF_CORE_READ(link, perf_file, private_data);
	defined = CONTAINER(BPF_CORE_READ(event, tp_event), struct trace_probe_event, call);
	return CONTAINER(BPF_CORE_READ(defined, probes.next), struct trace_kprobe, tp.list);
}

/*
 * The kernel counts a kprobe's misses, but tells of them only from Linux 6.7 on, and then as one
 * sum. User space runs this with a site and its link, and from then on with the site and -1.
 */
SEC("raw_tp")
int kprobe_misses(__u64 *args)
{
	struct bt_site *site = element(&sites, args[0]);
	struct trace_kprobe *kprobe;

	if (!site)
		return 0;
	site->kprobe.is_attached |= (__s64)args[1] >= 0;
	if (!knows_kprobes())
		return 0;
	if ((__s64)args[1] >= 0)
		site->kprobe.address = (__u64)kprobe_of(args[1]);
	kprobe = (void *)site->kprobe.address;
	site->kprobe.nested = BPF_CORE_READ(kprobe, rp.kp.nmissed);
	site->kprobe.unfollowed = BPF_CORE_READ(kprobe, rp.nmissed);
	return 0;
}

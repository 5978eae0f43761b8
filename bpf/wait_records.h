/* SPDX-License-Identifier: MIT */
/* Records that the scheduler's hooks write about a thread, which need not be the running one. */
#pragma once

#include "bpf/stream.h"

/* Counts a loss if it fails. */
static __always_inline bool begin_record_of(struct hit *hit, struct task_struct *task, __u32 site,
					    __u32 cpu)
{
	struct bt_record *record;
	struct scratch *space;

	*hit = (struct hit){ .cpu = bpf_get_smp_processor_id(), .lacks_totals = true };
	space = claim_scratch(hit) ? scratch_of(hit) : NULL;
	if (!space) {
		atomic_add(&state.lost_to_scratch, 1);
		atomic_add(&state.lost, 1);
		return false;
	}
	record = (void *)space->record;
	*record = (struct bt_record){
		.pid = visible_pid(task), .tid = visible_tid(task), .site = site, .cpu = cpu
	};
	copy_comm(record->comm, task);
	hit->size = fixed_size();
	if (config.streams_owner || config.filters_owner)
		add_words(hit, BT_TAG_OWNER,
			  (__u64)ppid_of(task) << 32 | BPF_CORE_READ(task, cred, uid.val),
			  BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id));
	return true;
}

/* Sets *time_ns to its stamp, unless it is lost. */
VERIFIED_ONCE int end_record_at(const struct hit *hit, __u64 *time_ns)
{
	struct scratch *space = scratch_of(hit);
	bool submitted;

	if (!space || !time_ns)
		return false;
	submitted = submit(hit, space, false);
	if (submitted)
		*time_ns = ((struct bt_record *)space->record)->time_ns;
	else
		atomic_add(&state.lost, 1);
	release_scratch(space);
	return submitted;
}

/* Of the running thread, for the wait that has this ticket. */
static __always_inline void write_own_stack(void *ctx, struct bt_ticket ticket)
{
	struct hit hit;

	if (!begin_record_of(&hit, bpf_get_current_task_btf(), config.waiting.site,
			     bpf_get_smp_processor_id()))
		return;
	add_words(&hit, BT_TAG_TICKET, ticket.number, ticket.code_version);
	add_frames(ctx, &hit, BT_TAG_KERNEL_FRAMES);
	if (config.walk_user_frames)
		add_frames(ctx, &hit, BT_TAG_USER_FRAMES);
	add_user_state(&hit);
	if (config.python)
		add_python_frames(&hit);
	end_record_at(&hit, &(__u64){ 0 });
}

/* The rest of this file is for a thread that is off its CPU, and for a program that may sleep. */

static __always_inline void add_kernel_frames_of(struct hit *hit, struct task_struct *task)
{
	struct bt_section *section = next_section(hit);

	if (section)
		end_section(hit, section, BT_TAG_KERNEL_FRAMES,
			    bpf_get_task_stack(task, section->data,
					       config.max_frames * sizeof(__u64), 0));
}

/* The kernel walks no frames for another thread. */
static __always_inline void add_user_frames_of(struct hit *hit, struct task_struct *task,
					       __u64 registers)
{
	struct bt_section *section = next_section(hit);
	__u64 frame[2] = { read_register(registers, REGISTER_FP),
			   read_register(registers, REGISTER_IP) };
	__u32 depth = 0;

	while (section && depth < config.max_frames) {
		section->data[depth++] = frame[1];
		if (bpf_copy_from_user_task(frame, sizeof(frame), (void *)frame[0], task, 0))
			break;
	}
	if (section)
		end_section(hit, section, BT_TAG_USER_FRAMES, depth * sizeof(__u64));
}

/* By pages, as a copy that fails in part gives nothing. */
static __always_inline void add_user_stack_of(struct hit *hit, struct task_struct *task, __u64 top)
{
	struct bt_section *section = next_section(hit);
	__u64 size = stack_in_use(task, top);

	if (!section)
		return;
	section->size = 0;
	for (__u32 page = 0; page <= config.stack_bytes / BT_SMALLEST_PAGE + 1; page++) {
		__u64 from = at_most(READ_ONCE(section->size), config.stack_bytes);
		__u64 length =
			at_most(BT_SMALLEST_PAGE - (top + from) % BT_SMALLEST_PAGE, size - from);

		if (!length || bpf_copy_from_user_task((void *)section->data + from,
						       at_most(length, BT_SMALLEST_PAGE),
						       (void *)(top + from), task, 0))
			break;
		READ_ONCE(section->size) = from + length;
	}
	end_user_stack(hit, section, task, top);
}

/* A process that hangs may do so with its mappings locked, and would take the tool with it. */
static __always_inline bool may_read_memory(struct task_struct *task)
{
	struct mm_struct *mm = task->mm;

	return !bpf_core_field_exists(mm->mmap_lock.count) ||
	       !(mm->mmap_lock.count.counter & (RWSEM_WRITER_LOCKED | RWSEM_FLAG_WAITERS));
}

static __always_inline void add_stack_of(struct hit *hit, struct task_struct *task)
{
	const long size = SAMPLE_REGISTERS * sizeof(__u64);
	__u64 registers = bpf_task_pt_regs(task);
	struct bt_section *section;

	add_kernel_frames_of(hit, task);
	section = next_section(hit);
	if (!section || task->flags & PF_KTHREAD ||
	    bpf_probe_read_kernel(section->data, size, (void *)registers))
		return;
	end_section(hit, section, BT_TAG_REGISTERS, size);
	if (!may_read_memory(task))
		return;
	add_user_stack_of(hit, task, read_register(registers, REGISTER_SP));
	if (config.walk_user_frames)
		add_user_frames_of(hit, task, registers);
	/* Tells the compiler which steps PYTHON_LOOP() takes. */
	if (task)
		add_python_frames_of(hit, task);
}

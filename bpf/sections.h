/* SPDX-License-Identifier: MIT */
/*
 * Records whose size is not known in advance are built in scratch space, a section at a time.
 *
 * A program on a uprobe can be preempted, so scratch space is claimed from a pool and not kept for
 * each CPU. The verifier cannot add an offset to a length: a buffer has room for the largest
 * section at the very end of the largest record.
 */
#pragma once

#include "bpf/account.h"
#include "bpf/faults.h"
#include "bpf/trampolines.h"

#define SCRATCH_TRIES 32

struct scratch {
	__u64 claimed;
	__u64 record[];
};

static __always_inline struct scratch *scratch_of(const struct hit *hit)
{
	return hit && config.streams_sections ? element(&scratch, hit->scratch) : NULL;
}

static __always_inline bool try_scratch(struct hit *hit, __u32 index)
{
	struct scratch *space = element(&scratch, index);

	hit->scratch = index;
	return space && !__sync_val_compare_and_swap(&space->claimed, 0, 1);
}

VERIFIED_ONCE int claim_scratch(struct hit *hit)
{
	if (!hit || !config.streams_sections)
		return false;
	for (__u32 i = 0; i < SCRATCH_TRIES; i++)
		if (try_scratch(hit, (hit->cpu * 2 + i) % config.nr_scratch))
			return true;
	return false;
}

static __always_inline void release_scratch(struct scratch *space)
{
	store_in_order(&space->claimed, 0);
}

static __always_inline void give_back_scratch(const struct hit *hit)
{
	struct scratch *space = scratch_of(hit);

	if (space)
		release_scratch(space);
}

static __always_inline struct bt_section *section_at(const struct hit *hit, __u64 offset)
{
	struct scratch *space = scratch_of(hit);

	return space ? (void *)space->record + at_most(offset, config.max_record) : NULL;
}

static __always_inline struct bt_section *next_section(const struct hit *hit)
{
	return hit ? section_at(hit, hit->size) : NULL;
}

/* A negative size stands for a failure. */
static __always_inline void end_section(struct hit *hit, struct bt_section *section,
					enum bt_tag tag, long size)
{
	section->tag = tag;
	section->state = size < 0 ? BT_UNREADABLE : BT_WHOLE;
	section->size = size < 0 ? 0 : size;
	hit->size += sizeof(*section) + (section->size + 7) / 8 * 8;
}

static __always_inline void add_words(struct hit *hit, enum bt_tag tag, __u64 first, __u64 second)
{
	struct bt_section *section = next_section(hit);

	if (!section)
		return;
	*section = (struct bt_section){};
	section->data[0] = first;
	section->data[1] = second;
	end_section(hit, section, tag, 2 * sizeof(__u64));
}

/* Returns whether the text was out of reach, which fault_in() may mend. */
static __always_inline int write_text(void *ctx, bool has_registers, struct hit *hit,
				      const struct bt_arg *arg, __u32 index)
{
	struct bt_section *section = next_section(hit);
	struct extent extent;
	long size;

	if (!section || !arg || arg->kind == BT_NUMBER)
		return false;
	if (find_extent(ctx, has_registers, hit, arg, &extent))
		return arg->value.fetch || arg->length.fetch;
	*section = (struct bt_section){ .arg = index };
	if (!extent.address) {
		end_section(hit, section, BT_TAG_TEXT, 0);
		section->state = BT_NULL;
		return false;
	}
	/* One byte more than is kept tells whether there was more. */
	size = copy_extent(section->data, config.max_string + 1, arg, &extent);
	end_section(hit, section, BT_TAG_TEXT, size > config.max_string ? config.max_string : size);
	if (size > config.max_string)
		section->state = BT_CUT;
	/* In a key, equal texts must have equal padding. */
	if (config.shortcuts.sums)
		section->data[at_most(section->size, config.max_string) / 8] &=
			(1ULL << section->size % 8 * 8) - 1;
	return size < 0;
}

VERIFIED_ONCE int add_text(struct hit *hit, const struct bt_arg *arg, __u32 index)
{
	return write_text(NULL, false, hit, arg, index);
}

VERIFIED_ONCE int add_uprobe_text(struct bpf_user_pt_regs_t *registers, struct hit *hit,
				  const struct bt_arg *arg, __u32 index)
{
	return write_text(registers, true, hit, arg, index);
}

VERIFIED_ONCE int end_of_dynamic_field(const struct hit *hit, const struct bt_operand *field)
{
	__u32 length, offset;

	if (!hit || !field)
		return 0;
	offset = locate_dynamic_field(hit, field, &length);
	return offset + length;
}

/* The kernel does not tell a record's size: it is where the last of its fields ends. */
VERIFIED_ONCE int add_tracepoint_record(struct hit *hit, const struct bt_site *site)
{
	struct bt_section *section = next_section(hit);
	__u64 size;

	if (!section || !site)
		return 0;
	size = site->raw_size;
	for (__u32 i = 0; i < BT_MAX_DYNAMIC_FIELDS && i < site->nr_dynamic_fields; i++)
		size = -at_most(-size, -(__u64)end_of_dynamic_field(hit, &site->dynamic_fields[i]));
	size = at_most(size, config.max_section);
	end_section(hit, section, BT_TAG_FIELDS,
		    bpf_probe_read_kernel(section->data, size, (void *)hit->context) ? -1
										     : (long)size);
	/* The common fields, which the kernel has replaced with a pointer of its own. */
	section->data[0] = site->common_type | (__u64)(__u32)bpf_get_current_pid_tgid() << 32;
	return 0;
}

static __always_inline void add_frames(void *ctx, struct hit *hit, enum bt_tag tag)
{
	__u64 flags = tag == BT_TAG_USER_FRAMES ? BPF_F_USER_STACK : 0;
	struct bt_section *section = next_section(hit);
	__u32 size = config.max_frames * sizeof(__u64);

	if (!section)
		return;
	end_section(hit, section, tag, bpf_get_stack(ctx, section->data, size, flags));
	if (hit->is_before_return)
		section->data[0] = hit->ip;
}

/* The first thread's stack begins at start_stack, and the others' below their thread pointer. */
static __always_inline __u64 stack_in_use(struct task_struct *task, __u64 top)
{
	__u64 size = at_most(task->mm->start_stack - top, task_thread_pointer(task) - top);

	return at_most(size, config.stack_bytes);
}

/* A page that the thread has not touched cannot be read, and is left as zeros. */
VERIFIED_ONCE int add_stack_page(const struct hit *hit, __u64 top, __u64 size, __u64 page)
{
	struct bt_section *section = next_section(hit);
	__u64 from = page ? page * BT_SMALLEST_PAGE - top % BT_SMALLEST_PAGE : 0;
	__u64 to = at_most((page + 1) * BT_SMALLEST_PAGE - top % BT_SMALLEST_PAGE, size);

	if (section && from < to &&
	    !bpf_probe_read_user((void *)section->data + at_most(from, config.stack_bytes),
				 at_most(to - from, BT_SMALLEST_PAGE), (void *)(top + from)))
		section->size = to;
	return 0;
}

static __always_inline void end_user_stack(struct hit *hit, struct bt_section *section,
					   struct task_struct *task, __u64 top)
{
	__u32 size = READ_ONCE(section->size);

	if (bpf_core_field_exists(task->utask))
		restore_returns(task, hit->scratch,
				sizeof(struct scratch) + hit->size + sizeof(*section), top, size);
	end_section(hit, section, BT_TAG_USER_STACK, size);
}

static __always_inline int add_user_stack(struct hit *hit, __u64 top, __u64 size)
{
	struct bt_section *section = next_section(hit);

	if (!section)
		return 0;
	section->size = 0;
	for (__u32 page = 0; page <= config.stack_bytes / BT_SMALLEST_PAGE + 1; page++)
		add_stack_page(hit, top, size, page);
	end_user_stack(hit, section, bpf_get_current_task_btf(), top);
	return 0;
}

VERIFIED_ONCE int add_user_state(struct hit *hit)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct bt_section *section = next_section(hit);
	const long size = SAMPLE_REGISTERS * sizeof(__u64);
	__u64 top;

	if (!section)
		return 0;
	if (task->flags & PF_KTHREAD ||
	    bpf_probe_read_kernel(section->data, size, (void *)bpf_task_pt_regs(task)))
		return 0;
	if (hit->is_before_return) {
		section->data[REGISTER_IP] = hit->ip;
		section->data[REGISTER_SP] += RETURN_ADDRESS_SIZE;
	}
	top = section->data[REGISTER_SP];
	end_section(hit, section, BT_TAG_REGISTERS, size);
	return add_user_stack(hit, top, stack_in_use(task, top));
}

VERIFIED_ONCE int add_running_counter(const struct hit *hit, __u32 offset, __u64 i)
{
	struct bt_section *section = section_at(hit, offset);
	struct bt_cpu *cpu = hit ? element(&cpus, hit->cpu) : NULL;
	struct bpf_perf_event_value value;
	__u64 *totals;

	if (!section || !cpu || !config.nr_counters || !read_counter(hit->cpu, i, &value))
		return 0;
	i = at_most(i, config.nr_counters - 1);
	totals = &section->data[TOTAL_OF_COUNTER(i)];
	totals[0] += value.counter - cpu->baseline[i][0];
	totals[1] += value.enabled - cpu->baseline[i][1];
	totals[2] += value.running - cpu->baseline[i][2];
	return 0;
}

/*
 * Fills the section at `offset` with the thread's totals as they are now, the present run included,
 * and returns that time. If the thread is preempted meanwhile, it starts again.
 */
static __always_inline __u64 snapshot_totals(const struct hit *hit, __u32 offset, bool counters_too)
{
	struct bt_section *section = section_at(hit, offset);
	struct bt_slot *slot = thread_slot(hit->slot);
	struct bt_cpu *cpu = element(&cpus, hit->cpu);

	for (int tries = 0; section && slot && cpu && tries < 4; tries++) {
		__u32 sequence = READ_ONCE(slot->sequence);
		__u64 now = bpf_ktime_get_ns();

		bpf_probe_read_kernel(section->data, config.nr_totals * sizeof(__u64),
				      slot->totals);
		section->data[BT_ON_CPU_NS] += now - cpu->since_ns;
		for (__u32 i = 0; counters_too && i < config.nr_counters; i++)
			add_running_counter(hit, offset, i);
		barrier();
		if (cpu->slot == hit->slot && sequence % 2 == 0 &&
		    sequence == READ_ONCE(slot->sequence))
			return now;
	}
	if (section)
		section->state = BT_UNREADABLE;
	return bpf_ktime_get_ns();
}

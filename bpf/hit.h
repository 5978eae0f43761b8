/* SPDX-License-Identifier: MIT */
/* A hit of a probe, tracepoint or sample, and whose it is. */
#pragma once

#include "bpf/target.h"

/* What differs between the programs. Always a constant, so each gets only the code it needs. */
enum origin {
	FROM_UPROBE,
	FROM_SLEEPABLE_UPROBE, /* which may not refer to an array of perf events */
	FROM_KPROBE,
	FROM_TRACEPOINT,
	FROM_SAMPLE,
};

static __always_inline bool is_uprobe(enum origin origin)
{
	return origin == FROM_UPROBE || origin == FROM_SLEEPABLE_UPROBE;
}

static __always_inline bool is_probe(enum origin origin)
{
	return is_uprobe(origin) || origin == FROM_KPROBE;
}

struct hit {
	__u64 context; /* the address of the registers, or of the tracepoint's record */
	__u64 ip;
	__u64 period; /* of a sample */
	/* In a run with return probes: */
	__u64 entry_sp;
	__u64 function;
	__u32 repeats;	       /* the event has happened this many times more */
	bool is_before_return; /* the registers are, though `ip` is where it leads */

	__u32 site;
	__u32 cpu;
	__u32 slot;
	__u32 cgroup; /* its key */
	__u32 pid;
	__u32 tid;
	/* While a record with sections is built: */
	__u32 scratch;
	__u32 size;
	bool is_sample;
	bool lacks_totals; /* as it is not about the thread that is running */
};

/* Of the uprobe that is being handled, if it goes through a perf event. */
static __always_inline struct uprobe_dispatch_data *uprobe_dispatch(void)
{
	return (void *)bpf_get_current_task_btf()->utask->vaddr;
}

/* These two return one more than the first site of the instruction that was hit, or 0. */

static __always_inline __u32 first_site_by_offset(__u64 cookie)
{
	struct uprobe_dispatch_data *dispatch = uprobe_dispatch();
	__u64 key = bt_offset_key(cookie, BPF_CORE_READ(dispatch, tu, offset));
	__u64 *site = bpf_map_lookup_elem(&sites_by_offset, &key);

	return site ? *site : 0;
}

static __always_inline __u32 first_uprobe_site(void *ctx, __u64 ip)
{
	__u64 batch, *site;

	if (config.only_breakpoint)
		return config.only_breakpoint;
	if (!config.inherits_probes)
		return bpf_get_attach_cookie(ctx) + 1;
	batch = config.nr_batches > 1 ? bpf_get_attach_cookie(ctx) : 0;
	site = element(&sites_by_place, bt_place_key(batch, ip));
	return site && *site ? *site : first_site_by_offset(batch);
}

static __always_inline bool identify(struct hit *hit, struct task_struct *task)
{
	const struct seat *seat = find_seat(task);
	const struct thread *thread;

	if (seat) {
		hit->slot = seat->slot;
		hit->pid = seat->pid;
		hit->tid = seat->tid;
		return true;
	}
	thread = keyed_thread(task, hit->cgroup);
	if (!thread)
		return false;
	take_seat(task, thread);
	hit->slot = thread->slot;
	hit->pid = thread->pid;
	hit->tid = thread->tid;
	return true;
}

/* Says whose hit it is, and returns false if that is no thread of the target. */
static __always_inline bool attribute_hit(struct hit *hit)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!state.running)
		return false;
	hit->cgroup = task_key(task);
	if (hit->cgroup == BT_NO_CGROUP)
		return false;
	hit->cpu = bpf_get_smp_processor_id();
	if (config.some_cpus_only) {
		struct bt_cpu *cpu = element(&cpus, hit->cpu);

		if (!cpu || cpu->left_out)
			return false;
	}
	if ((!scope_is_open() || config.switches) && identify(hit, task))
		return true;
	if (!scope_is_open())
		return false;
	hit->slot = BT_SLOT_IDLE;
	hit->pid = visible_pid(task);
	hit->tid = visible_tid(task);
	return true;
}

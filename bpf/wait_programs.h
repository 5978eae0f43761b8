/* SPDX-License-Identifier: MIT */
/* The programs of a run that has waits among its events. The first three replace plainer ones. */
#pragma once

#include "bpf/wall.h"

static __always_inline struct bt_cpu *this_cpu(void)
{
	return element(&cpus, bpf_get_smp_processor_id());
}

SEC("tp_btf/sched_switch")
int wait_switch(__u64 *args)
{
	struct task_struct *prev = (void *)args[1], *next = (void *)args[2];
	struct bt_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	see_sleep(cpu, prev);
	follow_switch(args[0], prev, next, see_departure(cpu, prev, see_arrival(cpu, next, prev)));
	return 0;
}

SEC("tp_btf/sched_wakeup")
int wait_wakeup(__u64 *args)
{
	struct task_struct *task = (void *)args[0];
	__u64 now = see_wakeup(task);

	if (now)
		follow_wakeup(task, now);
	return 0;
}

SEC("raw_tp/sched_exit_tp")
int wait_arrival(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct bt_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	if (cpu->task != (__u64)task)
		flush_cpu_at(see_arrival(cpu, task, NULL));
	pay_stack(ctx, cpu);
	return 0;
}

/* On finish_task_switch(), where the kernel lacks that tracepoint. */
SEC("kprobe")
int wait_resume(struct bpf_user_pt_regs_t *ctx)
{
	struct bt_cpu *cpu = this_cpu();

	if (cpu)
		pay_stack(ctx, cpu);
	return 0;
}

/* Collects the stacks that are overdue, and after the run cuts what is under way. */
SEC("iter.s/task")
int wait_visit(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct stay stay;
	void *ring;

	if (!task || !find_stay(&stay, task))
		return 0;
	if (!state.running) {
		__u64 now = end_wait(&stay, NULL);

		if (config.waiting.wall)
			write_unsampled(&stay, now);
	}
	collect_stack(&stay);
	/* Any output makes the reader pause, and empty the rings. */
	ring = ring_of(this_cpu(), false);
	if (ring && !is_half_empty(ring, config.max_record))
		bpf_seq_write(ctx->meta->seq, &stay.state, 1);
	return 0;
}

SEC("tp_btf/sched_waking")
int waker_waking(__u64 *args)
{
	see_waking(args, (struct task_struct *)args[0]);
	return 0;
}

#define ERRAND(name, tracepoint, culprit)                      \
	SEC("raw_tp/" #tracepoint) int waker_##name(void *ctx) \
	{                                                      \
		set_errand(culprit);                           \
		return 0;                                      \
	}

#define FOR_TIMER (&(struct bt_culprit){ .kind = BT_TIMER })

/* A hard timer may interrupt a soft one's program, which then is skipped. Its twin is not. */
ERRAND(twin_exit, hrtimer_expire_exit, NULL)
ERRAND(twin_exit_again, hrtimer_expire_exit, NULL)
ERRAND(twin_entry, hrtimer_expire_entry, FOR_TIMER)
ERRAND(twin_entry_again, hrtimer_expire_entry, FOR_TIMER)
ERRAND(timer_exit, timer_expire_exit, NULL)
ERRAND(timer_entry, timer_expire_entry, FOR_TIMER)
ERRAND(poll, napi_poll, NULL)

SEC("raw_tp/netif_receive_skb")
int waker_receiving(__u64 *args)
{
	follow_receiving(args[0]);
	return 0;
}

SEC("raw_tp/netif_rx")
int waker_sending(__u64 *args)
{
	follow_sending(args[0]);
	return 0;
}

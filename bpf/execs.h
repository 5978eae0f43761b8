/* SPDX-License-Identifier: MIT */
/* The begins and ends of processes. */
#pragma once

#include "bpf/stream.h"

#define KILLED_STATUS 128

static __noinline void stream_activity(void *ctx, __u32 site_and_one, const void *fields)
{
	struct hit hit = { .context = (__u64)fields, .site = site_and_one - 1 };
	const struct bt_site *site = element(&sites, hit.site);

	if (site && attribute_hit(&hit))
		stream(ctx, &hit, site, FROM_TRACEPOINT, false);
}

/*
 * The system call ends here too. Its own exit has lost the arguments, and may have the number of
 * another call, or of another architecture.
 */
SEC("tp_btf/sched_process_exec")
int activity_exec(__u64 *args)
{
	const struct linux_binprm *program = (void *)args[2];
	const struct bt_exec exec = { (__u64)program->filename,
				      program->interp != program->filename };

	stream_activity(args, config.activities.exec_sites[0], &exec);
	stream_activity(args, config.activities.exec_sites[1], &exec);
	return 0;
}

/* The status is as a shell gives it. */
SEC("raw_tp/sched_process_exit")
int activity_exit(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct signal_struct *group = task->signal;
	__u32 code = group->flags & SIGNAL_GROUP_EXIT ? BPF_CORE_READ(group, group_exit_code)
						      : BPF_CORE_READ(task, exit_code);
	__u32 signal = code & EXIT_SIGNAL_MASK;
	const struct bt_exit exit = { signal ? KILLED_STATUS + signal : code >> 8 & 0xff };

	if (!group->live.counter)
		stream_activity(ctx, config.activities.exit_site, &exit);
	return 0;
}

/* They have numbers of their own, and no tracepoints. */
static __always_inline void count_32bit_call(bool is_entry)
{
	struct hit hit;

	if (is_entry == config.activities.has_entries && attribute_hit(&hit))
		atomic_add(&state.calls_in_32_bits, 1);
}

/* SPDX-License-Identifier: MIT */
/* The parent, the user and the cgroup of a thread. */
#pragma once

#include "bpf/target.h"

static __always_inline __u32 ppid_of(struct task_struct *task)
{
	struct task_struct *parent = BPF_CORE_READ(task, real_parent);

	return config.in_pid_namespace ? visible_id(BPF_CORE_READ(parent, group_leader, thread_pid))
				       : BPF_CORE_READ(parent, tgid);
}

static __always_inline __u32 current_ppid(void)
{
	return ppid_of(bpf_get_current_task_btf());
}

static __always_inline __u32 current_uid(void)
{
	return bpf_get_current_uid_gid();
}

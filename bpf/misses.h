/* SPDX-License-Identifier: MIT */
/* Evidence that probes have missed hits; user/host/bpf/misses.c draws the conclusions. */
#pragma once

#include "bpf/hit.h"

/* The programs that are probed, by name. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, char[BT_COMM_SIZE]);
	__type(value, struct bt_program);
} programs SEC(".maps");

static __always_inline void miss_at(struct bt_site *site, __u32 times)
{
	atomic_add(&site->missed, times);
	atomic_add(&state.missed, times);
}

static __always_inline void count_run(const void *name, __u64 inode)
{
	char key[BT_COMM_SIZE] = {};
	struct bt_program *program;

	bpf_probe_read_kernel_str(key, sizeof(key), name);
	program = bpf_map_lookup_elem(&programs, key);
	if (program && program->inode == inode)
		program->has_run = true;
	else if (program)
		program->namesake_has_run = true;
}

/* A program goes by its file's name, and by that of the link through which it was run. */
static __always_inline void note_exec(struct task_struct *task)
{
	struct file *file = BPF_CORE_READ(task, mm, exe_file);
	__u64 inode = BPF_CORE_READ(file, f_inode, i_ino);

	state.last_exec_ns = bpf_ktime_get_ns();
	count_run(BPF_CORE_READ(file, f_path.dentry, d_name.name), inode);
	count_run(task->comm, inode);
}

/* A breakpoint that was copied with its code is unknown to the kernel, which sends SIGTRAP. */
static __always_inline void note_exit(struct task_struct *task)
{
	__u64 *registers = (__u64 *)bpf_task_pt_regs(task);
	__u64 ip = 0;

	if ((task->exit_code & EXIT_SIGNAL_MASK) == SIGTRAP) {
		bpf_probe_read_kernel(&ip, sizeof(ip), registers + REGISTER_IP);
		state.fatal_traps[(ip - BREAKPOINT_ADVANCE) % BT_SMALLEST_PAGE] = true;
		state.has_fatal_trap = true;
	}
	if (config.probes_by_leader && task->pid == task->tgid &&
	    !(task->signal->flags & SIGNAL_GROUP_EXIT)) {
		state.leader_has_left = true;
		state.leader_is_lost |= !!task->signal->group_exec_task;
	}
}

/* See plan_uprobes.c. Raising the semaphore would have made its page present. */
static __always_inline void check_semaphore(const struct hit *hit, struct bt_site *site)
{
	__u16 semaphore = 0;

	bpf_probe_read_user(&semaphore, sizeof(semaphore), (void *)hit->ip + site->distance);
	if (!semaphore)
		miss_at(site, 1);
}

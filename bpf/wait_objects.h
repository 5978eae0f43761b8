/* SPDX-License-Identifier: MIT */
/* The system call that a blocked thread is in, and what that is about. */
#pragma once

#include "bpf/sections.h"

#define MAX_PATH_STEPS 128

/* An enum bt_object for each. */
__u8 syscall_objects[BT_MAX_SYSCALLS];

struct path_walk {
	__u64 dentry;
	__u64 mount;
	__u64 size; /* of the names so far */
};

/* Goes up one name or one mount. Returns false at the top. */
VERIFIED_ONCE int climb_path(const struct hit *hit, struct path_walk *walk)
{
	struct bt_section *section = next_section(hit);
	struct dentry *dentry, *parent;
	struct mount *mount;
	long size;

	if (!section || !walk)
		return false;
	dentry = (void *)walk->dentry;
	mount = (void *)walk->mount;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
		return walk->mount != (__u64)mount;
	}
	if (walk->size > BT_MAX_PATH)
		return true;
	size = bpf_probe_read_kernel_str((void *)section->data + at_most(walk->size, BT_MAX_PATH),
					 BT_MAX_NAME, BPF_CORE_READ(dentry, d_name.name));
	walk->size += size > 0 ? size : 0;
	parent = BPF_CORE_READ(dentry, d_parent);
	walk->dentry = (__u64)parent;
	return parent != dentry;
}

/* The kernel does not let a tracepoint's program call bpf_d_path(). */
VERIFIED_ONCE int add_path(struct hit *hit, __u64 address)
{
	struct bt_section *section = next_section(hit);
	struct file *file = (void *)address;
	struct path_walk walk = {
		.dentry = (__u64)BPF_CORE_READ(file, f_path.dentry),
		.mount = (__u64)BPF_CORE_READ(file, f_path.mnt) -
			 bpf_core_field_offset(struct mount, mnt),
	};
	int steps = 0;

	if (!section || !config.waiting.blocked)
		return 0;
	while (steps < MAX_PATH_STEPS && climb_path(hit, &walk))
		steps++;
	end_section(hit, section, BT_TAG_PATH, at_most(walk.size, BT_MAX_PATH + BT_MAX_NAME));
	if (steps == MAX_PATH_STEPS)
		section->state = BT_CUT;
	return 0;
}

static __always_inline struct file *file_of(struct task_struct *task, __u32 descriptor)
{
	struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if (descriptor < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(file), table->fd + descriptor);
	return file;
}

static __always_inline bool shares_descriptors(struct task_struct *task)
{
	return task->files->count.counter > 1;
}

/* For a thread that goes to sleep: the file of its call, if another thread could close that. */
static __always_inline struct file *file_at_stake(struct task_struct *task)
{
	__u64 registers, number;

	if (!shares_descriptors(task))
		return NULL;
	registers = bpf_task_pt_regs(task);
	number = (__u32)read_register(registers, REGISTER_SYSCALL_NR);
	if (number >= BT_MAX_SYSCALLS ||
	    syscall_objects[at_most(number, BT_MAX_SYSCALLS - 1)] != BT_DESCRIPTOR)
		return NULL;
	return file_of(task, read_register(registers, REGISTER_FIRST_SYSCALL_ARG));
}

static __always_inline long references_to(struct file *file)
{
	return bpf_core_field_exists(file->f_ref) ? BPF_CORE_READ(file, f_ref.refcnt.counter) + 1
						  : BPF_CORE_READ(file, f_count.counter);
}

/*
 * Where descriptors are shared, a call holds a reference to its file, beside the descriptor's. That
 * also tells of a close that came before the sleep, or before the run.
 */
static __always_inline bool was_closed(struct task_struct *task, struct file *file,
				       const struct file *at_stake)
{
	return (at_stake && file != at_stake) ||
	       (shares_descriptors(task) && references_to(file) < 2);
}

static __always_inline void describe_file(struct hit *hit, struct bt_wait *wait, struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 magic = BPF_CORE_READ(inode, i_sb, s_magic);

	wait->object = BPF_CORE_READ(inode, i_ino);
	if (!file) {
		wait->object_kind = BT_NO_OBJECT;
	} else if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC) {
		wait->object_kind = magic == PIPEFS_MAGIC ? BT_PIPE : BT_SOCKET;
	} else {
		wait->object_kind = magic == ANON_INODE_FS_MAGIC ? BT_ANONYMOUS : BT_FILE;
		add_path(hit, (__u64)file);
	}
}

/* Outside a system call, what else puts a thread to sleep is a stop, a freeze or its exit. */
static __always_inline bool is_in_fault(struct task_struct *task, const struct bt_wait *wait)
{
	return wait->state != 'T' && !(task->flags & PF_EXITING) &&
	       !BPF_CORE_READ_BITFIELD_PROBED(task, frozen);
}

/* The thread has not run since it went to sleep, so its registers still tell. */
static __always_inline void describe_call(struct hit *hit, struct bt_wait *wait,
					  struct task_struct *task, const struct file *at_stake)
{
	__u64 registers = bpf_task_pt_regs(task);
	int number = read_register(registers, REGISTER_SYSCALL_NR);
	struct file *file;

	wait->syscall = BT_NO_SYSCALL;
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER))
		return;
	if (number < 0 && is_in_fault(task, wait))
		wait->syscall = BT_PAGE_FAULT;
	if (number < 0 || number >= BT_MAX_SYSCALLS || task_in_32bit_syscall(task))
		return;
	wait->syscall = number;
	wait->object_kind = syscall_objects[at_most(number, BT_MAX_SYSCALLS - 1)];
	wait->object = read_register(registers, REGISTER_FIRST_SYSCALL_ARG);
	if (wait->object_kind != BT_DESCRIPTOR)
		return;
	file = file_of(task, wait->object);
	describe_file(hit, wait, was_closed(task, file, at_stake) ? NULL : file);
}

/* SPDX-License-Identifier: MIT */
/*
 * The few kernel types that the BPF programs touch. Structures list only the members in use:
 * CO-RE finds their real offsets in the running kernel. Each structure that an access starts from
 * costs libbpf a search through all of the kernel's types, at every start.
 */
#pragma once

#include <stdbool.h>

typedef signed char __s8;
typedef unsigned char __u8;
typedef short __s16;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

/* Constants of the kernel's ABI. */
enum {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERF_EVENT_ARRAY = 4,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_ARRAY_OF_MAPS = 12,
	BPF_MAP_TYPE_RINGBUF = 27,
};

#define BPF_ANY 0
#define BPF_NOEXIST 1
#define BPF_F_NO_PREALLOC (1U << 0)
#define BPF_F_MMAPABLE (1U << 10)
#define BPF_F_USER_STACK (1ULL << 8)
#define BPF_RB_AVAIL_DATA 0
#define BPF_RB_RING_SIZE 1
#define BPF_RB_NO_WAKEUP (1ULL << 0)
#define BPF_RB_FORCE_WAKEUP (1ULL << 1)
#define CLONE_THREAD 0x10000
#define ENOENT 2
#define SIGTRAP 5
#define PIPEFS_MAGIC 0x50495045
#define SOCKFS_MAGIC 0x534f434b
#define ANON_INODE_FS_MAGIC 0x09041934
#define EXIT_SIGNAL_MASK 0x7f

/* Internal, but unchanged in every kernel that has the helpers we need. */
#define TASK_RUNNING 0
#define TASK_INTERRUPTIBLE 0x1
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_PARKED 0x40
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define SOFTIRQ_OFFSET 0x100
#define RWSEM_WRITER_LOCKED 1
#define RWSEM_FLAG_WAITERS 2
#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000
#define SIGNAL_GROUP_EXIT 4
#define REQ_OP_MASK 0xff

enum req_flag_bits {
	__REQ_FUA,
	__REQ_PREFLUSH,
};

struct bpf_dynptr {
	__u64 opaque[2];
};

struct bpf_perf_event_value {
	__u64 counter;
	__u64 enabled;
	__u64 running;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
#include "x86.h"
#elif defined(__TARGET_ARCH_arm64)
#include "arm64.h"
#else
#error "bttools runs on x86-64 and arm64"
#endif

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
	struct cgroup *ancestors[];
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
	__u64 nr_migrations;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct super_block {
	unsigned long s_magic;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
	struct {
		long counter;
	} f_count; /* before Linux 6.13 */
	struct {
		struct {
			long counter;
		} refcnt; /* one less than there are */
	} f_ref;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct {
		int counter;
	} count;
	struct fdtable *fdt;
};

struct bpf_perf_link {
	struct file *perf_file;
};

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	struct list_head thread_head;
	struct {
		int counter;
	} live;
	unsigned int flags;
	int group_exit_code;
	struct task_struct *group_exec_task;
};

struct trace_event_call {
	int perf_refcount;
};

struct trace_probe_event {
	struct trace_event_call call;
	struct list_head probes;
};

struct trace_probe {
	struct list_head list;
};

struct kprobe {
	unsigned long nmissed;
};

struct kretprobe {
	struct kprobe kp;
	int nmissed;
};

struct trace_kprobe {
	struct kretprobe rp;
	struct trace_probe tp;
};

struct perf_event_attr {
	__u64 sig_data;
};

struct perf_event {
	struct list_head event_entry;
	struct perf_event_attr attr;
	struct trace_event_call *tp_event;
	struct {
	} count;
};

struct bpf_event_entry {
	struct perf_event *event;
};

struct bpf_array {
	void *ptrs[0];
};

struct perf_event_context {
	struct list_head event_list;
	struct perf_event_context *parent_ctx;
};

struct rw_semaphore {
	struct {
		long counter;
	} count;
};

struct xol_area {
	unsigned long vaddr;
};

struct mm_struct {
	struct {
		struct xol_area *xol_area;
	} uprobes_state;
	struct rw_semaphore mmap_lock;
	unsigned long exec_vm;
	struct file *exe_file;
	unsigned long start_stack;
	unsigned long arg_start;
	unsigned long arg_end;
};

struct linux_binprm {
	const char *filename;
	const char *interp;
};

struct gendisk {
	char disk_name[32];
};

struct block_device {
	struct gendisk *bd_disk;
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	__u32 bi_opf;
	struct bvec_iter bi_iter;
};

struct request_queue {
	struct gendisk *disk;
};

struct request {
	struct request_queue *q;
	__u32 cmd_flags;
	unsigned int __data_len;
	__u64 __sector;
	struct bio *bio;
};

struct return_instance {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	struct return_instance *return_instances;
	unsigned long vaddr;
	unsigned int depth;
};

struct trace_uprobe {
	unsigned long offset;
};

struct uprobe_dispatch_data {
	struct trace_uprobe *tu;
	unsigned long bp_addr;
};

struct cred {
	struct {
		__u32 val;
	} uid;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	unsigned int frozen : 1;
	int softirq_disable_cnt; /* only in a real-time kernel */
	unsigned long nvcsw;
	unsigned long nivcsw;
	int exit_state;
	int exit_code;
	int pid;
	int tgid;
	char comm[16];
	struct sched_entity se;
	struct mm_struct *mm;
	struct cred *cred;
	struct files_struct *files;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct list_head thread_node;
	struct signal_struct *signal;
	struct perf_event_context *perf_event_ctxp;
	struct pid *thread_pid;
	struct css_set *cgroups;
	struct uprobe_task *utask;
	struct thread_struct thread;
};

struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
};

#pragma clang attribute pop

struct bpf_iter_meta {
	struct seq_file *seq;
};

/* What an iterator over tasks is given. */
struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__cgroup {
	struct bpf_iter_meta *meta;
	struct cgroup *cgroup;
};

/* What a program on a uprobe is given. The verifier knows it by this name on every architecture. */
struct bpf_user_pt_regs_t {
	__u64 words[SAMPLE_REGISTERS];
};

/* What a program on a sampling event is given. */
struct bpf_perf_event_data {
	__u64 regs[SAMPLE_REGISTERS];
	__u64 sample_period;
	__u64 addr;
};

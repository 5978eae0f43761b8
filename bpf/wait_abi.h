/* SPDX-License-Identifier: MIT */
/* What the programs of bpf/waits.h share with user space. A part of tracer_abi.h. */
#pragma once

#define BT_MAX_PATH 4096
#define BT_MAX_NAME 256
#define BT_LONG_AGO 1 /* in place of a time */
#define BT_PACKETS 4096
#define BT_GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct bt_wait_config {
	bool blocked; /* these waits get records */
	bool runq;
	bool wakers; /* get a record of their stack */
	bool wall;   /* the samples of `wall_site` stand for all running time */
	__u32 site;  /* of any of the waits */
	__u32 wall_site;
	__u32 hardirq_mask;   /* in preempt_count, with the NMIs */
	__s64 preempt_offset; /* on x86, from a CPU's run queue to its preempt_count */
	__u64 least_ns;	      /* a shorter wait gets no record, and costs no stack */
	__u64 patience_ns;    /* for --why: but a sleep does, in a span that is older than this */
};

enum bt_culprit_kind {
	BT_NOBODY,
	BT_THREAD,
	BT_TIMER,
	BT_IRQ,
};

struct bt_culprit {
	char comm[BT_COMM_SIZE] __attribute__((aligned(8)));
	__u32 pid;
	__u32 tid;
	enum bt_culprit_kind kind;
};

/* What a system call's first argument is, and then what that turns out to be. */
enum bt_object {
	BT_NO_OBJECT,
	BT_FUTEX,
	BT_DESCRIPTOR,
	BT_PIPE,
	BT_SOCKET,
	/* These have a BT_TAG_PATH: names that each end in a NUL, from the leaf up. */
	BT_FILE,
	BT_ANONYMOUS,
};

#define BT_NO_SYSCALL (-1)
#define BT_PAGE_FAULT (-2)

/* A wait ends at its record's time. */
struct bt_wait {
	__u64 since_ns;
	/* Those of the records that have its stacks; or 0. The waiter's is still to come. */
	__u64 ticket;
	__u64 waker_ticket;
	struct bt_culprit culprit; /* who woke it, or had the CPU */
	__u64 object;		   /* an address, or an inode */
	int syscall;
	__u8 object_kind;
	char state; /* as ps has it; or 0 */
	bool is_blocked;
	bool was_woken;
};

/* Makes a record a mere stack. */
struct bt_ticket {
	__u64 number;
	/* Of a waker: changes with the code that its process has mapped, and is never 0. */
	__u64 code_version;
};

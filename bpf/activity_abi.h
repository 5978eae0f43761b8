/* SPDX-License-Identifier: MIT */
/* What bpf/execs.h and bpf/disks.h share with user space. A part of tracer_abi.h. */
#pragma once

#define BT_MAX_ARGV_WORDS 512

/* Each site is one more than its index, or 0. */
struct bt_activity_config {
	bool has_entries;    /* of system calls; else 32-bit ones count at their exits */
	__u32 max_argv;	     /* in bytes; 0 if no site has one */
	__u32 exec_sites[2]; /* the end of the system call, and the begin of the process */
	__u32 exit_site;
	__u32 issue_site;
	__u32 completion_site;
};

/* These three are the contexts of hits, which operands read as a tracepoint's fields. */

struct bt_exec {
	__u64 filename;
	__u64 is_script;
};

struct bt_exit {
	__u64 status;
};

struct bt_disk_request {
	__u64 id;
	__u64 disk; /* its name */
	__u64 op;
	__u64 bytes;
	__u64 sector;
};

/* The kernel's numbers for the first four. */
enum bt_disk_op {
	BT_READ,
	BT_WRITE,
	BT_FLUSH,
	BT_DISCARD,
	BT_OTHER_OP,
};

/* The data of a BT_TAG_ARGV. */
struct bt_argv {
	__u64 is_script; /* an interpreter's words have been put before the file's name */
	char words[];	 /* each ends in a NUL, unless it is cut */
};

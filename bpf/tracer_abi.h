/* SPDX-License-Identifier: MIT */
/* The only types that the BPF programs share with user space. Needs __u32, bool and their kin. */
#pragma once

#define BT_COMM_SIZE 16
#define BT_MAX_ARGS 12
#define BT_MAX_COUNTERS 64
#define BT_MAX_STEPS 8
#define BT_MAX_TESTS 32
#define BT_MAX_TEST_TEXT 128
#define BT_MAX_DYNAMIC_FIELDS 16
#define BT_MAX_SYSCALLS 1024
#define BT_MAX_CHAIN 16
#define BT_MAX_STACK_BYTES 65536
#define BT_SMALLEST_PAGE 4096

/* Programs that cannot carry a cookie exist in this many copies, each for one site. */
#define BT_RAW_TRACEPOINTS 16
#define BT_SAMPLERS 16

/* No helper has this number. user/host/bpf/object.c points such calls at bpf_rdonly_cast(). */
#define BT_CAST_CALL 0xca57

#include "bpf/activity_abi.h"
#include "bpf/python_abi.h"
#include "bpf/shortcut_abi.h"
#include "bpf/wait_abi.h"

enum bt_scope {
	BT_SCOPE_COMMAND,   /* `command_pid` from its exec on, and what it creates */
	BT_SCOPE_PROCESSES, /* those in the map `seeds`, and what they create */
	BT_SCOPE_THREADS,   /* likewise */
	BT_SCOPE_CGROUP,
	BT_SCOPE_SYSTEM,
};

/* Read-only, so that the verifier drops whatever a run does not use. */
struct bt_config {
	enum bt_scope scope;
	__u32 command_pid;
	__u64 cgroup_root_id;	/* of the hierarchy as it is mounted */
	__u32 nr_cgroups;	/* keys for them */
	bool lends_cgroup_keys; /* to all new ones */
	bool follow_processes;
	bool children;	       /* of the seeds, that exist already */
	bool in_pid_namespace; /* other than the initial one */
	bool leave_out_self;
	bool some_cpus_only;

	bool has_heirs;		/* the target is to inherit perf events; see bpf/heirs.h */
	bool inherits_samplers; /* among them */
	bool inherits_probes;
	bool probes_by_leader; /* the kernel confines probes to processes, by their first threads */

	bool counts;   /* there are slots */
	bool switches; /* context switches are followed */
	bool waits;    /* wake-ups too */
	bool by_cpu;   /* totals go to a slot for each CPU */
	bool by_name;  /* a thread that is renamed gets another slot */
	bool migrations;
	__u32 nr_cpus;
	__u32 nr_thread_slots;
	__u32 nr_totals;
	__u32 nr_counters;
	__u64 timed_counters;  /* a bit for each that can be multiplexed */
	__u64 pinned_counters; /* and for each that is in a pinned group */
	__u64 software_counters;
	__u32 word_type; /* for BT_CAST_CALL: a structure that starts with a __u64; or 0 */

	__u32 nr_batches;
	__u32 only_breakpoint;	    /* one more than its first site; 0 if there are several */
	__u32 longest_chain;	    /* of sites on one tracepoint */
	__u32 longest_uprobe_chain; /* on one instruction */
	bool has_roles;		    /* some site is no BT_HIT */
	bool has_marks;		    /* see bpf/returns.h */
	bool has_returns;	    /* some site belongs to a return probe */
	bool has_amounts;	    /* some site has an `amount_at` */
	bool has_fetches;
	bool reads_kernel;  /* for some kernel function's arguments */
	__u32 most_steps;   /* in any fetch */
	__u32 most_tests;   /* in any filter */
	bool filters_owner; /* some test is of a ppid or a uid */
	bool streams_owner;
	bool streams;
	bool streams_sections; /* some site's records have sections */
	bool samples_apart;    /* each CPU has a second ring, for its samples */
	__u32 max_args;
	__u32 max_record;
	__u32 max_section;
	__u32 max_string;
	__u32 nr_scratch;
	__u32 wake_bytes; /* the reader is woken each time a CPU has written this much */
	__u32 max_frames; /* of the kernel's stack; 0 for no stacks */
	bool walk_user_frames;
	bool python;	   /* stacks have its frames too */
	__u32 stack_bytes; /* of the user stack to copy */

	struct bt_wait_config waiting;
	struct bt_activity_config activities;
	struct bt_shortcut_config shortcuts;
	__u32 raw_tracepoint_sites[BT_RAW_TRACEPOINTS];
	__u32 sampler_sites[BT_SAMPLERS];
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the parts must not share a line.
struct bt_state {
	/* Read at every hit, and written seldom. */
	bool running;
	bool command_started;
	__u64 from_ns;	/* when the run began; */
	__u64 until_ns; /* and ended: 0 before it, and all ones meanwhile */
	__u32 self_pid; /* in the initial namespace */
	__u32 pid_level;
	__u64 pid_namespace;
	__u64 cgroup_levels; /* a bit for each that has had a counted cgroup */

	/* Under overload, written by every CPU at every hit. */
	__u64 lost __attribute__((aligned(64))); /* records, for any cause */
	__u64 lost_to_locks;
	__u64 lost_to_scratch;

	/* Written at every birth and death of a thread. */
	__u64 serial __attribute__((aligned(64)));
	__s64 nr_free_slots;
	__u64 next_free_slot;
	__u64 nr_retired;
	__u64 overflowed; /* threads that got no slot of their own */
	__u64 untracked;  /* threads that could not be followed at all */
	__u64 failed_reads;
	__u64 undecided; /* hits that a filter rejected without having read an argument */
	__u64 hotplugs;

	/* bpf/execs.h and bpf/disks.h */
	__u64 calls_in_32_bits;
	__u64 disk_requests;
	__u64 unfollowed_requests;

	/* bpf/cgroups.h */
	int cgroup_root_level;
	__u32 next_cgroup_key;
	__u64 keyless_cgroups;

	/* bpf/heirs.h */
	__u64 last_bequest; /* its tag, or 0 */
	bool pins_contexts;
	__s64 loose_clones; /* threads that may swap their events, and have no pin yet */
	__u64 loose_exits;  /* of such threads, meanwhile */
	__u64 late_births;  /* processes that began without the probes */
	__u64 late_execs;   /* and that lost them at an exec */
	__u64 sampler_gaps;
	__u64 unserved; /* threads that lack the events for good */

	/* bpf/misses.h */
	__u64 missed; /* the sum of bt_site.missed */
	__u64 last_exec_ns;
	bool leader_has_left; /* during the run, and its process went on */
	bool leader_is_lost;  /* before the run, or to another thread's exec */
	bool has_fatal_trap;
	bool fatal_traps[BT_SMALLEST_PAGE]; /* where in their page */
};

enum bt_news_flags {
	BT_LACKS_EVENTS = 1 << 0,
	BT_LACKS_PIN = 1 << 1,
	BT_IS_CLONE = 1 << 2, /* and is counted in loose_clones */
	BT_HAS_ENDED = 1 << 3,
};

/* Of one of the target's threads. */
struct bt_news {
	__u64 task; /* its address */
	__u32 tid;
	__u32 what;
};

struct bt_program {
	__u64 inode;
	bool has_run;
	bool namesake_has_run;
};

struct bt_cpu {
	__u32 slot; /* of the thread that is running, or BT_NO_SLOT */
	__u32 ring;
	bool left_out; /* by -C */
	bool primed;   /* `slot` can be trusted */
	__u16 cgroup;  /* the key of that thread's */
	__u32 unannounced_bytes;
	__u64 hotplugs;
	__u64 task;   /* that the last switch brought in, whether or not it is a target */
	__u64 ticket; /* of the stack that this task is to write; see bpf/waits.h */
	/* The clock and the counters when that thread was last credited. */
	__u64 since_ns;
	__u64 baseline[BT_MAX_COUNTERS][3];
} __attribute__((aligned(64)));

/* Cgroups */

#define BT_CGROUP_LEVELS 64
#define BT_CGROUP_PATH_SIZE 1024 /* as in the kernel's tracepoints */
#define BT_ROOT_CGROUP 0
#define BT_NO_CGROUP 0xffff

struct bt_cgroup_name {
	__u32 parent; /* its key */
	char name[256];
};

enum bt_key_use {
	BT_KEY_FREE,
	BT_KEY_TAKEN, /* by a path for the whole run, or about to be lent */
	BT_KEY_LENT,  /* to one cgroup that was made during the run */
};

struct bt_cgroup {
	__u32 use;
	bool is_counted; /* and not just on the way to one that is */
	/* With BT_KEY_LENT: */
	__u64 removed_ns; /* or 0 */
	char path[BT_CGROUP_PATH_SIZE];
};

/* Slots */

enum {
	BT_SLOT_IDLE,	  /* hits in the idle task */
	BT_SLOT_OVERFLOW, /* shared by the threads that found no free slot */
	BT_FIRST_THREAD_SLOT,
	/* With `by_cpu`, a slot for each cgroup key and CPU follows those of the threads. */
};

#define BT_NO_SLOT 0xffffffffU

enum bt_thread_state {
	BT_FREE,
	BT_RUNNING,
	BT_RUNNABLE,
	BT_BLOCKED,
	BT_DEAD, /* user space reads the slot a last time and frees it */
};

/* Indexes of totals. Each counter has a value, enabled and running time; hit counts come last. */
enum bt_total {
	BT_ON_CPU_NS,
	BT_RUNNABLE_NS,
	BT_BLOCKED_NS,
	BT_VOLUNTARY,
	BT_INVOLUNTARY,
	BT_MIGRATIONS,
	BT_FIRST_COUNTER,
};

struct bt_slot {
	__u32 sequence; /* odd while the scheduler's hooks write */
	enum bt_thread_state state;
	union {
		__u64 serial;
		__u64 abandoned_ns;
	};
	__u64 since_ns; /* when `state` began */
	__u32 cpu;	/* and where */
	__u32 pid;
	__u32 tid;
	__u16 cgroup;	   /* its key */
	bool is_abandoned; /* by a thread that another has renamed */
	char comm[BT_COMM_SIZE] __attribute__((aligned(8)));
	__u64 totals[]; /* they only grow */
};

/* Sites */

enum bt_operand_kind {
	BT_UNAVAILABLE,
	BT_ABSENT, /* this site of the probe has fewer arguments */
	BT_CONSTANT,
	BT_REGISTER,
	BT_MEMORY,
	BT_ADDRESS, /* where BT_MEMORY would read */
	/* At `offset` in a tracepoint's record, or in a system call's registers. */
	BT_FIELD,
	BT_FIELD_ADDRESS,
	BT_FIELD_DATA_LOC,
	BT_FIELD_REL_LOC,
};

#define BT_NO_REGISTER (-1)
#define BT_THREAD_POINTER (-2)
#define BT_PLAIN_REGISTERS 32

struct bt_operand {
	__s64 offset;
	__u8 kind;
	__u8 size;
	bool is_signed;
	bool is_plain; /* a whole register, or memory at one, and the offset */
	__s8 base;
	__u8 base_shift;
	__s8 index;
	__u8 index_shift;
	__s8 index_size; /* in bytes; negative if signed */
	bool in_kernel;
	__u32 fetch; /* one more than the index of what is then done to it, or 0 */
};

/* As struct fetch. A step whose size is 0 gives its address. */
struct bt_fetch {
	__s64 offsets[BT_MAX_STEPS];
	__u8 sizes[BT_MAX_STEPS];
	__u8 nr_steps;
	__u8 shift;
	__u8 unused_bits;
	bool is_swapped;
};

enum bt_arg_kind {
	BT_NUMBER,
	BT_STRING,	  /* up to a NUL, or to its length if it has one */
	BT_BYTES,	  /* of its length */
	BT_KERNEL_STRING, /* for filters only */
};

struct bt_arg {
	enum bt_arg_kind kind;
	bool has_length;
	struct bt_operand value;
	struct bt_operand length;
};

enum bt_subject {
	BT_SUBJECT_ARG,
	BT_SUBJECT_COMM,
	BT_SUBJECT_PID,
	BT_SUBJECT_TID,
	BT_SUBJECT_CPU,
	BT_SUBJECT_PPID,
	BT_SUBJECT_UID,
};

/* How a subject compares with a test's value. A test holds for a set of these. */
enum bt_relation {
	BT_LESS = 1 << 0,
	BT_EQUAL = 1 << 1,
	BT_GREATER = 1 << 2,
	BT_SHARES_BITS = 1 << 3,
	BT_BEGINS_WITH = 1 << 4,
	BT_UNKNOWN = 1 << 5, /* the subject could not be read; no test holds */
};

#define BT_ACCEPT BT_MAX_TESTS

struct bt_test {
	__u8 subject;
	__u8 arg;
	__u8 relations;
	__u8 if_true; /* a later test, BT_ACCEPT, or anything above to reject */
	__u8 if_false;
	bool is_text;
	bool negative;
	__u8 text_len;
	__u64 number;
	__u64 text[BT_MAX_TEST_TEXT / 8]; /* padded with NULs */
};

struct bt_filter {
	struct bt_test tests[BT_MAX_TESTS];
};

/* As enum site_role; see bpf/returns.h. */
enum bt_role {
	BT_HIT,
	BT_KERNEL_RETURN,
	BT_RETURN,
	BT_JUMP,
	BT_ARRIVAL,
	BT_DEPTH_CHECK, /* at the call that goes with a BT_KERNEL_RETURN */
	BT_STARTUP,	/* a file's first instruction; see plan_uprobes.c */
};

/*
 * A uprobe's cookie is its first site. But where probes are inherited, all in a batch share one:
 * the batch's index. Most breakpoints are then alone at their place in a page, and are found by
 * that in `sites_by_place`; the others in `sites_by_offset`. Both hold one more than the site.
 */
static inline __u32 bt_place_key(__u64 batch, __u64 address)
{
	return batch * BT_SMALLEST_PAGE + address % BT_SMALLEST_PAGE;
}

static inline __u64 bt_offset_key(__u64 batch, __u64 offset)
{
	return batch << 48 | offset;
}

#define BT_NO_FILTER 0xffffffffU
#define BT_STREAMED 0xffffffffU

/* What kprobe_misses() has last read of the kernel's counts. */
struct bt_kprobe {
	__u64 address;	  /* of its record in the kernel; 0 if that is not understood */
	__u64 nested;	  /* hits that came inside a kprobe */
	__u64 unfollowed; /* calls that got no return probe */
	bool is_attached;
};

/* One place where an event fires. */
struct bt_site {
	__u32 total; /* that a hit adds to, or BT_STREAMED */
	__u32 filter;
	__u32 next;   /* one more than another site on the same tracepoint or instruction, or 0 */
	__u8 nr_args; /* that go into a record; a filter may use more */
	bool has_sections;
	bool has_text;
	bool has_stack;
	__u16 fetched_args;   /* a bit for each that is behind pointers */
	__u16 unwanted_texts; /* with shortcuts: and for each that needs no section */
	__u8 role;
	__u8 argv;	    /* one more than the argument that is a command line; or 0 */
	bool is_after_exec; /* that is then the new program's, and its operand tells a script */
	__u16 common_type;
	__u16 raw_size; /* of a tracepoint's fixed fields */
	__u16 nr_dynamic_fields;
	__u16 amount_at; /* where in the context the number is that a hit adds; 0 if it adds 1 */

	/* Of a return probe; most are as in struct probe_site. */
	bool has_filtered_calls; /* and of the probe with that filter */
	bool is_go;
	bool is_own;
	bool follows_jump;
	__u32 taken_if;
	__u32 event;	/* the same in all of its sites */
	__s64 distance; /* to the function; for BT_STARTUP, to the semaphore */
	__u64 missed;	/* returns that could not be followed, or loads without the semaphore */

	struct bt_arg args[BT_MAX_ARGS];
	struct bt_operand dynamic_fields[BT_MAX_DYNAMIC_FIELDS];
	struct bt_kprobe kprobe;
};

/* Records */

/* In place of the stack pointer, in the return of a call that a filter has rejected. */
#define BT_CALL_WAS_DROPPED 1

/*
 * A record has `max_args` words; with `has_returns` one more, the stack pointer at a function's
 * call; and then sections, in any order, up to its end.
 */
#define BT_FIXED_SIZE(config) \
	(sizeof(struct bt_record) + ((config).max_args + (config).has_returns) * sizeof(__u64))

struct bt_record {
	__u64 time_ns; /* taken after the space was reserved */
	__u64 ip;
	__u32 pid;
	__u32 tid;
	char comm[BT_COMM_SIZE];
	__u32 site;
	__u32 lost; /* the low half of bt_state.lost */
	__u32 cpu;
	__u32 unreadable; /* a bit for each argument */
	__u64 args[];
};

enum bt_section_state {
	BT_WHOLE,
	BT_CUT,
	BT_NULL,
	BT_UNREADABLE,
};

/* Each has a writer in bpf/sections.h, and a row in user/plan/sections.c. */
enum bt_tag {
	BT_TAG_TOTALS, /* the thread's */
	BT_TAG_RETURN, /* the function that returns, and how many more of its calls do */
	BT_TAG_SAMPLE, /* its period and address */
	BT_TAG_TEXT,   /* an argument that is not a number */
	BT_TAG_FIELDS, /* a tracepoint's record */
	BT_TAG_KERNEL_FRAMES,
	BT_TAG_USER_FRAMES,
	BT_TAG_REGISTERS, /* the user's */
	BT_TAG_USER_STACK,
	BT_TAG_OWNER, /* the ppid above the uid, and the id of the cgroup */
	BT_TAG_WAIT,  /* these three are in bpf/wait_abi.h */
	BT_TAG_PATH,
	BT_TAG_TICKET,
	BT_TAG_ARGV,
	BT_TAG_PYTHON, /* see bpf/python_abi.h */
	BT_TAG_HELD, /* when a begin that comes late took place, or 0; and its pad's `spared_ns` */
	BT_TAG_BUSY, /* when the oldest span began that the thread's pad holds; see held_spans.h */
	BT_NR_TAGS,
};

struct bt_section {
	__u32 size; /* of the data, which is then padded to 8 bytes */
	__u8 tag;
	__u8 state;
	__u8 arg; /* of BT_TAG_TEXT */
	__u64 data[];
};

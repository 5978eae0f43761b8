/* SPDX-License-Identifier: MIT */
/* Settings and maps. User space sets the sizes that are 1 here before it loads the object. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/tracer_abi.h"

#define READ_ONCE(x) (*(volatile typeof(x) *)&(x))
#define atomic_add(pointer, amount) ((void)__sync_fetch_and_add(pointer, amount))

/*
 * A store that other CPUs see after all earlier stores and before all later ones. Before Linux
 * 6.15, BPF orders memory only through atomics that return a value.
 */
#ifdef __TARGET_ARCH_x86
#define store_in_order(pointer, value)           \
	({                                       \
		barrier();                       \
		READ_ONCE(*(pointer)) = (value); \
		barrier();                       \
	})
#else
#define store_in_order(pointer, value) ((void)__atomic_exchange_n(pointer, value, __ATOMIC_SEQ_CST))
#endif

// clang-format off
#define SIXTEEN(each) \
	each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) \
	each(8) each(9) each(10) each(11) each(12) each(13) each(14) each(15)
// clang-format on

/*
 * Functions that are not static are verified once, not once for each path that leads to them. The
 * price: the verifier assumes nothing of their arguments, so each checks its pointers. They are
 * weak, or clang would not pass an argument that goes unused, and the verifier would miss it.
 */
#define VERIFIED_ONCE __noinline __weak

const volatile struct bt_config config;

struct bt_state state;

/* One more than the site of each system call's entry and exit; 0 if it has none. */
__u32 syscall_sites[2][BT_MAX_SYSCALLS];

/* A thread that belongs to the target. Ids are those of the tool's pid namespace. */
struct thread {
	__u32 slot;
	__u32 pid;
	__u32 tid;
	__u32 migrations;
	bool is_founder; /* the command, or there before the run */
	bool may_swap;	 /* its perf events with another thread's */
};

/*
 * By the address of the task_struct, which is the thread's own until after its last instruction.
 * A tid is not: it is reused, and changes hands when a thread other than the leader execs.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct thread);
} threads SEC(".maps");

/* The ids given with -p or -t. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, bool);
} seeds SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64); /* bt_offset_key() */
	__type(value, __u64);
} sites_by_offset SEC(".maps");

/*
 * User space reaches arrays through mmap. A map system call would keep the kernel from running
 * programs on tracepoints and samples that interrupt it.
 */
#define SHARED_ARRAY(name, size)                   \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, 1);            \
		__uint(key_size, sizeof(__u32));   \
		__uint(value_size, size);          \
	} name SEC(".maps")

SHARED_ARRAY(cpus, sizeof(struct bt_cpu));
SHARED_ARRAY(sites, sizeof(struct bt_site));
SHARED_ARRAY(sites_by_place, sizeof(__u64)); /* by bt_place_key() */
SHARED_ARRAY(fetches, sizeof(struct bt_fetch));
SHARED_ARRAY(filters, sizeof(struct bt_filter));
SHARED_ARRAY(slots, 1);
SHARED_ARRAY(free_slots, sizeof(__u64));  /* a circular queue that user space refills */
SHARED_ARRAY(dirty_slots, sizeof(__u64)); /* a byte for each slot */
SHARED_ARRAY(scratch, 1);
SHARED_ARRAY(wastebins, 1); /* for each CPU, somewhere to read a string only to see if that works */

/* By CPU, then by counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* 64 KiB is a whole number of pages everywhere. */
struct ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 * 1024);
} alerts SEC(".maps"), news SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct ring);
} rings SEC(".maps");

static __always_inline void *element(void *array, __u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}

/* Tells user space that there are slots to free, or counters to reopen. */
static __always_inline void alert(void)
{
	__u64 nothing = 0;

	bpf_ringbuf_output(&alerts, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

/*
 * Keeps the compiler from testing a copy of the value, which would teach the verifier nothing.
 * Linux 6.1 learns a bound only from a limit that it knows to be constant.
 */
static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+&r"(value) : "r"(limit));
	return value;
}

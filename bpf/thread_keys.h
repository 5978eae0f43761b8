/* SPDX-License-Identifier: MIT */
/*
 * What a thread has stored with pthread_setspecific(). That is found from the thread pointer and
 * through written pages alone, so it takes no symbol, and is there from a process's first moment.
 */
#pragma once

#include "bpf/maps.h"

/* glibc keeps its first 32 values between sequence numbers, and musl one in each word. */
#define KEY_WORDS 64

/*
 * From the thread pointer. In glibc, a pointer to those values follows them. On arm64 all that
 * lies below the thread pointer, in a structure whose size differs between releases.
 */
#ifdef __TARGET_ARCH_x86
#define GLIBC_KEYS_END_LEAST 0x510
#define GLIBC_KEYS_END_MOST 0x510
#define MUSL_KEYS_POINTER 128
#else
#define GLIBC_KEYS_END_LEAST (-0x500)
#define GLIBC_KEYS_END_MOST (-0x3c0)
#define MUSL_KEYS_POINTER (-88)
#endif

/* `other` is NULL for the running thread. Only a program that may sleep can name another. */
static __always_inline bool peek(struct task_struct *other, void *to, __u32 size, __u64 address)
{
	return !(other ? bpf_copy_from_user_task(to, size, (void *)address, other, 0)
		       : bpf_probe_read_user(to, size, (void *)address));
}

static __always_inline bool read_thread_keys(struct task_struct *other, __u64 thread_pointer,
					     __u64 words[KEY_WORDS])
{
	const __u32 size = KEY_WORDS * sizeof(*words);

#pragma nounroll
	for (long end = GLIBC_KEYS_END_MOST; end >= GLIBC_KEYS_END_LEAST; end -= 16)
		if (peek(other, words, sizeof(*words), thread_pointer + end) &&
		    words[0] == thread_pointer + end - size)
			return peek(other, words, size, words[0]);
	return peek(other, words, sizeof(*words), thread_pointer + MUSL_KEYS_POINTER) &&
	       words[0] >= BT_SMALLEST_PAGE && peek(other, words, size, words[0]);
}

/* Whether this is what pthread_self() gives. */
static __always_inline bool is_thread_id(__u64 id, __u64 thread_pointer)
{
	return thread_pointer - id < BT_SMALLEST_PAGE;
}

/* SPDX-License-Identifier: MIT */
/*
 * A goroutine changes threads, and its stack moves when it grows. So a record of Go code has, in
 * place of `entry_sp`, which goroutine it is and how deep in its stack. BPF compiles this file too.
 */
#pragma once

/* No stack pointer has these top two bits. Then come 35 of the goroutine, and 27 of the depth. */
#define GOROUTINE_TAG 1ULL
#define GOROUTINE_TAG_SHIFT 62
#define GOROUTINE_DEPTH_BITS 27
#define GOROUTINE_DEPTH_MASK ((1ULL << GOROUTINE_DEPTH_BITS) - 1)

/*
 * `g` is the address of the runtime's structure, which has over 256 bytes. A stack has at most 1
 * GB, in words. As with a stack pointer, a deeper call gets a lower number.
 */
static inline unsigned long long goroutine_call(unsigned long long g, unsigned long long depth)
{
	return GOROUTINE_TAG << GOROUTINE_TAG_SHIFT | (g >> 8 << (GOROUTINE_DEPTH_BITS + 2)) >> 2 |
	       (~depth >> 3 & GOROUTINE_DEPTH_MASK);
}

/* The same for all calls of one goroutine; 0 for a real stack pointer. */
static inline unsigned long long goroutine_of(unsigned long long entry_sp)
{
	return entry_sp >> GOROUTINE_TAG_SHIFT == GOROUTINE_TAG ? entry_sp & ~GOROUTINE_DEPTH_MASK
								: 0;
}

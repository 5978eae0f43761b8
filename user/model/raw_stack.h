/* SPDX-License-Identifier: MIT */
/* A stack as it was captured, before it is unwound and named. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/language.h"

#define MAX_USER_REGISTERS 34

/* The kernel's struct pt_regs, as 64-bit words, and the user stack from its stack pointer up. */
struct user_state {
	uint64_t registers[MAX_USER_REGISTERS];
	const void *stack;
	size_t stack_size;
	uint16_t machine; /* EM_X86_64 or EM_AARCH64; 0 for the one we run on */
};

#define FIRST_STACK_WORDS_SIZE 64 /* enough to find the caller of a leaf */

/* Frames that an interpreter keeps, in a form that is its own. */
struct raw_frames {
	enum language language; /* LANG_NATIVE if there are none */
	bool is_cut;		/* there was no room for the outermost */
	const void *bytes;
	size_t size;
};

/* What was captured at an event. Addresses are leaf first, with no context markers. */
struct raw_stack {
	const uint64_t *kernel;
	size_t kernel_depth;
	const uint64_t *user; /* by frame pointers */
	size_t user_depth;
	bool user_has_calls; /* past the first, they are those of calls and not return addresses */
	/*
	 * Or NULL. With no `user` addresses, it is unwound. Beside them it holds only the first few
	 * words of the stack, to find the caller of a function that has not set up its frame.
	 */
	const struct user_state *state;
	struct raw_frames interpreted; /* only beside a `state` that is unwound */
	/* BPF took `kernel` at a tracepoint: the frames that only lead to BPF are left out. */
	bool from_tracepoint;
	bool from_probe; /* so its leaf is shown even if that is an interpreter's own */
};

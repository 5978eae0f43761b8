/* SPDX-License-Identifier: MIT */
/*
 * Functions of a library that few runs need, and that would slow the start of every run if
 * linked.
 */
#pragma once

/* For a caller that can fail in good order: NULL if the library loads, and else the reason. */
const char *lazy_load(const char *library);

/* Like running out of memory, a library that is missing ends the program with a message. */
void *lazy_symbol(const char *library, const char *name) __attribute__((returns_nonnull));

/* Stands for the function, which it looks up at its first use. */
#define LAZY(library, function)                                     \
	({                                                          \
		static __typeof__(&(function)) found;               \
		found ?: (found = lazy_symbol(library, #function)); \
	})

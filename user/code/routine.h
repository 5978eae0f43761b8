/* SPDX-License-Identifier: MIT */
/* The decoded instructions of one function, or of one part of it. */
#pragma once

#include "code/decoder.h"
#include "model/probe.h"
#include "parse/elf/elf_file.h"

/* The largest functions of real programs have some 1 MiB. */
#define MAX_ROUTINE_SIZE (16 << 20)

/* A zeroed one is empty. */
struct routine {
	uint64_t start;
	uint64_t end;
	struct instruction *items;
	size_t count;
};

/* Replaces what it held. False if the code is too large or cannot be read, or if there is none. */
bool routine_decode(struct routine *routine, const struct elf_file *file, uint64_t start,
		    uint64_t end);
void routine_free(struct routine *routine);

/* The first instruction at an address or after it; `count` if there is none. */
size_t routine_index_from(const struct routine *routine, uint64_t address);
/* The instruction that starts at an address, or NULL. */
const struct instruction *routine_find(const struct routine *routine, uint64_t address);

/* Whether the next instruction may run after this one. */
static inline bool goes_on(const struct instruction *instruction)
{
	if (instruction->flow == FLOW_JUMP)
		return instruction->taken_if != ALWAYS_TAKEN;
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_PADDING ||
	       instruction->flow == FLOW_CALL;
}

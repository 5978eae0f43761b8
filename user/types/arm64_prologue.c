// SPDX-License-Identifier: MIT
#include "types/arm64_prologue.h"

#include "base/macros.h"

#define MAX_PROLOGUE 256
#define NR_ARGUMENTS 8

/* Where in an instruction a register's number is, as a set. */
enum {
	RD = 1 << 0, /* and Rt */
	RN = 1 << 5,
	RT2 = 1 << 10,
	RM = 1 << 16,
};

/* The first that matches counts. Any other instruction may write its Rd. */
static const struct form {
	uint32_t mask, bits;
	uint32_t reads, writes;
} forms[] = {
	{ 0x3ec00000, 0x38000000, RD, 0 },	 /* str, stur, strb and strh */
	{ 0x3e400000, 0x28000000, RD | RT2, 0 }, /* stp */
	{ 0x0e000000, 0x0c000000, 0, 0 },	 /* loads and stores of vector registers */
	{ 0x1e000000, 0x1e000000, 0, 0 },   /* fmov and its kin, which write no argument here */
	{ 0x1f800000, 0x12000000, RN, RD }, /* and, for a bool */
	{ 0x1f000000, 0x0a000000, RN | RM, RD }, /* the same of two registers, and mov */
	{ 0, 0, 0, RD },
};

static uint32_t registers_at(uint32_t instruction, uint32_t places)
{
	uint32_t registers = 0;

	for (; places; places &= places - 1)
		registers |= 1U << (instruction >> __builtin_ctz(places) & 31);
	return registers;
}

unsigned int arm64_saved_arguments(const struct elf_file *file, uint64_t start, uint64_t body)
{
	uint32_t code[MAX_PROLOGUE], saved = 0, written = 0;
	size_t size = body > start
			      ? elf_file_read_at(file, start, code, MIN(body - start, sizeof(code)))
			      : 0;

	for (size_t i = 0; i < size / sizeof(*code); i++) {
		const struct form *form = forms;

		while ((code[i] & form->mask) != form->bits)
			form++;
		saved |= registers_at(code[i], form->reads) & ~written;
		written |= registers_at(code[i], form->writes);
	}
	return __builtin_ctz(~saved | 1U << NR_ARGUMENTS);
}

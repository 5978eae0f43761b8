// SPDX-License-Identifier: MIT
#include "parse/elf/instruction.h"

#define X86_NOP "\x90"
#define X86_LONG_NOP "\x0f\x1f"
#define X86_NOP10 "\x66\x2e" X86_LONG_NOP "\x84\0\0\0\0\0"
#define X86_VEX2 0xc5
#define X86_VEX3 0xc4
#define X86_EVEX 0x62
/* The prefixes that it takes: operand and address size, fs, gs, repne (bnd) and rep. */
#define X86_PREFIXES "\x66\x67\x64\x65\xf2\xf3"
/* The prefixes lock, es, cs, ss and ds; hlt and int3. */
#define X86_REFUSED "\xf0\x26\x2e\x36\x3e\xf4\xcc"

#define ARM64_NOP "\x1f\x20\x03\xd5"
#define ARM64_IS_LOAD (1U << 22)
/* In instructions. The architecture promises progress for no more. */
#define MAX_EXCLUSIVE_SEQUENCE 32

#define MAX_CODE 16
#define CODE_IS(file, offset, code) code_is(file, offset, code, sizeof(code) - 1)

static bool code_is(const struct elf_file *file, uint64_t offset, const char *code, size_t size)
{
	uint8_t bytes[MAX_CODE];

	return elf_file_read(file, offset, bytes, size) == size && !memcmp(bytes, code, size);
}

bool is_nop(const struct elf_file *file, uint64_t offset)
{
	if (file->machine == EM_AARCH64)
		return offset % 4 == 0 && CODE_IS(file, offset, ARM64_NOP);
	return CODE_IS(file, offset, X86_NOP) || CODE_IS(file, offset, X86_LONG_NOP) ||
	       CODE_IS(file, offset, X86_NOP10);
}

/*
 * Kernels judge a vector instruction by its opcode alone, as if it were the ordinary instruction
 * with that number, so that vpbroadcastb is emulated as a jump. These moves and this arithmetic
 * share their numbers with nothing that gets special treatment.
 */
static bool is_harmless_vector_opcode(uint8_t opcode)
{
	return (opcode >= 0x10 && opcode <= 0x15) || (opcode >= 0x28 && opcode <= 0x2e) ||
	       (opcode >= 0x50 && opcode <= 0x5f);
}

static bool x86_can_be_probed(struct cursor code)
{
	uint8_t first = cursor_u8(&code);

	if (first == X86_VEX2 || first == X86_VEX3 || first == X86_EVEX) {
		cursor_take(&code, first == X86_VEX2 ? 1 : first == X86_VEX3 ? 2 : 3);
		return is_harmless_vector_opcode(cursor_u8(&code));
	}
	while (first && strchr(X86_PREFIXES, first))
		first = cursor_u8(&code);
	/* `xchg %rax, %r8` has the opcode of a nop, and is emulated as one. */
	if ((first & 0xf1) == 0x41 && cursor_u8(&code) == (uint8_t)*X86_NOP)
		return false;
	return !first || !strchr(X86_REFUSED, first);
}

static bool is_exclusive(uint32_t instruction)
{
	return (instruction & 0x3f800000) == 0x08000000;
}

static bool arm64_can_be_probed(struct cursor code)
{
	uint32_t instruction = cursor_u32(&code);
	bool raises_exception = (instruction & 0xff000000) == 0xd4000000;
	bool writes_system_register = (instruction & 0xfff00000) == 0xd5100000;
	bool writes_state = (instruction & 0xfff8f01f) == 0xd500401f;
	/* Older kernels take its address for one of their own, and newer ones refuse it. */
	bool loads_literal = (instruction & 0x3b000000) == 0x18000000;
	bool is_hinted_branch = (instruction & 0xff000010) == 0x54000010;

	return !is_exclusive(instruction) && !raises_exception && !writes_system_register &&
	       !writes_state && !loads_literal && !is_hinted_branch;
}

bool can_be_probed(const struct elf_file *file, uint64_t offset)
{
	uint8_t bytes[MAX_CODE];
	struct cursor code = cursor_over(bytes, elf_file_read(file, offset, bytes, sizeof(bytes)));

	return file->machine == EM_X86_64 ? x86_can_be_probed(code) : arm64_can_be_probed(code);
}

/* A trap between an exclusive load and its store fails the store, and so the loop never ends. */
static bool follows_exclusive_load(const struct elf_file *file, uint64_t offset)
{
	uint32_t before[MAX_EXCLUSIVE_SEQUENCE];
	size_t size = MIN(offset, sizeof(before));

	for (size_t i = elf_file_read(file, offset - size, before, size) / sizeof(*before); i--;)
		if (is_exclusive(before[i]))
			return before[i] & ARM64_IS_LOAD;
	return false;
}

bool can_be_probed_within(const struct elf_file *file, uint64_t offset)
{
	return can_be_probed(file, offset) &&
	       (file->machine == EM_X86_64 || !follows_exclusive_load(file, offset));
}

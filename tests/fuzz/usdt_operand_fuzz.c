// SPDX-License-Identifier: MIT
/* Whatever the text, each operand must be one that BPF can evaluate without further checks. */
#include <elf.h>
#include <string.h>

#include "base/mem.h"
#include "model/registers.h"
#include "parse/elf/usdt_operand.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool find_symbol(UNUSED void *data, const char *name, enum symbol_use use, uint64_t *value)
{
	*value = (uint64_t)name[0] << (8 * use);
	return name[0] != '.';
}

static void parse(const char *text, uint16_t machine, int last_register)
{
	struct operand_scope scope = { machine, 0x1000, find_symbol, NULL };
	struct operand operands[MAX_PROBE_ARGS];
	size_t count = usdt_operands_parse(text, &scope, operands);

	for (const struct operand *operand = operands; operand < operands + count; operand++) {
		if (operand->kind == OPERAND_UNAVAILABLE)
			continue;
		if (!operand->size || (operand->size > 8 && operand->kind != OPERAND_MEMORY) ||
		    operand->base < REGISTER_THREAD_POINTER || operand->base > last_register ||
		    operand->index < REGISTER_NONE || operand->index > last_register ||
		    operand->index_shift > 4)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text AUTO_FREE = xcalloc(size + 1, 1);

	memcpy(text, data, size);
	parse(text, EM_X86_64, PT_X86_SP);
	parse(text, EM_AARCH64, PT_ARM64_PC);
	return 0;
}

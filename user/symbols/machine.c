// SPDX-License-Identifier: MIT
#include "symbols/machine.h"

#include "symbols/user_state.h"

/* clang-format off */
enum {
	R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, ORIG_RAX,
	RIP, CS, FLAGS, RSP, SS, NOT_KEPT,
};

static const uint8_t x86_from_dwarf[] = {
	RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP,
};

static const uint8_t x86_from_perf[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, FLAGS, CS, SS,
	NOT_KEPT, NOT_KEPT, NOT_KEPT, NOT_KEPT, R8, R9, R10, R11, R12, R13, R14, R15,
};

static const uint8_t arm64_in_order[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, DWARF_ARM64_FP, DWARF_ARM64_LR, DWARF_ARM64_SP, DWARF_ARM64_PC,
};
/* clang-format on */

static const struct machine machines[] = {
	{
		.id = EM_X86_64,
		.fp = DWARF_X86_FP,
		.sp = DWARF_X86_SP,
		.pc = DWARF_X86_PC,
		.from_dwarf = x86_from_dwarf,
		.from_perf = x86_from_perf,
		.nr_perf_registers = ARRAY_SIZE(x86_from_perf),
		.code_address_mask = UINT64_MAX,
		.frame_record_ends_frame = true,
	},
	{
		.id = EM_AARCH64,
		.fp = DWARF_ARM64_FP,
		.sp = DWARF_ARM64_SP,
		.pc = DWARF_ARM64_PC,
		.from_dwarf = arm64_in_order,
		.from_perf = arm64_in_order,
		.nr_perf_registers = ARRAY_SIZE(arm64_in_order),
		.code_address_mask = (UINT64_C(1) << 48) - 1,
	},
};

const struct machine *machine_find(uint16_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].id == (id ? id : HOST_MACHINE))
			return &machines[i];
	return NULL;
}

bool user_state_from_perf(struct user_state *state, uint64_t mask, const void *values)
{
	const struct machine *machine = machine_find(state->machine);
	struct cursor in = cursor_over(values, __builtin_popcountll(mask) * sizeof(uint64_t));

	if (!machine)
		return false;
	memset(state->registers, 0, sizeof(state->registers));
	for (size_t i = 0; i < machine->nr_perf_registers; i++)
		if (mask >> i & 1)
			state->registers[machine->from_perf[i]] = cursor_u64(&in);
	return true;
}

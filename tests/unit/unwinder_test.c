// SPDX-License-Identifier: MIT
/* Walks made-up stacks of both machines, whichever we run on. */
#include "symbols/unwinder.h"

#include "check.h"

#define STACK 0x7000

static struct user_state make_state(uint16_t id, const uint64_t *stack, size_t size, uint64_t fp)
{
	struct user_state state = { .stack = stack, .stack_size = size, .machine = id };
	const struct machine *machine = machine_find(id);

	state.registers[machine->from_dwarf[machine->pc]] = 0x100;
	state.registers[machine->from_dwarf[machine->sp]] = STACK;
	state.registers[machine->from_dwarf[machine->fp]] = fp;
	return state;
}

static void test_frame_pointers_that_loop(uint16_t id)
{
	const uint64_t stack[] = { STACK + 16, 0x200, STACK, 0x300 };
	struct user_state state = make_state(id, stack, sizeof(stack), STACK);
	struct unwinder unwinder;

	CHECK(unwinder_start(&unwinder, &state) && !unwinder.after_call);
	CHECK(unwinder_step(&unwinder, NULL) && unwinder.pc == 0x200 && unwinder.after_call);
	CHECK(unwinder_step(&unwinder, NULL) && unwinder.pc == 0x300);
	CHECK(!unwinder_step(&unwinder, NULL));
}

static void test_x86_stubs_until_the_copy_ends(void)
{
	const uint64_t stack[] = { 0x200, 0x300 };
	struct user_state state = make_state(EM_X86_64, stack, sizeof(stack) - 1, 0);
	AUTO(cfi_free) struct cfi cfi = {};
	const struct cfi_rule *stub = cfi_for_stub(&cfi, EM_X86_64, 0);
	struct unwinder unwinder;

	CHECK(unwinder_start(&unwinder, &state) && !unwinder_frame_is_linked(&unwinder, stub));
	CHECK(unwinder_step(&unwinder, stub) && unwinder.pc == 0x200);
	CHECK(!unwinder_step(&unwinder, stub) && unwinder.ran_out);
}

static void test_arm64_link_register_and_signal(void)
{
	const size_t saved = (128 + 176 + 8) / 8;
	uint64_t stack[80] = {};
	struct user_state state = make_state(EM_AARCH64, stack, sizeof(stack), 0);
	AUTO(cfi_free) struct cfi cfi = {};
	const struct cfi_rule *stub = cfi_for_stub(&cfi, EM_AARCH64, 0);
	struct unwinder unwinder;

	state.registers[DWARF_ARM64_LR] = 0x002a000000000200; /* signed */
	stack[saved + DWARF_ARM64_LR] = 0x400;
	stack[saved + DWARF_ARM64_SP] = STACK + sizeof(stack);
	stack[saved + DWARF_ARM64_PC] = 0x300;
	CHECK(unwinder_start(&unwinder, &state));
	CHECK(unwinder_step(&unwinder, stub) && unwinder.pc == 0x200);
	CHECK(unwinder_step(&unwinder, cfi_for_arm64_sigreturn(&cfi)));
	CHECK(unwinder.pc == 0x300 && !unwinder.after_call);
	CHECK(unwinder_step(&unwinder, stub) && unwinder.pc == 0x400);
	/* The link register serves only once. */
	CHECK(!unwinder_step(&unwinder, stub));
}

static void test_registers_from_perf(void)
{
	const uint64_t bp_sp_ip_r15 = 7 << 6 | 1 << 23, values[] = { 1, 2, 3, 4 };
	struct user_state state = { .machine = EM_X86_64 };
	struct unwinder unwinder;

	CHECK(user_state_from_perf(&state, bp_sp_ip_r15, values));
	CHECK(unwinder_start(&unwinder, &state));
	CHECK(unwinder.registers.values[DWARF_X86_FP] == 1 && unwinder.stack_address == 2);
	CHECK(unwinder.pc == 3 && unwinder.registers.values[15] == 4);
	state.machine = EM_RISCV;
	CHECK(!user_state_from_perf(&state, 1, values));
}

int main(void)
{
	test_frame_pointers_that_loop(EM_X86_64);
	test_frame_pointers_that_loop(EM_AARCH64);
	test_x86_stubs_until_the_copy_ends();
	test_arm64_link_register_and_signal();
	test_registers_from_perf();
	return 0;
}

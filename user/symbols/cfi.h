/* SPDX-License-Identifier: MIT */
/*
 * How to get from a function's registers to its caller's. libdw works that out from the call frame
 * information, slowly; each result is kept as a short program that runs without libdw.
 */
#pragma once

#include "base/hashmap.h"
#include "symbols/debug_file.h"

/* Registers go by their DWARF numbers. arm64's program counter has none, and is given the last. */
#define NR_CFI_REGISTERS 33
enum {
	DWARF_X86_FP = 6,
	DWARF_X86_SP = 7,
	DWARF_X86_PC = 16,
	DWARF_ARM64_FP = 29,
	DWARF_ARM64_LR = 30,
	DWARF_ARM64_SP = 31,
	DWARF_ARM64_PC = 32,
};

/* Beside DWARF's own operations, these end an expression and say what its result is. */
enum {
	CFI_IS_CFA = 0x100,
	CFI_IS_VALUE,	/* of `reg` in the caller */
	CFI_IS_ADDRESS, /* at which that value was saved */
};

/* All constants are DW_OP_consts, and all reads of a register are DW_OP_bregx. */
struct cfi_op {
	uint32_t code;
	uint32_t reg;
	uint64_t number;
};

struct cfi_rule {
	uint16_t return_register;
	bool is_signal_frame; /* the caller was interrupted, and made no call */
	bool is_outermost;
	uint32_t nr_ops;
	struct cfi_op ops[]; /* the expression of the canonical frame address comes first */
};

/* The rules of one file. A zeroed one is empty. */
struct cfi {
	struct Dwarf_CFI_s *eh_frame;
	struct debug_info *debug_frame;
	bool has_sought_eh_frame;
	bool has_sought_debug_frame;
	struct strmap rules; /* each key is a rule: few are distinct */
};

void cfi_free(struct cfi *cfi);

/* The rule at a linked address, which lasts as long as `cfi`; or NULL. */
const struct cfi_rule *cfi_from_eh_frame(struct cfi *cfi, const struct elf_file *file,
					 uint64_t address);
const struct cfi_rule *cfi_from_debug_frame(struct cfi *cfi, const struct debug_search *search,
					    const struct elf_file *file, uint64_t address);

/* For code that comes without rules: a stub that has pushed so many words, */
const struct cfi_rule *cfi_for_stub(struct cfi *cfi, uint16_t machine, int words_pushed);
/* a Go function whose frame has this size, */
const struct cfi_rule *cfi_for_go(struct cfi *cfi, uint16_t machine, uint32_t frame_size);
/* and the place that an arm64 signal handler returns to. */
const struct cfi_rule *cfi_for_arm64_sigreturn(struct cfi *cfi);

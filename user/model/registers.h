/* SPDX-License-Identifier: MIT */
/* The words of the kernel's struct pt_regs, on each architecture. */
#pragma once

enum x86_register {
	PT_X86_R15,
	PT_X86_R14,
	PT_X86_R13,
	PT_X86_R12,
	PT_X86_BP,
	PT_X86_BX,
	PT_X86_R11,
	PT_X86_R10,
	PT_X86_R9,
	PT_X86_R8,
	PT_X86_AX,
	PT_X86_CX,
	PT_X86_DX,
	PT_X86_SI,
	PT_X86_DI,
	PT_X86_ORIG_AX,
	PT_X86_IP,
	PT_X86_CS,
	PT_X86_FLAGS,
	PT_X86_SP,
};

/* x0 to x30 are their own numbers. */
enum arm64_register {
	PT_ARM64_X0 = 0,
	PT_ARM64_FP = 29,
	PT_ARM64_LR,
	PT_ARM64_SP,
	PT_ARM64_PC,
};

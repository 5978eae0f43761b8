// SPDX-License-Identifier: MIT
// For the code that exits_test.c reads. It keeps its names when stripped, but for local ones.

.macro local_function name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro function name
	.globl \name
	.protected \name
	local_function \name
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

// Names the next instruction.
.macro at name
	.globl \name
	.protected \name
\name:
.endm

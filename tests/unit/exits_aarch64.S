// SPDX-License-Identifier: MIT
// Each line with an arrow says what exits_test.c is to find. Capitals mark the function's own sites.
#include "exits.inc"

	.arch armv8.3-a+pauth

.macro enter_frame
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
.endm

.macro leave_frame
	ldp x29, x30, [sp], #16
	.cfi_def_cfa_offset 0
.endm

// plain => RETURN plain_1 RETURN plain_2
function plain
	paciasp
	tbz x0, #3, 1f
	svc #0
	autiasp
at plain_1; ret
1: at plain_2; ret
end plain

// leaf => RETURN leaf
function leaf
	ret
end leaf

// tail => JUMP tail_1 arrival leaf return leaf
function tail
	enter_frame
	blr x1
	leave_frame
at tail_1; b leaf
end tail

// tail_if => JUMP tail_if if 0c0c0c0c JUMP tail_if_1 if 55aa55aa RETURN tail_if_2 arrival leaf return leaf
function tail_if
	b.hi leaf
at tail_if_1; b.lt leaf
at tail_if_2; ret
end tail_if

// by_register => it leaves by an instruction that cannot be probed
function by_register
	cbz x0, leaf
	ret
end by_register

// never => arrival never
function never
	enter_frame
	bl abort
end never

// split => RETURN split_1 RETURN split_2
function split
	enter_frame
	cbz x0, split.cold
	leave_frame
at split_1; ret
end split

// offsets => RETURN offsets_1 RETURN offsets_2
function offsets
	ldrb w0, [x1, w0, uxtw]
	adr x1, 1f
	add x0, x1, w0, sxtb #2
	br x0
1: at offsets_1; ret
at offsets_2; ret
end offsets

// to_offsets => it leaves by an instruction that cannot be probed
function to_offsets
	b offsets
end to_offsets

// sum_of_pointers => it jumps through a pointer
function sum_of_pointers
	add x0, x0, x1
	br x0
end sum_of_pointers

// computed_goto => RETURN computed_1
function computed_goto
	enter_frame
	br x0
	leave_frame
at computed_1; ret
end computed_goto

// The unwind rules of these leave out the epilogue, as those of clang 14 do.
// blind_tail => JUMP blind_1 arrival leaf return leaf
// blind_pointer => it jumps through a pointer
// blind_branch => it jumps through a pointer
function blind_tail
	enter_frame
	ldp x29, x30, [sp], #16
at blind_1; b leaf
end blind_tail
function blind_pointer
	enter_frame
	ldp x29, x30, [sp], #16
	br x0
end blind_pointer
function blind_branch
	enter_frame
	ldp x29, x30, [sp], #16
	cbnz x0, 1f
	ret
1:	br x0
end blind_branch

// outlined => it is not entered by a call
// to_outlined => it leaves in an unusual way
// to_outlined_half => it jumps to code that is not the start of a function
function outlined
	ldp x29, x30, [sp], #16
	ret
end outlined
function to_outlined
	enter_frame
	b outlined
end to_outlined
function to_outlined_half
	enter_frame
	sub sp, sp, #32
	add sp, sp, #32
	b outlined
end to_outlined_half

// by_plt => it jumps to another file
function by_plt
	b free
end by_plt

// authenticates => it leaves in an unusual way
function authenticates
	paciasp
	retaa
end authenticates

// other_register => it leaves in an unusual way
function other_register
	ret x15
end other_register

// with_data => some of its code may be data
function with_data
	nop
	ldr w0, 1f
	ret
1:	.word 0xd65f03c0
end with_data

// falls => it runs on into the code that follows
function falls
	mov x1, #0
end falls

// entered => it shares code with another function
// intruder => it jumps to code that is not the start of a function
function entered
	mov x0, x1
.Lentered: ret
end entered
function intruder
	b .Lentered
end intruder

// exclusive => RETURN exclusive_1
// to_exclusive => it leaves by an instruction that cannot be probed
function exclusive
	ldxr w1, [x0]
at exclusive_1; ret
end exclusive
function to_exclusive
	b exclusive
end to_exclusive

	.section .text.unlikely, "ax"
local_function split.cold
	.cfi_def_cfa_offset 16
	leave_frame
at split_2; ret
end split.cold

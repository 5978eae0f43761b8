// SPDX-License-Identifier: MIT
// Each line with an arrow says what exits_test.c is to find. Capitals mark the function's own sites.
#include "exits.inc"

.macro enter_frame
	push %rbx
	.cfi_def_cfa_offset 16
.endm

.macro leave_frame
	pop %rbx
	.cfi_def_cfa_offset 8
.endm

// plain => RETURN plain_1 RETURN plain_2 RETURN plain_3
function plain
	mov $0xc3c3c3c3, %eax
	vpternlogd $0xc3, %zmm1, %zmm2, %zmm3{%k1}
	kmovq %k1, %rax
	je 1f
	jb 2f
at plain_1; ret
1: at plain_2; rep ret
2: at plain_3; .byte 0xf2, 0xc3
end plain

// leaf => RETURN leaf
function leaf
	ret
end leaf

// tail => JUMP tail_1 arrival leaf return leaf
function tail
	enter_frame
	call plain
	leave_frame
at tail_1; jmp leaf
end tail

// tail_if => JUMP tail_if if f0f0f0f0 JUMP tail_if_1 if 0f00000f RETURN tail_if_2 arrival leaf return leaf
function tail_if
	je leaf
at tail_if_1; jg leaf
at tail_if_2; ret
end tail_if

// loops => RETURN loops_1
// to_loop => JUMP to_loop arrival loops jump loops_0 if 0f0f0f0f return loops_1
function loops
	dec %edi
at loops_0; jne loops
at loops_1; ret
end loops
function to_loop
	jmp loops
end to_loop

// ping => ARRIVAL ping jump ping if aaaaaaaa JUMP ping_1 arrival pong jump pong if ffff0000 return pong_1
function ping
	jb ping
at ping_1; jmp pong
end ping
function pong
	jo ping
at pong_1; ret
end pong

// never => arrival never
function never
	enter_frame
	call abort@PLT
end never

// split => RETURN split_1 RETURN split_2
function split
	enter_frame
	js split.cold
	jo .Lsplit_end
	leave_frame
at split_1; ret
.Lsplit_end:
end split

// frameless_split => RETURN frameless_1 RETURN frameless_2
function frameless_split
	js frameless_split.cold
.Lframeless_back:
at frameless_1; ret
end frameless_split

// offsets => RETURN offsets_1 RETURN offsets_2
function offsets
	lea .Loffsets(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	notrack jmp *%rax
.Lcase_1: at offsets_1; ret
.Lcase_2: at offsets_2; ret
end offsets

// restarts => RETURN restarts_1
// to_restarts => it leaves by an instruction that cannot be probed
function restarts
	lea .Lrestarts(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	jmp *%rax
.Llast_case: at restarts_1; ret
end restarts
function to_restarts
	jmp restarts
end to_restarts

// Nothing but its table leads to its cold part, so that might be another function's.
// cold_case => it jumps to code that is not the start of a function
function cold_case
	lea .Lcold_cases(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	jmp *%rax
.Lhot_case: ret
end cold_case

// switch_and_pointer => it jumps through a pointer
function switch_and_pointer
	lea .Lone_case(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	jmp *%rax
.Lonly_case: mov (%rsi), %rax
	jmp *%rax
end switch_and_pointer

// computed_goto => RETURN computed_1
function computed_goto
	enter_frame
	jmp *(%rdi)
	leave_frame
at computed_1; ret
end computed_goto

// Its unwind rules leave out the epilogue.
// blind_rules => it jumps through a pointer
function blind_rules
	enter_frame
	pop %rbx
	jmp *%rdi
end blind_rules

// landing_pad => RETURN landing_1 RETURN landing_2
function landing_pad
	.cfi_lsda 0x1b, .Lnear_handlers
	call leaf
at landing_1; ret
at landing_2; ret
end landing_pad

// distant_pad => nothing tells where its code ends
function distant_pad
	.cfi_lsda 0x1b, .Ldistant_handlers
	ret
end distant_pad

// by_pointer => it jumps through a pointer
// to_pointer => it jumps through a pointer
function by_pointer
	jmp *%rdi
end by_pointer
function to_pointer
	jmp by_pointer
end to_pointer

// by_plt => it jumps to another file
function by_plt
	jmp free@PLT
end by_plt

// retpoline => it leaves in an unusual way
function retpoline
	call 2f
1:	pause
	jmp 1b
2:	lea 8(%rsp), %rsp
	ret
end retpoline

// push_and_return => it leaves in an unusual way
function push_and_return
	push %rdi
	ret
end push_and_return

// pops_arguments => it leaves in an unusual way
function pops_arguments
	ret $8
end pops_arguments

// keeps_frame => it leaves in an unusual way
function keeps_frame
	enter_frame
	jmp leaf
end keeps_frame

// with_data => some of its code may be data
function with_data
	mov 1f(%rip), %al
	ret
1:	.byte 0xc3
end with_data

// undecodable => not all of its code can be decoded
function undecodable
	ret
	.byte 0x06
end undecodable

// skips_prefix => not all of its code can be decoded
function skips_prefix
	je 1f + 1
1:	lock incl (%rdi)
	ret
end skips_prefix

// falls => it runs on into the code that follows
function falls
	xor %esi, %esi
end falls

// entered => it shares code with another function
// intruder => it jumps to code that is not the start of a function
function entered
	mov %rdi, %rax
.Lentered: ret
end entered
function intruder
	jmp .Lentered
end intruder

// outer => it shares code with another function
// inner => it shares code with another function
function outer
	nop
	.type inner, %function
at inner; ret
end outer

// by_count => it leaves by an instruction that cannot be probed
function by_count
	jrcxz atomic
	ret
end by_count

// atomic => RETURN atomic_1
// to_atomic => it leaves by an instruction that cannot be probed
function atomic
	lock incl (%rdi)
at atomic_1; ret
end atomic
function to_atomic
	jmp atomic
end to_atomic

// hinted => it leaves by an instruction that cannot be probed
function hinted
	.byte 0x3e
	je leaf
	ret
end hinted

// unbounded => nothing tells where its code ends
	.type unbounded, %function
at unbounded; ret

	.section .text.unlikely, "ax"
local_function split.cold
	.cfi_def_cfa_offset 16
	leave_frame
at split_2; ret
end split.cold

local_function frameless_split.cold
	jo .Lframeless_back
at frameless_2; ret
end frameless_split.cold

local_function cold_case.cold
	ret
end cold_case.cold

	.section .rodata
.Loffsets: .long .Lcase_1 - .Loffsets, .Lcase_2 - .Loffsets, 0
.Lrestarts: .long restarts - .Lrestarts, .Llast_case - .Lrestarts, 0
.Lone_case: .long .Lonly_case - .Lone_case, 0
.Lcold_cases: .long .Lhot_case - .Lcold_cases, cold_case.cold - .Lcold_cases, 0
.Lnear_handlers: .byte 0xff
.Ldistant_handlers: .byte 0x1b

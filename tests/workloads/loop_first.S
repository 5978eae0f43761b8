/* SPDX-License-Identifier: MIT */
/*
 * Line 3 of a made-up source is a loop with nothing before it. Of four calls, one jumps into it, two
 * fall into it and one goes round it. spin() starts with a loop, and is called four times too. There
 * is also an atomic sequence, and data among the code.
 */
	.text
	.globl main
	.type main, %function
	.type pass, %function
	.type spin, %function

#define LINE(n) .loc 1 n
	.file 1 "loop_first.c"

#ifdef __x86_64__
pass:	LINE(1)
	mov $5, %eax
	cmp $1, %edi
	jb 1f
	LINE(2)
	cmp $3, %edi
	je 2f
1:	LINE(3)
	dec %eax
	jnz 1b
2:	LINE(4)
	ret
	.size pass, . - pass

spin:	LINE(5)
	dec %edi
	jg spin
	ret
	.size spin, . - spin

main:	LINE(6)
	.irp n, 0, 1, 2, 3
	mov $\n, %edi
	call pass
	inc %edi
	call spin
	.endr
is_atomic:
	lock orl $0, -8(%rsp)
	mov among_code(%rip), %eax
	xor %eax, %eax
	ret
#else
pass:	LINE(1)
	mov w1, 5
	cmp w0, 1
	b.lo 1f
	LINE(2)
	cmp w0, 3
	b.eq 2f
1:	LINE(3)
	subs w1, w1, 1
	b.ne 1b
2:	LINE(4)
	ret
	.size pass, . - pass

spin:	LINE(5)
	sub w0, w0, 1
	cbnz w0, spin
	ret
	.size spin, . - spin

main:	LINE(6)
	str x30, [sp, -16]!
	.irp n, 0, 1, 2, 3
	mov w0, \n
	bl pass
	add w0, w0, 1
	bl spin
	.endr
1:	ldxr x0, [sp]
is_atomic:
	mov x2, x0
	stxr w1, x2, [sp]
	cbnz w1, 1b
	ldr w0, among_code
	mov w0, 0
	ldr x30, [sp], 16
	ret
#endif
among_code:
	.long 0x90909090
	.size main, . - main

	.section .note.GNU-stack, "", %progbits

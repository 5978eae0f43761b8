// SPDX-License-Identifier: MIT
#include "parse/elf/usdt_operand.h"

#include <elf.h>

#include "base/buf.h"
#include "check.h"

#define SITE 0x1000

static bool find_symbol(UNUSED void *data, const char *name, enum symbol_use use, uint64_t *value)
{
	if (!strcmp(name, "tls")) {
		*value = use == SYMBOL_THREAD_OFFSET ? -16 : 8;
		return use == SYMBOL_THREAD_OFFSET || use == SYMBOL_MODULE_OFFSET;
	}
	*value = 0x5040;
	return use != SYMBOL_THREAD_OFFSET && use != SYMBOL_MODULE_OFFSET &&
	       (!strcmp(name, "sym") || !strcmp(name, "count.0") || !strcmp(name, "d0"));
}

/* "s4:[r14+r13<<2+8]" is signed, 4 bytes, in memory; registers go by their pt_regs numbers. */
static void describe(const struct operand *operand, struct buf *out)
{
	static const char *const widths[] = { "", ".u32", ".s32" };

	if (operand->kind == OPERAND_UNAVAILABLE) {
		buf_char(out, '?');
		return;
	}
	buf_printf(out, "%s%u:",
		   operand->is_float	? "f"
		   : operand->is_signed ? "s"
					: "u",
		   operand->size);
	buf_str(out, operand->kind == OPERAND_MEMORY ? "[" : "");
	if (operand->base == REGISTER_THREAD_POINTER)
		buf_str(out, "tp");
	else if (operand->base != REGISTER_NONE)
		buf_printf(out, "r%d%s", operand->base, operand->base_shift == 8 ? ">>8" : "");
	if (operand->index != REGISTER_NONE)
		buf_printf(out, "+r%d%s<<%d", operand->index, widths[operand->index_width],
			   operand->index_shift);
	if (operand->offset || operand->kind == OPERAND_CONSTANT)
		buf_printf(out, "%+lld", (long long)operand->offset);
	buf_str(out, operand->kind == OPERAND_MEMORY ? "]" : "");
}

struct example {
	const char *text;
	const char *expected;
};

static const struct example x86_examples[] = {
	{ "", "" },
	{ "-4@$-1 8@$0x10 8@$18446744073709551615", "s4:-1 u8:+16 u8:-1" },
	{ "8@$18446744073709551616", "?" },
	{ "8@%rax 4@%ebx 2@%cx 1@%dl 1@%sil", "u8:r10 u4:r5 u2:r11 u1:r12 u1:r13" },
	{ "8@%rdi 8@%rbp 8@%rsp 8@%r8 4@%r9d", "u8:r14 u8:r4 u8:r19 u8:r9 u4:r8" },
	{ "2@%r10w 1@%r11b 8@%r12 8@%r13 8@%r14 8@%r15", "u2:r7 u1:r6 u8:r3 u8:r2 u8:r1 u8:r0" },
	{ "-1@%ah 1@%bh 2@%ah", "s1:r10>>8 u1:r5>>8 ?" },
	{ "4@%ax", "u4:r10" },
	{ "8@(%rax) -4@-20(%rbp) 8@0x10(%rsp)", "u8:[r10] s4:[r4-20] u8:[r19+16]" },
	{ "1@(%rax,%rsi) 4@8(%rax,%rsi,4)", "u1:[r10+r13<<0] u4:[r10+r13<<2+8]" },
	{ "8@-8(,%rsi,8) 8@(%rax,%rsi,3) 8@(%eax)", "u8:[+r13<<3-8] ? ?" },
	{ "4@sym(%rip) 4@4+sym(%rip) 4@sym-4(%rip)",
	  "u4:[r16+16448] u4:[r16+16452] u4:[r16+16444]" },
	{ "4@count.0(%rip) 4@-8+sym(%rip)", "u4:[r16+16448] u4:[r16+16440]" },
	{ "4@sym 4@sym+8(,%rsi,4) 1@sym(%rax)", "u4:[+20544] u4:[+r13<<2+20552] u1:[r10+20544]" },
	{ "8@$sym+1 8@sym@GOTPCREL(%rip)", "u8:r16+16449 u8:r16+16448" },
	{ "4@8(%rip) 4@sym+sym(%rip) 4@-sym(%rip) 8@$.LC0 4@other(%rip)", "? ? ? ? ?" },
	{ "4@%fs:tls@tpoff 4@%fs:4+tls@tpoff 4@%fs:tls@TPOFF+4",
	  "u4:[tp-16] u4:[tp-12] u4:[tp-12]" },
	{ "8@%fs:0 4@%fs:(%rax) 4@%fs:tls@tpoff(,%rdi,4)",
	  "u8:[tp] u4:[tp+r10<<0] u4:[tp+r14<<2-16]" },
	{ "4@tls@dtpoff(%rax) 4@tls@tpoff(%rax)", "u4:[r10+8] u4:[r10-16]" },
	{ "4@%fs:(%rax,%rbx) 4@%gs:8 4@tls(%rip) 8@tls@gottpoff(%rip)", "? ? ? ?" },
	{ "8f@%rax 4f@-4(%rsp) 4f@$0x3fc00000", "f8:r10 f4:[r19-4] f4:+1069547520" },
	{ "8f@%xmm0 8f@.LC1(%rip) 2f@%ax 8@%rdi", "? ? ? u8:r14" },
	{ "16f@(%rsp) 24@(%rax) 3@%eax -16@%rax 16@$1", "u16:[r19] u24:[r10] u3:r10 ? ?" },
	{ "0@%rax 99999999999@(%rax) 8@ 8@%rax) 8@(%rax", "? ? ? ? ?" },
	{ "8@QWORD PTR [rbp-8] 8@%rdi", "? u8:r14" },
	{ "%rax  -8(%rbp) $3 ", "u8:r10 u8:[r4-8] u8:+3" },
	{ "1@$1 1@$2 1@$3 1@$4 1@$5 1@$6 1@$7 1@$8 1@$9 1@$10 1@$11 1@$12 1@$13",
	  "u1:+1 u1:+2 u1:+3 u1:+4 u1:+5 u1:+6 u1:+7 u1:+8 u1:+9 u1:+10 u1:+11 u1:+12" },
};

static const struct example arm64_examples[] = {
	{ "8@x0 4@w3 -4@x30 8@sp 8@x31", "u8:r0 u4:r3 s4:r30 u8:r31 ?" },
	{ "8@xzr 4@wzr -4@-5 4@#7", "u8:+0 u4:+0 s4:-5 u4:+7" },
	{ "8@[x22] -4@[sp, 12] 8@[x29, #-8]", "u8:[r22] s4:[r31+12] u8:[r29-8]" },
	{ "8@[x0, x1] 4@[x0, x1, lsl 2] 8@[x0,x1,lsl #3]",
	  "u8:[r0+r1<<0] u4:[r0+r1<<2] u8:[r0+r1<<3]" },
	{ "4@[x0, w1, sxtw 2] 1@[x0, w1, uxtw]", "u4:[r0+r1.s32<<2] u1:[r0+r1.u32<<0]" },
	{ "-4@[x0, #:lo12:sym] 4@[x1, :lo12:sym+4]", "s4:[r0+64] u4:[r1+68]" },
	{ "4@[x0, #:lo12:.LANCHOR0] 8@[x0, #:got_lo12:sym] 4@[x0, sym] 8@x1", "? ? ? u8:r1" },
	{ "8@sym+8", "u8:r32+16456" },
	{ "8f@v0 8f@d0 8f@x2 8f@1.5e+0 16@[x1]", "? ? f8:r2 ? u16:[r1]" },
	{ "8@[x0, 8]! 8@[x0], 8 8@[w0] 8@[x0, w1] 8@[x0, x1, lsl 9] 8@[x0", "? ? ? ? ? ?" },
	{ "[sp, 8] x1", "u8:[r31+8] u8:r1" },
};

static void check_examples(uint16_t machine, const struct example *examples, size_t count)
{
	struct operand_scope scope = { machine, SITE, find_symbol, NULL };

	for (size_t i = 0; i < count; i++) {
		struct operand operands[MAX_PROBE_ARGS];
		size_t nr_operands = usdt_operands_parse(examples[i].text, &scope, operands);
		struct buf text AUTO(buf_free) = { 0 };

		for (size_t j = 0; j < nr_operands; j++) {
			buf_str(&text, j ? " " : "");
			describe(&operands[j], &text);
		}
		CHECK_STR(buf_string(&text), examples[i].expected);
	}
}

int main(void)
{
	check_examples(EM_X86_64, x86_examples, ARRAY_SIZE(x86_examples));
	check_examples(EM_AARCH64, arm64_examples, ARRAY_SIZE(arm64_examples));
	return 0;
}

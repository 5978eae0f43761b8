/* SPDX-License-Identifier: MIT */
/* arm64. Registers are indexes into struct pt_regs, seen as an array of 64-bit words. */
#pragma once

#define SAMPLE_REGISTERS 34
#define REGISTER_GOROUTINE 28
#define REGISTER_FP 29
#define REGISTER_LINK 30
#define REGISTER_SP 31
#define REGISTER_IP 32
#define REGISTER_FLAGS 33
#define REGISTER_FIRST_SYSCALL_ARG 34
#define REGISTER_SYSCALL_NR 35

/* How far the instruction pointer is past a breakpoint that raised SIGTRAP. */
#define BREAKPOINT_ADVANCE 0

/* That a return takes off the stack. */
#define RETURN_ADDRESS_SIZE 0
#define read_return_address(to, registers) (*(to) = (registers)[REGISTER_LINK])
#define read_kernel_return_address read_return_address

/* NZCV. */
static inline __u32 condition_flags(const __u64 *registers)
{
	return registers[REGISTER_FLAGS] >> 28 & 15;
}

#define TIF_32BIT 22

struct thread_info {
	unsigned long flags;
	struct {
		__u32 count;
	} preempt;
	__u32 cpu;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

#define task_in_32bit_syscall(task) ((task)->thread_info.flags & 1UL << TIF_32BIT)
#define task_thread_pointer(task) ((task)->thread.uw.tp_value)
#define preempt_count_of(task, offset) ((task)->thread_info.preempt.count)

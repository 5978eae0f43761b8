/* SPDX-License-Identifier: MIT */
/* x86-64. Registers are indexes into struct pt_regs, seen as an array of 64-bit words. */
#pragma once

#define SAMPLE_REGISTERS 21
#define REGISTER_GOROUTINE 1
#define REGISTER_FP 4
#define REGISTER_FIRST_SYSCALL_ARG 14
#define REGISTER_SYSCALL_NR 15
#define REGISTER_IP 16
#define REGISTER_FLAGS 18
#define REGISTER_SP 19

/* How far the instruction pointer is past a breakpoint that raised SIGTRAP. */
#define BREAKPOINT_ADVANCE 1

/* That a return takes off the stack. */
#define RETURN_ADDRESS_SIZE 8
#define read_return_address(to, registers) \
	bpf_probe_read_user(to, sizeof(__u64), (void *)(registers)[REGISTER_SP])
#define read_kernel_return_address(to, registers) \
	bpf_probe_read_kernel(to, sizeof(__u64), (void *)(registers)[REGISTER_SP])

/* CF, PF, ZF, SF and OF, side by side. */
static inline __u32 condition_flags(const __u64 *registers)
{
	__u32 flags = registers[REGISTER_FLAGS];

	return (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);
}

#define TS_COMPAT 0x2

struct thread_info {
	__u32 status;
	__u32 cpu;
};

struct thread_struct {
	unsigned long fsbase;
};

#define task_in_32bit_syscall(task) ((task)->thread_info.status & TS_COMPAT)
#define task_thread_pointer(task) ((task)->thread.fsbase)

/* It is a per-CPU variable, at `offset` from the CPU's run queue. */
#define preempt_count_of(task, offset)                                           \
	({                                                                       \
		__u32 bits = 0;                                                  \
		bpf_probe_read_kernel(&bits, sizeof(bits),                       \
				      (void *)(task)->se.cfs_rq->rq + (offset)); \
		bits;                                                            \
	})

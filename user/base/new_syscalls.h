/* SPDX-License-Identifier: MIT */
/* System calls that glibc 2.34, the oldest that we build with, has no functions for. */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

static inline int sys_pidfd_open(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

static inline int sys_pidfd_send_signal(int pidfd, int signal)
{
	return syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
}

static inline int sys_fsopen(const char *type, unsigned int flags)
{
	return syscall(SYS_fsopen, type, flags);
}

static inline int sys_fsconfig(int context, unsigned int command)
{
	return syscall(SYS_fsconfig, context, command, NULL, NULL, 0);
}

static inline int sys_fsmount(int context, unsigned int flags, unsigned int attributes)
{
	return syscall(SYS_fsmount, context, flags, attributes);
}

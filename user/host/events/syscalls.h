/* SPDX-License-Identifier: MIT */
#pragma once

/* The number of the call that syscalls:sys_enter_NAME traces, or UNKNOWN_SYSCALL. */
int syscall_number(const char *name);

/* As the headers call it, or NULL. */
const char *syscall_name(unsigned int number);

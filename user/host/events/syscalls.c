// SPDX-License-Identifier: MIT
#include "host/events/syscalls.h"

#include <asm/unistd.h>
#include <string.h>

#include "model/event.h"

#define MAX_SYSCALLS 1024
#define SYSCALL(name) { #name, __NR_##name },

static const struct {
	const char *name;
	int number;
} syscalls[] = {
#include <syscall_names.h>

	/* A tracepoint is named after the kernel's function, and some of those differ. */
	{ "newfstat", __NR_fstat },
	{ "newuname", __NR_uname },
	{ "sendfile64", __NR_sendfile },
	{ "umount", __NR_umount2 },
#ifdef __x86_64__
	{ "newstat", __NR_stat },
	{ "newlstat", __NR_lstat },
	{ "uretprobe", 335 },
	{ "uprobe", 336 },
#else
	{ "fadvise64_64", __NR_fadvise64 },
	{ "arm64_personality", __NR_personality },
#endif

	/* Newer than the oldest headers that we build with, and the same on all architectures. */
	{ "cachestat", 451 },
	{ "fchmodat2", 452 },
	{ "map_shadow_stack", 453 },
	{ "futex_wake", 454 },
	{ "futex_wait", 455 },
	{ "futex_requeue", 456 },
	{ "statmount", 457 },
	{ "listmount", 458 },
	{ "lsm_get_self_attr", 459 },
	{ "lsm_set_self_attr", 460 },
	{ "lsm_list_modules", 461 },
	{ "mseal", 462 },
	{ "setxattrat", 463 },
	{ "getxattrat", 464 },
	{ "listxattrat", 465 },
	{ "removexattrat", 466 },
	{ "open_tree_attr", 467 },
	{ "file_getattr", 468 },
	{ "file_setattr", 469 },
	{ "listns", 470 },
};

int syscall_number(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		if (!strcmp(name, syscalls[i].name))
			return syscalls[i].number;
	return UNKNOWN_SYSCALL;
}

const char *syscall_name(unsigned int number)
{
	static const char *names[MAX_SYSCALLS];

	/* Backwards, so that the first name of each stays. */
	for (size_t i = names[__NR_read] ? 0 : ARRAY_SIZE(syscalls); i--;)
		if (syscalls[i].number < MAX_SYSCALLS)
			names[syscalls[i].number] = syscalls[i].name;
	return number < MAX_SYSCALLS ? names[number] : NULL;
}

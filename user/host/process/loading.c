// SPDX-License-Identifier: MIT
#include "host/process/loading.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "host/process/proc_maps.h"
#include "parse/elf/elf_file.h"
#include "parse/elf/elf_loading.h"

#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define SYSCALL_STOP (SIGTRAP | 0x80)

bool loading_follow(pid_t pid)
{
	return !ptrace(PTRACE_SEIZE, pid, 0, (long)(PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD));
}

void loading_release(pid_t pid)
{
	ptrace(PTRACE_DETACH, pid, 0, 0);
}

/* Passes signals on. False if it has exited instead, or job control has stopped it. */
static bool await_stop(pid_t pid, int wanted, enum __ptrace_request resume)
{
	siginfo_t info;

	while (!waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT) &&
	       info.si_code == CLD_TRAPPED) {
		if (info.si_status == wanted)
			return true;
		if (info.si_status >= NSIG || ptrace(resume, pid, 0, (long)info.si_status))
			break;
	}
	return false;
}

static uint64_t entry_address(pid_t pid)
{
	Elf64_auxv_t item;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
	int fd AUTO_CLOSE = open(path, O_RDONLY | O_CLOEXEC);

	while (read(fd, &item, sizeof(item)) == sizeof(item))
		if (item.a_type == AT_ENTRY)
			return item.a_un.a_val;
	return 0;
}

/* The first page that the loader will make read-only in the program, or 0. */
static uint64_t relro_page(pid_t pid)
{
	uint64_t entry = entry_address(pid), page = getpagesize(), address = 0;
	struct error ignored;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	int fd AUTO_CLOSE = open_regular(path);
	struct elf_file *file = elf_file_open(fd, &ignored);
	const Elf64_Phdr *relro = file ? elf_file_protected_segment(file) : NULL;

	if (entry && relro && relro->p_vaddr % page + relro->p_memsz >= page)
		address = (entry - file->entry + relro->p_vaddr) / page * page;
	elf_file_close(file);
	return address;
}

static bool step_to_syscall_stop(pid_t pid)
{
	return !ptrace(PTRACE_SYSCALL, pid, 0, 0) && await_stop(pid, SYSCALL_STOP, PTRACE_SYSCALL);
}

static bool is_about_to_protect(pid_t pid, uint64_t page)
{
	struct __ptrace_syscall_info call = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call);
	return call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mprotect &&
	       call.entry.args[0] == page;
}

/* The program is relocated after its libraries, and making its RELRO read-only is the last step. */
void loading_wait(pid_t pid)
{
	uint64_t page = await_stop(pid, EXEC_STOP, PTRACE_CONT) ? relro_page(pid) : 0;

	while (page && step_to_syscall_stop(pid)) {
		if (is_about_to_protect(pid, page)) {
			step_to_syscall_stop(pid);
			return;
		}
	}
}

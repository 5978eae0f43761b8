// SPDX-License-Identifier: MIT
/*
 * empty_hooks COMMAND...: runs a command with BPF programs that do nothing where btstat follows
 * context switches. This is the floor for what a switch can cost.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"

static int hook(const char *tracepoint)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL", return_zero,
				    ARRAY_SIZE(return_zero), NULL);

	return program < 0 ? program : bpf_raw_tracepoint_open(tracepoint, program);
}

int main(int argc, char **argv)
{
	int status;
	pid_t pid;

	if (hook("sched_switch") < 0 || (hook("sched_exit_tp") < 0 && errno != ENOENT))
		err(1, "cannot attach to the scheduler");
	if (argc < 2 || posix_spawnp(&pid, argv[1], NULL, NULL, argv + 1, environ) ||
	    waitpid(pid, &status, 0) < 0)
		errx(1, "usage: empty_hooks COMMAND...");
	return status != 0;
}

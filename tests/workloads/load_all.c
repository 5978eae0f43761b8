// SPDX-License-Identifier: MIT
/*
 * Preloaded into a tool, has it load all of its BPF programs, whether or not the run needs them. It
 * prints their number, and ends the tool.
 */
#include <bpf/libbpf.h>
#include <stdio.h>
#include <unistd.h>

int bpf_object__load_skeleton(struct bpf_object_skeleton *skeleton)
{
	struct bpf_program *program;

	bpf_object__for_each_program (program, *skeleton->obj)
		bpf_program__set_autoload(program, true);
	if (bpf_object__load(*skeleton->obj))
		_exit(1);
	dprintf(STDOUT_FILENO, "%d\n", skeleton->prog_cnt);
	_exit(0);
}

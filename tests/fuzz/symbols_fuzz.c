// SPDX-License-Identifier: MIT
/* Takes the input for a mapped file, a perf-PID.map, kallsyms and a stack, all at once. */
#include <elf.h>

#include "base/mem.h"
#include "elf_input.h"
#include "symbols/machine.h"
#include "symbols/symbolizer.h"

#define PID 1
#define START 0x10000

struct input {
	struct file_opener opener;
	int fd;
};

static int open_path(struct file_opener *opener, UNUSED uint32_t pid, UNUSED const char *path)
{
	return dup(container_of(opener, struct input, opener)->fd);
}

static int open_mapped(struct file_opener *opener, const struct mapping *mapping)
{
	return open_path(opener, mapping->pid, mapping->path);
}

static int open_jit_map(struct file_opener *opener, struct perf_map_home *home)
{
	return open_path(opener, home->pid, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { { open_mapped, open_path, open_jit_map },
			       input_as_file(data, size) };
	struct symbolizer *symbolizer = symbolizer_new(
		&(struct naming){ .srcline = true, .inlines = true, .max_stack = 16 },
		&input.opener);
	const struct machine *machine = machine_find(size % 2 ? EM_AARCH64 : EM_X86_64);
	struct user_state state = { .stack = data, .stack_size = size, .machine = machine->id };
	const struct frame *frames;

	symbolizer_map(symbolizer, &(struct mapping){ PID, START, START + size, 0, "/input" });
	symbolizer_name(symbolizer, PID, &(struct frame){ .ip = 0xffffffff81000010 });
	for (uint64_t ip = START; ip < START + MIN(size, 4096); ip += 12) {
		struct raw_stack stack = { .user = &ip,
					   .user_depth = ip % 8 != 0,
					   .state = &state };

		state.registers[machine->from_dwarf[machine->pc]] = ip;
		symbolizer_stack(symbolizer, PID, &stack, &frames);
	}
	symbolizer_free(symbolizer);
	close_fd(&input.fd);
	return 0;
}

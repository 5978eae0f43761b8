// SPDX-License-Identifier: MIT
/*
 * Takes the input for a binary, and for every file that the binary asks for: its .dwo files, their
 * package, and what dwz has made. So a seed has the sections of them all.
 */
#include "base/mem.h"
#include "elf_input.h"
#include "symbols/source_info.h"

#define MAX_LOOK_UPS 256

static int input;

static int open_path(UNUSED struct file_opener *opener, UNUSED uint32_t pid, const char *path)
{
	return strstr(path, ".dw") ? dup(input) : -1;
}

static void look_up_code(const struct debug_search *search, const struct elf_file *binary)
{
	struct source_info *info = source_info_open(search, binary);
	struct source_place places[MAX_INLINE_DEPTH + 1];

	for (uint64_t i = 0; info && i < MAX_LOOK_UPS; i++) {
		size_t count = source_info_find(info, binary->entry + i, places);

		for (size_t j = 0; j + 1 < count; j++)
			free(xstrdup(places[j].function));
	}
	source_info_close(info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf problem = {};
	struct file_opener opener = { .open_path = open_path };
	const struct debug_search search = { &opener, NULL, OWN_ROOT, "/input", &problem };
	AUTO(held_elf_close) struct held_elf binary = {};
	struct held_elf symbols;

	input = input_as_file(data, size);
	binary = held_elf_adopt(input);
	if (!binary.file)
		return 0;
	symbols = debug_symbols_find(&search, binary.file);
	held_elf_close(&symbols);
	look_up_code(&search, binary.file);
	return 0;
}

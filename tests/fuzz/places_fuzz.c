// SPDX-License-Identifier: MIT
/* Places probes in an ELF file: by the names of its functions, at offsets and on lines. */
#include "base/mem.h"
#include "elf_input.h"
#include "host/probes/inner_places.h"
#include "host/probes/named_places.h"

static int open_no_file(UNUSED struct file_opener *opener, UNUSED uint32_t pid,
			UNUSED const char *path)
{
	return -1;
}

static void try_place(struct target_files *files, struct binary *binary, enum probe_kind kind,
		      const char *typed)
{
	struct placer placer AUTO(placer_free) = { { files, binary }, "input", kind };
	struct error err;

	(is_inner_place(typed) ? place_inner : place_by_name)(&placer, typed, &err);
	for (size_t i = 0; i < placer.by_name.count; i++) {
		const struct placement *placement = placer.by_name.entries[i]->value;

		for (size_t j = 0; j < placement->sites.count; j++)
			if (!placement->sites.items[j].nr_args)
				abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The first inputs have these. */
	static const char *const places[] = { "f",     "n::g",	 "n::*",       "f+4",
					      "a.c:3", "main.f", "main.small", "a.go:5" };
	struct target_files files AUTO(
		target_files_free) = { &(struct target){ .kernel_returns = true } };
	struct file_opener opener = { .open_path = open_no_file };
	int fd = input_as_file(data, size);
	struct binary *binary;
	struct error err;

	binary = binary_new(fd, "/input", OWN_ROOT, NULL, &err);
	if (!binary)
		return 0;
	binary->search.opener = &opener;
	for (size_t i = 0; i < ARRAY_SIZE(places) && !binary_load_symbols(binary, &err); i++) {
		try_place(&files, binary, PROBE_FUNCTION, places[i]);
		try_place(&files, binary, PROBE_RETURN, places[i]);
	}
	binary_free(binary);
	return 0;
}

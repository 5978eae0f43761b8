// SPDX-License-Identifier: MIT
/* Reads all that a Go program's table says of its functions. */
#include "elf_input.h"
#include "parse/elf/go_table.h"

static void check_function(const struct go_table *table, const struct go_function *function)
{
	struct go_run run = go_runs(table, function, GO_INLINED_CALL);
	struct go_place places[8];

	for (int i = 0; i < 16 && go_run_next(&run); i++) {
		size_t count = go_table_places(table, run.start, places, ARRAY_SIZE(places));

		if (run.start < function->start || run.end > function->end || !count ||
		    strcmp(places[count - 1].function, function->name) != 0)
			abort();
	}
}

static void check_file(struct elf_file *file)
{
	struct go_function function;
	struct error err;

	elf_file_load_symbols(file, &err);
	for (size_t position = 0; file->go && go_table_next(file->go, &position, &function);)
		check_function(file->go, &function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return check_as_elf(data, size, check_file);
}

// SPDX-License-Identifier: MIT
/* Reads all that a Go program's table says of its functions. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "parse/elf/go_table.h"

const char *__lsan_default_suppressions(void);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* It leaks a little on some damaged files. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so\n";
}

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd AUTO_CLOSE = memfd_create("input", 0);
	struct go_function function;
	struct elf_file *file;
	struct error err;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	file = elf_file_open(fd, &err);
	if (!file)
		return 0;
	elf_file_load_symbols(file, &err);
	for (size_t position = 0; file->go && go_table_next(file->go, &position, &function);)
		check_function(file->go, &function);
	elf_file_close(file);
	return 0;
}

// SPDX-License-Identifier: MIT
/* Reads an ELF file in every way that finding probes does. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "code/function.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/elf_notes.h"
#include "parse/elf/usdt.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd AUTO_CLOSE = memfd_create("input", 0);
	struct name_pattern pattern AUTO(name_pattern_free) = name_pattern_parse("*::*", false);
	struct functions functions;
	struct elf_linkage linkage;
	struct usdt_sites usdt;
	struct elf_file *file;
	struct error err;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	file = elf_file_open(fd, &err);
	if (!file)
		return 0;
	elf_file_build_id(file);
	elf_file_linkage(file, &linkage, &err);
	free(linkage.needed);
	usdt_sites_read(file, &usdt, &err);
	free(usdt.sites);
	elf_file_load_symbols(file, &err);
	functions_find(file, &pattern, PROBE_RETURN, &functions);
	functions_free(&functions);
	elf_file_close(file);
	return 0;
}

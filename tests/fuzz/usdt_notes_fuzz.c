// SPDX-License-Identifier: MIT
/* Reads an ELF file in every way that finding probes does. */
#include "base/mem.h"
#include "code/function.h"
#include "elf_input.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/elf_notes.h"
#include "parse/elf/usdt.h"

static void check_file(struct elf_file *file)
{
	struct name_pattern pattern AUTO(name_pattern_free) = name_pattern_parse("*::*", false);
	struct functions functions;
	struct elf_linkage linkage;
	struct usdt_sites usdt;
	struct error err;

	elf_file_build_id(file);
	elf_file_linkage(file, &linkage, &err);
	free(linkage.needed);
	usdt_sites_read(file, &usdt, &err);
	free(usdt.sites);
	elf_file_load_symbols(file, &err);
	functions_find(file, &pattern, PROBE_RETURN, &functions);
	functions_free(&functions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return check_as_elf(data, size, check_file);
}

// SPDX-License-Identifier: MIT
/* Looks for the exits of all the code in an ELF file, and for signs that it unwinds. */
#include "base/mem.h"
#include "code/exits.h"
#include "code/listing.h"
#include "code/unwinding.h"
#include "elf_input.h"

static void check_function(struct code_map *map, uint64_t function)
{
	struct site_list sites;
	enum doubt doubt = exits_find(map, function, &sites);

	if (!doubt && !sites.count)
		abort();
	for (size_t i = 0; i < sites.count && !doubt; i++) {
		uint64_t address = function - sites.items[i].to_function;

		if (!starts_instruction(map, code_map_find(map, address), address))
			abort();
	}
	free(sites.items);
}

static void check_file(struct elf_file *file)
{
	struct code_map *map;
	struct error err;

	elf_file_load_symbols(file, &err);
	unwinding_sign(file);
	map = code_map_new(file, &err);
	for (size_t i = 0; map && i < map->nr_regions; i++)
		check_function(map, map->regions[i].start);
	code_map_free(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return check_as_elf(data, size, check_file);
}

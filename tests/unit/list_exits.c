// SPDX-License-Identifier: MIT
/*
 * Prints the sites of a return probe on each function of a file that is named or called, for
 * tests/compare_exits.py. The file may be of either architecture. Addresses are as linked.
 *
 *   function ADDRESS [DOUBT]
 *   return|jump|arrival ADDRESS
 */
#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "check.h"
#include "code/exits.h"

static void print_function(struct code_map *map, uint64_t function)
{
	static const char *const roles[] = {
		[SITE_RETURN] = "return",
		[SITE_JUMP] = "jump",
		[SITE_ARRIVAL] = "arrival",
	};
	struct site_list sites;
	enum doubt doubt = exits_find(map, function, &sites);

	printf("function %" PRIx64 " %s\n", function, doubt ? doubt_text(doubt) : "");
	for (size_t i = 0; i < sites.count && !doubt; i++)
		printf("%s %" PRIx64 "\n", roles[sites.items[i].role],
		       function - sites.items[i].to_function);
	free(sites.items);
}

int main(int argc, char **argv)
{
	int fd AUTO_CLOSE = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct elf_file *file;
	struct code_map *map;
	struct error err;

	CHECK_THAT(fd >= 0, "usage: list_exits FILE");
	file = elf_file_open(fd, &err);
	CHECK_THAT(file && !elf_file_load_symbols(file, &err), "%s", err.text);
	map = code_map_new(file, &err);
	CHECK_THAT(map, "%s", err.text);
	for (size_t i = 0; i < map->nr_regions; i++) {
		const struct region *region = &map->regions[i];

		if ((region->is_named || region->is_called) && !region->is_named_cold)
			print_function(map, region->start);
	}
	code_map_free(map);
	elf_file_close(file);
	return 0;
}

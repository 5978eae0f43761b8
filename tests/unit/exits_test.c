// SPDX-License-Identifier: MIT
/* The exits of the functions in exits_*.S, whose comments say what is to be found. */
#include <fcntl.h>
#include <libgen.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/mem.h"
#include "check.h"
#include "code/exits.h"

#define ARROW " => "

static uint64_t address_of(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->nr_symbols; i++)
		if (!strcmp(file->symbols[i].name, name))
			return file->symbols[i].address;
	CHECK_THAT(false, "no symbol is named %s", name);
}

static const char *name_at(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->nr_symbols; i++)
		if (file->symbols[i].address == address && file->symbols[i].is_dynamic)
			return file->symbols[i].name;
	return "?";
}

static void describe(struct code_map *map, uint64_t function, struct buf *out)
{
	static const char *const roles[][2] = {
		[SITE_RETURN] = { "return", "RETURN" },
		[SITE_JUMP] = { "jump", "JUMP" },
		[SITE_ARRIVAL] = { "arrival", "ARRIVAL" },
	};
	struct site_list sites;
	enum doubt doubt = exits_find(map, function, &sites);

	if (doubt)
		buf_str(out, doubt_text(doubt));
	for (size_t i = 0; i < sites.count && !doubt; i++) {
		const struct probe_site *site = &sites.items[i];
		uint64_t address;

		CHECK(elf_file_address_of(map->file, site->offset, PF_X, &address));
		CHECK_INT(address + site->to_function, function);
		buf_printf(out, "%s%s %s", i ? " " : "", roles[site->role][site->is_own],
			   name_at(map->file, address));
		if (site->role == SITE_JUMP && site->taken_if != ALWAYS_TAKEN)
			buf_printf(out, " if %08x", site->taken_if);
	}
	free(sites.items);
}

/* Returns how many functions it has checked. */
static int check_file(const char *directory, const char *arch, const char *variant)
{
	char *source AUTO_FREE = read_text_at(AT_FDCWD, "tests/unit/exits_%s.S", arch);
	char *path AUTO_FREE = xasprintf("%s/exits_%s%s.so", directory, arch, variant);
	int fd AUTO_CLOSE = open(path, O_RDONLY);
	struct elf_file *file;
	struct code_map *map;
	struct error err;
	int checked = 0;

	file = elf_file_open(fd, &err);
	CHECK_THAT(file && !elf_file_load_symbols(file, &err), "%s: %s", path, err.text);
	map = code_map_new(file, &err);
	CHECK_THAT(map, "%s", err.text);
	for (char *rest = source, *line; (line = strsep(&rest, "\n"));) {
		struct buf found AUTO(buf_free) = { 0 };
		char *arrow = strstr(line, ARROW);

		if (!arrow)
			continue;
		*arrow = '\0';
		describe(map, address_of(file, line + strlen("// ")), &found);
		CHECK_THAT(!strcmp(buf_string(&found), arrow + strlen(ARROW)), "%s: %s has\n%s",
			   path, line, buf_string(&found));
		checked++;
	}
	code_map_free(map);
	elf_file_close(file);
	return checked;
}

int main(int argc UNUSED, char **argv)
{
	const char *directory = dirname(argv[0]);

	CHECK_INT(check_file(directory, "x86_64", ""), 39);
	CHECK_INT(check_file(directory, "x86_64", "_stripped"), 39);
	CHECK_INT(check_file(directory, "aarch64", ""), 26);
	CHECK_INT(check_file(directory, "aarch64", "_stripped"), 26);
	return 0;
}

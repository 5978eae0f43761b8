// SPDX-License-Identifier: MIT
#include "symbols/split_units.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"

#define MAX_INDEX_COLUMNS 16
#define MAX_INDEX_PROBES 1024

/* The search for one unit. */
struct quest {
	struct split_units *units;
	uint64_t id;
	struct split_file file;
};

void split_units_init(struct split_units *units, const struct debug_search *search,
		      const char *debug_path, unsigned int sections)
{
	*units = (struct split_units){
		.search = search,
		.debug_path = xstrdup(debug_path),
		.sections = sections,
		.package.fd = -1,
	};
}

static void split_file_close(struct split_file *file)
{
	close_fd(&file->fd);
	buf_free(&file->index);
}

void split_units_free(struct split_units *units)
{
	split_file_close(&units->package);
	free(units->debug_path);
}

static bool write_all(int fd, const struct buf *bytes)
{
	ssize_t written = 0;

	for (size_t done = 0; done < bytes->len && written >= 0; done += written)
		written = write(fd, bytes->data + done, bytes->len - done);
	return written >= 0;
}

static bool split_file_open(struct split_file *split, struct split_units *units,
			    const struct elf_file *file)
{
	/* The table of lines is left out: the names of files are to come from the skeleton's. */
	unsigned int sections = (units->sections | 1U << DWARF_CU_INDEX) & ~(1U << DWARF_LINE);
	AUTO(buf_free) struct buf copy = {};
	struct cursor index;
	struct error err;

	if (units->size > MAX_DWARF_SIZE) {
		debug_search_complain(units->search, "its split units hold over %d GiB",
				      (int)(MAX_DWARF_SIZE >> 30));
		return false;
	}
	if (dwarf_copy(&copy, file, sections, true, &err)) {
		debug_search_complain(units->search, "in a file of split units, %s", err.text);
		units->size += copy.len;
		return false;
	}
	units->size += copy.len;
	split->fd = memfd_create("split_dwarf", MFD_CLOEXEC);
	if (!write_all(split->fd, &copy)) {
		close_fd(&split->fd);
		return false;
	}
	memcpy(&split->head, copy.data, sizeof(split->head));
	index = dwarf_copy_section(&copy, DWARF_CU_INDEX);
	buf_add(&split->index, index.at, index.left);
	return true;
}

static bool has_unit(int fd, uint64_t wanted)
{
	Dwarf *dwarf = DW(dwarf_begin)(fd, DWARF_C_READ);
	Dwarf_CU *unit = NULL;
	bool is_there = false;
	uint8_t type;
	uint64_t id;

	while (!is_there && dwarf &&
	       !DW(dwarf_get_units)(dwarf, unit, &unit, NULL, &type, NULL, NULL))
		is_there = type == DW_UT_split_compile &&
			   !DW(dwarf_cu_info)(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) &&
			   id == wanted;
	DW(dwarf_end)(dwarf);
	return is_there;
}

static uint64_t element(struct cursor table, uint64_t index, size_t size)
{
	cursor_take(&table, index * size);
	return cursor_uint(&table, size);
}

/* The row of a unit in a package's index, from 1; or 0. */
static uint32_t find_row(struct cursor *index, uint32_t nr_slots, uint64_t id)
{
	struct cursor ids = cursor_slice(index, nr_slots * sizeof(uint64_t));
	struct cursor rows = cursor_slice(index, nr_slots * sizeof(uint32_t));
	uint32_t slot = id, step = id >> 32 | 1;

	for (int i = 0; i < MAX_INDEX_PROBES && !index->failed; i++, slot += step) {
		uint32_t row = element(rows, slot & (nr_slots - 1), sizeof(uint32_t));

		if (!row || element(ids, slot & (nr_slots - 1), sizeof(uint64_t)) == id)
			return row;
	}
	return 0;
}

/* NULL for a section that is not needed. Version 2 is that of the GNU extension to DWARF 4. */
static Elf64_Shdr *section_of_column(struct dwarf_head *head, uint32_t version, uint32_t column)
{
	switch (column) {
	case DW_SECT_INFO:
		return &head->sections[DWARF_INFO];
	case DW_SECT_ABBREV:
		return &head->sections[DWARF_ABBREV];
	case DW_SECT_LOCLISTS:
		return &head->sections[version == 2 ? DWARF_LOC : DWARF_LOCLISTS];
	case DW_SECT_STR_OFFSETS:
		return &head->sections[DWARF_STR_OFFSETS];
	case DW_SECT_RNGLISTS:
		return version == 2 ? NULL : &head->sections[DWARF_RNGLISTS];
	default:
		return NULL;
	}
}

static bool narrow(Elf64_Shdr *section, uint64_t offset, uint64_t size)
{
	if (!section || !section->sh_size)
		return true;
	if (offset + size > section->sh_size)
		return false;
	section->sh_offset += offset;
	section->sh_size = size;
	return true;
}

/*
 * Makes a package look like the .dwo file of one unit, by narrowing its sections to that unit's
 * parts. The units that libdw has already do not mind: it reads the headers only once.
 */
static bool select_unit(const struct split_file *package, uint64_t id)
{
	struct cursor index = cursor_over(package->index.data, package->index.len);
	uint32_t version = cursor_u32(&index), nr_columns = cursor_u32(&index);
	uint64_t nr_rows = cursor_u32(&index);
	uint64_t row = find_row(&index, cursor_u32(&index), id);
	struct dwarf_head head = package->head;

	if (!row || row > nr_rows || nr_columns > MAX_INDEX_COLUMNS)
		return false;
	/* A row of the sections' numbers, then the rows of offsets, then those of sizes. */
	for (uint32_t i = 0; i < nr_columns; i++)
		if (!narrow(section_of_column(&head, version, element(index, i, 4)),
			    element(index, row * nr_columns + i, 4),
			    element(index, (nr_rows + row) * nr_columns + i, 4)))
			return false;
	head.sections[DWARF_TYPES] = (Elf64_Shdr){};
	return pwrite(package->fd, &head, sizeof(head), 0) == sizeof(head) &&
	       has_unit(package->fd, id);
}

static bool take_package(const struct elf_file *file, void *context)
{
	struct split_units *units = context;

	return dwarf_section_exists(file, DWARF_CU_INDEX, true) &&
	       split_file_open(&units->package, units, file);
}

static bool is_in_package(struct split_units *units, uint64_t id)
{
	const struct file_test test = { take_package, units };
	const struct debug_search *search = units->search;
	AUTO(held_elf_close) struct held_elf found = {};

	if (!units->has_sought_package) {
		debug_search_path(search, &test, &found, "%s.dwp", search->path);
		debug_search_path(search, &test, &found, "%s.dwp", units->debug_path);
		debug_search_path(search, &test, &found, DEBUG_ROOT "%s.dwp", search->path);
	}
	units->has_sought_package = true;
	return units->package.index.len && select_unit(&units->package, id);
}

static bool take_unit_file(const struct elf_file *file, void *context)
{
	struct quest *quest = context;

	if (split_file_open(&quest->file, quest->units, file) &&
	    has_unit(quest->file.fd, quest->id))
		return true;
	split_file_close(&quest->file);
	return false;
}

/*
 * Where the compiler put it; or near the binary, if they were moved or built with relative
 * paths.
 */
static void find_unit_file(struct quest *quest, const char *directory, const char *name)
{
	const struct debug_search *search = quest->units->search;
	const char *near[] = { search->path, quest->units->debug_path };
	const struct file_test test = { take_unit_file, quest };
	AUTO(held_elf_close) struct held_elf found = {};

	if (name[0] == '/' || directory[0] == '/')
		debug_search_path(search, &test, &found, "%s/%s", name[0] == '/' ? "" : directory,
				  name);
	for (size_t i = 0; i < ARRAY_SIZE(near); i++) {
		int len = directory_length(near[i]);

		debug_search_path(search, &test, &found, "%.*s/%s/%s", len, near[i], directory,
				  name);
		debug_search_path(search, &test, &found, "%.*s/%s", len, near[i], name);
		debug_search_path(search, &test, &found, "%.*s/%s", len, near[i], basename(name));
	}
}

/*
 * libdw has no call that gives a skeleton its split unit: it opens the path that the skeleton
 * names. So for a moment that name, in our copy of the strings, is the path of `fd`.
 */
static void link_unit(Dwarf_Die *root, char *name, int fd)
{
	char saved[DWARF_PADDING];
	Dwarf_Die split = {};

	memcpy(saved, name, sizeof(saved));
	snprintf(name, sizeof(saved), "/proc/self/fd/%d", fd);
	DW(dwarf_cu_info)(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	memcpy(name, saved, sizeof(saved));
	if (split.addr)
		*root = split;
}

void split_units_load(struct split_units *units, struct buf *copy, Dwarf_Die *root)
{
	const char *name = die_text(root, DW_AT_dwo_name) ?: die_text(root, DW_AT_GNU_dwo_name);
	struct cursor strings = dwarf_copy_section(copy, DWARF_STR);
	struct quest quest = { units, .file.fd = -1 };
	int fd;

	if ((uintptr_t)name - (uintptr_t)strings.at >= strings.left ||
	    DW(dwarf_cu_info)(root->cu, NULL, NULL, NULL, NULL, &quest.id, NULL, NULL))
		return;
	if (is_in_package(units, quest.id)) {
		fd = units->package.fd;
	} else {
		find_unit_file(&quest, die_text(root, DW_AT_comp_dir) ?: ".", name);
		fd = quest.file.fd;
	}
	if (fd >= 0)
		link_unit(root, copy->data + (name - copy->data), fd);
	else
		debug_search_complain(units->search, "%.1024s is missing, or of another build",
				      name);
	split_file_close(&quest.file);
}

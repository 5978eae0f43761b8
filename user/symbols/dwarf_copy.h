/* SPDX-License-Identifier: MIT */
/*
 * A file's debug sections, decompressed, as an ELF file of our own making. libdw is shown nothing
 * else. Given the original, it would inflate without a limit, read on past the end of a table of
 * strings, and open whatever path the file names, even a FIFO or a device.
 */
#pragma once

#include "base/buf.h"
#include "parse/elf/elf_file.h"

enum dwarf_section {
	DWARF_INFO,
	DWARF_TYPES,
	DWARF_ABBREV,
	DWARF_STR,
	DWARF_STR_OFFSETS,
	DWARF_LINE,
	DWARF_LINE_STR,
	DWARF_ADDR,
	DWARF_RANGES,
	DWARF_RNGLISTS,
	DWARF_LOC,
	DWARF_LOCLISTS,
	DWARF_FRAME,
	DWARF_CU_INDEX,
	NR_DWARF_SECTIONS,
};

/* Sets of sections. */
#define DEBUG_FRAMES (1U << DWARF_FRAME)
#define DEBUG_ALL ((1U << DWARF_CU_INDEX) - 1)
#define DEBUG_LINES \
	(DEBUG_ALL & ~(DEBUG_FRAMES | 1U << DWARF_TYPES | 1U << DWARF_LOC | 1U << DWARF_LOCLISTS))

#define MAX_DWARF_SIZE (UINT64_C(4) << 30)
#define DWARF_PADDING 32 /* zeros after each section */

/* The start of the copy. A section that is absent has the size 0. */
struct dwarf_head {
	Elf64_Ehdr file;
	Elf64_Shdr null_section;
	Elf64_Shdr names_section;
	Elf64_Shdr sections[NR_DWARF_SECTIONS];
	char names[NR_DWARF_SECTIONS + 1][24];
};

/* Under either of its names, .debug_* and .zdebug_*. */
bool dwarf_section_exists(const struct elf_file *file, enum dwarf_section section, bool is_split);

/*
 * Fills the empty `copy` with the sections of the set `wanted`: with their .dwo kin if
 * `is_split`.
 */
int dwarf_copy(struct buf *copy, const struct elf_file *file, unsigned int wanted, bool is_split,
	       struct error *err);

struct cursor dwarf_copy_section(const struct buf *copy, enum dwarf_section section);

/* SPDX-License-Identifier: MIT */
/* The notes of an ELF file, and the build id among them. */
#pragma once

#include "parse/elf/elf_file.h"

struct elf_note {
	uint32_t type;
	const char *owner;
	struct cursor data;
};

/* Takes the next note. At the end it is false, and `notes` has failed if they were malformed. */
bool elf_note_next(struct cursor *notes, struct elf_note *note);

/* Empty if the file has none. */
struct cursor elf_file_build_id(const struct elf_file *file);

// SPDX-License-Identifier: MIT
#include "parse/elf/elf_notes.h"

#include "base/mem.h"

static struct cursor take_padded(struct cursor *notes, uint32_t size)
{
	struct cursor field = cursor_slice(notes, size);

	cursor_take(notes, MIN(-size % 4, notes->left));
	return field;
}

bool elf_note_next(struct cursor *notes, struct elf_note *note)
{
	uint32_t owner_size, data_size;
	struct cursor owner;

	if (!notes->left)
		return false;
	owner_size = cursor_u32(notes);
	data_size = cursor_u32(notes);
	note->type = cursor_u32(notes);
	owner = take_padded(notes, owner_size);
	note->owner = cursor_string(&owner);
	note->data = take_padded(notes, data_size);
	return !notes->failed;
}

static bool find_build_id(struct cursor notes, struct elf_note *note)
{
	while (elf_note_next(&notes, note))
		if (note->type == NT_GNU_BUILD_ID && !strcmp(note->owner, ELF_NOTE_GNU))
			return true;
	return false;
}

struct cursor elf_file_build_id(const struct elf_file *file)
{
	const uint64_t max_notes_size = 4096; /* there can be 65,535 such segments */
	struct elf_note note;
	Elf64_Shdr section;

	/* The section comes first, since the segments of a separate debug file may be stale. */
	if (elf_file_section(file, ".note.gnu.build-id", NULL, &section) &&
	    find_build_id(elf_file_bytes(file, section.sh_offset, section.sh_size), &note))
		return note.data;
	for (size_t i = 0; i < file->nr_segments; i++) {
		const Elf64_Phdr *segment = &file->segments[i];
		uint64_t size = MIN(segment->p_filesz, max_notes_size);

		if (segment->p_type == PT_NOTE &&
		    find_build_id(elf_file_bytes(file, segment->p_offset, size), &note))
			return note.data;
	}
	return cursor_over(NULL, 0);
}

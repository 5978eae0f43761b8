// SPDX-License-Identifier: MIT
#include "parse/elf/elf_loading.h"

#include "base/mem.h"

static bool dynamic_next(const struct elf_file *file, struct cursor *entries, uint64_t *tag,
			 uint64_t *value)
{
	size_t word = file->is_64_bit ? 8 : 4;

	*tag = cursor_uint(entries, word);
	*value = cursor_uint(entries, word);
	return *tag != DT_NULL;
}

static struct cursor dynamic_entries(const struct elf_file *file)
{
	const Elf64_Phdr *dynamic = elf_file_segment(file, PT_DYNAMIC);

	return dynamic ? elf_file_bytes(file, dynamic->p_offset, dynamic->p_filesz)
		       : cursor_over(NULL, 0);
}

bool elf_file_is_program(const struct elf_file *file)
{
	struct cursor entries = dynamic_entries(file);
	uint64_t tag, value;

	/* Linkers make the slot for a debugger only in programs, and older ones set no flag. */
	while (dynamic_next(file, &entries, &tag, &value))
		if (tag == DT_DEBUG || (tag == DT_FLAGS_1 && (value & DF_1_PIE)))
			return true;
	return file->type == ET_EXEC;
}

uint64_t elf_file_startup(const struct elf_file *file)
{
	struct cursor entries = dynamic_entries(file);
	uint64_t tag, value;

	if (elf_file_is_program(file))
		return file->entry;
	while (dynamic_next(file, &entries, &tag, &value))
		if (tag == DT_INIT)
			return value;
	return 0;
}

const Elf64_Phdr *elf_file_protected_segment(const struct elf_file *file)
{
	bool is_static = elf_file_is_program(file) && !elf_file_segment(file, PT_INTERP);

	/* With no loader, it is up to the C library. glibc, which leaves this note, sees to it. */
	if (is_static && !elf_file_has_section(file, ".note.ABI-tag"))
		return NULL;
	return elf_file_segment(file, PT_GNU_RELRO);
}

static struct cursor dynamic_strings(const struct elf_file *file, struct cursor entries)
{
	uint64_t tag, value, address = 0, size = 0, offset;
	struct cursor strings;

	while (dynamic_next(file, &entries, &tag, &value)) {
		if (tag == DT_STRTAB)
			address = value;
		else if (tag == DT_STRSZ)
			size = value;
	}
	if (!size || !elf_file_offset_of(file, address, 0, &offset))
		return (struct cursor){ .failed = true };
	strings = elf_file_bytes(file, offset, size);
	if (!strings.failed && strings.at[size - 1])
		cursor_fail(&strings);
	return strings;
}

int elf_file_linkage(const struct elf_file *file, struct elf_linkage *linkage, struct error *err)
{
	const Elf64_Phdr *interpreter = elf_file_segment(file, PT_INTERP);
	struct cursor entries = dynamic_entries(file), strings;
	uint64_t tag, value;

	*linkage = (struct elf_linkage){ 0 };
	if (interpreter) {
		strings = elf_file_bytes(file, interpreter->p_offset, interpreter->p_filesz);
		linkage->interpreter = cursor_string(&strings);
	}
	if (!entries.left && !entries.failed)
		return 0;
	strings = dynamic_strings(file, entries);
	if (strings.failed)
		return elf_fail_damaged("dynamic section", err);
	while (dynamic_next(file, &entries, &tag, &value)) {
		const char *text = elf_string_at(strings, value);

		if (tag == DT_NEEDED)
			*ARRAY_PUSH(linkage->needed, linkage->nr_needed) = text;
		else if (tag == DT_SONAME)
			linkage->soname = text;
		else if (tag == DT_RPATH)
			linkage->rpath = text;
		else if (tag == DT_RUNPATH)
			linkage->runpath = text;
	}
	return 0;
}

/*
 * On x86-64 they end at the thread pointer. On arm64 they follow the two words that it points
 * to.
 */
bool elf_file_thread_offset(const struct elf_file *file, uint64_t *offset)
{
	const Elf64_Phdr *block = elf_file_segment(file, PT_TLS);
	const uint64_t header_size = 16;
	uint64_t alignment;

	if (!block)
		return false;
	alignment = MAX(block->p_align, 1);
	if (file->machine == EM_X86_64)
		*offset -= block->p_memsz + (-(block->p_vaddr + block->p_memsz) % alignment);
	else
		*offset += header_size + (block->p_vaddr - header_size) % alignment;
	return true;
}

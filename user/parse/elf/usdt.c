// SPDX-License-Identifier: MIT
#include "parse/elf/usdt.h"

#include <unistd.h>

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/elf_notes.h"
#include "parse/elf/instruction.h"
#include "parse/elf/usdt_operand.h"

#define NT_STAPSDT 3
#define MAX_NOTES 100000

struct usdt_note {
	uint64_t address;
	uint64_t base; /* where .stapsdt.base was when the addresses were written */
	uint64_t semaphore;
	const char *provider;
	const char *name;
	const char *operands;
};

struct reader {
	struct elf_file *file;
	uint64_t base; /* where .stapsdt.base is, or 0 */
	uint64_t startup;
	bool is_program;
	bool symbols_indexed;
	struct strmap symbols; /* to the elf_symbol, or to NULL if the name is ambiguous */
};

static void reader_free(struct reader *reader)
{
	strmap_free(&reader->symbols, NULL);
}

static void index_symbols(struct reader *reader)
{
	struct elf_file *file = reader->file;
	struct error ignored; /* a damaged table spoils only the operands that need it */

	reader->symbols_indexed = true;
	if (elf_file_load_symbols(file, &ignored))
		return;
	for (size_t i = 0; i < file->nr_symbols; i++) {
		struct elf_symbol *symbol = &file->symbols[i];
		size_t known = reader->symbols.count;
		struct strmap_entry *entry =
			strmap_add(&reader->symbols, symbol->name, strcspn(symbol->name, "@"));
		const struct elf_symbol *first = entry->value;

		if (entry->index == known)
			entry->value = symbol;
		else if (first &&
			 (first->address != symbol->address || first->type != symbol->type))
			entry->value = NULL;
	}
}

static bool find_symbol(void *data, const char *name, enum symbol_use use, uint64_t *value)
{
	bool wants_thread_local = use == SYMBOL_THREAD_OFFSET || use == SYMBOL_MODULE_OFFSET;
	struct reader *reader = data;
	const struct strmap_entry *entry;
	const struct elf_symbol *symbol;

	if (!reader->symbols_indexed)
		index_symbols(reader);
	entry = strmap_find(&reader->symbols, name, strlen(name));
	symbol = entry ? entry->value : NULL;
	if (!symbol || symbol->type == STT_GNU_IFUNC ||
	    (symbol->type == STT_TLS) != wants_thread_local)
		return false;
	*value = symbol->address;
	switch (use) {
	case SYMBOL_ADDRESS:
		return true;
	case SYMBOL_FIXED_ADDRESS:
		return reader->file->type == ET_EXEC;
	case SYMBOL_FINAL_ADDRESS:
		return reader->is_program;
	case SYMBOL_THREAD_OFFSET:
		return reader->is_program && elf_file_thread_offset(reader->file, value);
	case SYMBOL_MODULE_OFFSET:
		/* In a program the linker may have rewritten the code to use another base. */
		return !reader->is_program;
	}
	return false;
}

/*
 * A note outlives code that the linker drops, and then points at whatever happens to be near
 * address 0. A breakpoint there could corrupt the program, so the site must hold its nop.
 */
static bool locate_nop(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	return elf_file_offset_of(file, address, PF_X, offset) && elf_file_is_code(file, address) &&
	       is_nop(file, *offset);
}

/* Segments are mapped in whole pages, so an earlier writable one may map this byte too. */
static bool is_shadowed(const struct elf_file *file, uint64_t address, uint64_t offset)
{
	uint64_t page = getpagesize();

	for (size_t i = 0; i < file->nr_segments; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && segment->p_filesz &&
		    segment->p_vaddr + segment->p_filesz <= address &&
		    offset / page >= segment->p_offset / page &&
		    offset / page <= (segment->p_offset + segment->p_filesz - 1) / page)
			return true;
	}
	return false;
}

static void locate_semaphore(const struct reader *reader, uint64_t address, struct probe_site *site)
{
	const struct elf_file *file = reader->file;

	/* The linker may have dropped it, if the program never tests it. */
	if (address % 2 || !elf_file_offset_of(file, address, PF_W, &site->semaphore))
		return;
	if (is_shadowed(file, address, site->semaphore))
		site->shadowed_at = (int64_t)(address - reader->startup);
}

static void add_site(struct reader *reader, const struct usdt_note *note, struct usdt_sites *sites)
{
	/* A tool that moves sections after linking does not update the notes. */
	uint64_t moved = reader->base && note->base ? reader->base - note->base : 0;
	const struct elf_file *file = reader->file;
	struct operand_scope scope = {
		.machine = file->machine,
		.address = note->address + moved,
		.find_symbol = find_symbol,
		.data = reader,
	};
	struct probe_site site = { 0 };

	if (!locate_nop(file, scope.address, &site.offset))
		return;
	if (note->semaphore)
		locate_semaphore(reader, note->semaphore + moved, &site);
	site.nr_args = usdt_operands_parse(note->operands, &scope, site.args);
	*ARRAY_PUSH(sites->sites, sites->count) =
		(struct usdt_site){ note->provider, note->name, site };
}

static bool parse_note(struct cursor data, struct usdt_note *note)
{
	note->address = cursor_u64(&data);
	note->base = cursor_u64(&data);
	note->semaphore = cursor_u64(&data);
	note->provider = cursor_string(&data);
	note->name = cursor_string(&data);
	note->operands = cursor_string(&data);
	return !data.failed;
}

static int read_notes(struct reader *reader, struct cursor notes, struct usdt_sites *sites,
		      struct error *err)
{
	struct usdt_note note;
	struct elf_note raw;

	while (elf_note_next(&notes, &raw)) {
		if (raw.type != NT_STAPSDT || strcmp(raw.owner, "stapsdt") != 0)
			continue;
		if (sites->count == MAX_NOTES)
			return fail(err, "more than %d USDT sites", MAX_NOTES);
		if (parse_note(raw.data, &note))
			add_site(reader, &note, sites);
		else
			cursor_fail(&notes);
	}
	return notes.failed ? fail(err, "the ELF file is damaged: cannot read its USDT notes") : 0;
}

int usdt_sites_read(struct elf_file *file, struct usdt_sites *sites, struct error *err)
{
	struct reader reader AUTO(reader_free) = { .file = file };
	Elf64_Shdr section;

	*sites = (struct usdt_sites){ 0 };
	reader.startup = elf_file_startup(file);
	reader.is_program = elf_file_is_program(file);
	if (elf_file_section(file, ".stapsdt.base", NULL, &section))
		reader.base = section.sh_addr;
	for (size_t index = 0; elf_file_section(file, ".note.stapsdt", &index, &section);)
		if (read_notes(&reader, elf_file_bytes(file, section.sh_offset, section.sh_size),
			       sites, err))
			return -1;
	return 0;
}

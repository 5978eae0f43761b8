// SPDX-License-Identifier: MIT
#include "parse/elf/elf_file.h"

#include <gelf.h>
#include <unistd.h>

#include "base/mem.h"
#include "parse/elf/go_table.h"

/* A sparse file can claim tables of any size. The largest real ones have some 300 MiB. */
#define MAX_TABLE_SIZE (UINT64_C(1) << 30)

int elf_fail_damaged(const char *part, struct error *err)
{
	return fail(err, "the ELF file is damaged: cannot read its %s", part);
}

static int read_headers(struct elf_file *file, struct error *err)
{
	GElf_Ehdr header;
	GElf_Shdr section;
	size_t nr_sections;

	if (!gelf_getehdr(file->elf, &header))
		return elf_fail_damaged("header", err);
	file->machine = header.e_machine;
	file->type = header.e_type;
	file->entry = header.e_entry;
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;

	file->nr_segments = header.e_phnum;
	file->segments = xcalloc(file->nr_segments, sizeof(*file->segments));
	for (size_t i = 0; i < file->nr_segments; i++)
		if (!gelf_getphdr(file->elf, (int)i, &file->segments[i]))
			return elf_fail_damaged("program headers", err);

	/* libelf takes a table that is cut short for an empty one. Asking for one reads all. */
	if (elf_getshdrnum(file->elf, &nr_sections) || nr_sections != header.e_shnum ||
	    (nr_sections && !gelf_getshdr(elf_getscn(file->elf, 0), &section)))
		return elf_fail_damaged("section headers", err);
	return 0;
}

static struct elf_file *adopt(Elf *elf, int fd, struct error *err)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));

	file->elf = elf;
	file->fd = fd;
	if (read_headers(file, err)) {
		elf_file_close(file);
		return NULL;
	}
	return file;
}

/* Done before libelf sees the file, since it allocates for as many sections as are claimed. */
static int check_start(const void *start, size_t size, bool must_run, struct error *err)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header = { 0 };
	const unsigned char *ident = header.wide.e_ident;

	memcpy(&header, start, MIN(size, sizeof(header)));
	if (memcmp(ident, ELFMAG, SELFMAG) != 0)
		return fail(err, "not an ELF file");
	if (ident[EI_DATA] != ELFDATA2LSB)
		return fail(err, "not a little-endian ELF file");
	if (must_run && header.wide.e_type != ET_EXEC && header.wide.e_type != ET_DYN)
		return fail(err, "neither an executable nor a shared library");
	if (ident[EI_CLASS] == ELFCLASS64 ? header.wide.e_shoff && !header.wide.e_shnum
					  : header.narrow.e_shoff && !header.narrow.e_shnum)
		return fail(err, "the ELF file claims more than %d sections", SHN_LORESERVE);
	return 0;
}

static struct elf_file *open_fd(int fd, bool must_run, struct error *err)
{
	Elf64_Ehdr start;
	ssize_t size = pread(fd, &start, sizeof(start), 0);

	if (check_start(&start, MAX(size, 0), must_run, err))
		return NULL;
	elf_version(EV_CURRENT);
	return adopt(elf_begin(fd, ELF_C_READ, NULL), fd, err);
}

struct elf_file *elf_file_open(int fd, struct error *err)
{
	return open_fd(fd, true, err);
}

struct elf_file *elf_file_open_any(int fd, struct error *err)
{
	return open_fd(fd, false, err);
}

struct elf_file *elf_file_open_memory(void *image, size_t size, struct error *err)
{
	if (check_start(image, size, true, err))
		return NULL;
	elf_version(EV_CURRENT);
	return adopt(elf_memory(image, size), -1, err);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	go_table_close(file->go);
	elf_end(file->elf);
	free(file->segments);
	free(file->symbols);
	free(file->imports);
	free(file);
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; i < file->nr_segments; i++)
		if (file->segments[i].p_type == type)
			return &file->segments[i];
	return NULL;
}

static bool is_loaded_with(const Elf64_Phdr *segment, uint32_t flags)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint32_t flags,
			uint64_t *offset)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (is_loaded_with(segment, flags) &&
		    address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint32_t flags,
			 uint64_t *address)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (is_loaded_with(segment, flags) &&
		    offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	Elf_Data *data = NULL;

	if (!size)
		return cursor_over(NULL, 0);
	if (offset <= INT64_MAX && size <= MAX_TABLE_SIZE)
		data = elf_getdata_rawchunk(file->elf, (int64_t)offset, size, ELF_T_BYTE);
	return data ? cursor_over(data->d_buf, data->d_size) : (struct cursor){ .failed = true };
}

size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
	ssize_t got = pread(file->fd, bytes, size, (off_t)offset);

	return MAX(got, 0);
}

size_t elf_file_read_at(const struct elf_file *file, uint64_t address, void *bytes, size_t size)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const Elf64_Phdr *segment = &file->segments[i];
		uint64_t skipped = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && skipped < segment->p_filesz)
			return elf_file_read(file, segment->p_offset + skipped, bytes,
					     MIN(size, segment->p_filesz - skipped));
	}
	return 0;
}

/* The contents of a section in the host's layout, or NULL. */
static Elf_Data *section_data(const struct elf_file *file, size_t index, uint32_t type)
{
	Elf_Scn *section = elf_getscn(file->elf, index);
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type != type ||
	    header.sh_size > MAX_TABLE_SIZE || (header.sh_flags & SHF_COMPRESSED))
		return NULL;
	return elf_getdata(section, NULL);
}

/* It has failed unless it ends in a NUL, so that any offset in it starts a string. */
static struct cursor string_table(const struct elf_file *file, size_t index)
{
	Elf_Data *data = section_data(file, index, SHT_STRTAB);

	if (!data || !data->d_size || ((const char *)data->d_buf)[data->d_size - 1])
		return (struct cursor){ .failed = true };
	return cursor_over(data->d_buf, data->d_size);
}

const char *elf_string_at(struct cursor table, uint64_t offset)
{
	return offset < table.left ? (const char *)table.at + offset : "";
}

static struct cursor section_names(const struct elf_file *file)
{
	size_t index;

	return elf_getshdrstrndx(file->elf, &index) ? cursor_over(NULL, 0)
						    : string_table(file, index);
}

bool elf_file_section(const struct elf_file *file, const char *name, size_t *index,
		      Elf64_Shdr *header)
{
	struct cursor names = section_names(file);
	size_t start = 0;

	if (!index)
		index = &start;
	while (gelf_getshdr(elf_getscn(file->elf, ++*index), header))
		if (!strcmp(elf_string_at(names, header->sh_name), name))
			return true;
	return false;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	Elf64_Shdr header;

	return elf_file_section(file, name, NULL, &header);
}

bool elf_file_is_code(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr header;

	for (size_t i = 1; gelf_getshdr(elf_getscn(file->elf, i), &header); i++)
		if ((header.sh_flags & SHF_EXECINSTR) && address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

static int compare_sections(const void *a, const void *b)
{
	return COMPARE(((const struct elf_code_section *)a)->address,
		       ((const struct elf_code_section *)b)->address);
}

struct elf_code_section *elf_file_code_sections(const struct elf_file *file, size_t *count)
{
	struct elf_code_section *sections = NULL;
	struct cursor names = section_names(file);
	GElf_Shdr header;

	*count = 0;
	for (size_t i = 1; gelf_getshdr(elf_getscn(file->elf, i), &header); i++)
		if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size)
			*ARRAY_PUSH(sections, *count) =
				(struct elf_code_section){ elf_string_at(names, header.sh_name),
							   header.sh_addr, header.sh_size };
	if (sections)
		qsort(sections, *count, sizeof(*sections), compare_sections);
	return sections;
}

static int load_symbol_table(struct elf_file *file, const struct elf_file *source, size_t index,
			     const GElf_Shdr *header, struct error *err)
{
	Elf_Data *table = section_data(source, index, header->sh_type);
	struct cursor names = string_table(source, header->sh_link);
	GElf_Sym symbol;

	if (!table || names.failed)
		return elf_fail_damaged("symbols", err);
	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_string_at(names, symbol.st_name);

		if (*name && symbol.st_shndx == SHN_UNDEF && header->sh_type == SHT_DYNSYM)
			*ARRAY_PUSH(file->imports, file->nr_imports) = name;
		/* An absolute symbol does not move with the file, so it names nothing in it. */
		if (!*name || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
			continue;
		*ARRAY_PUSH(file->symbols, file->nr_symbols) = (struct elf_symbol){
			.name = name,
			.address = symbol.st_value,
			.size = symbol.st_size,
			.type = GELF_ST_TYPE(symbol.st_info),
			.binding = GELF_ST_BIND(symbol.st_info),
			.is_dynamic = header->sh_type == SHT_DYNSYM,
		};
	}
	return 0;
}

static int load_symbols_of_type(struct elf_file *file, uint32_t type, struct error *err)
{
	const struct elf_file *source = type == SHT_SYMTAB && file->debug ? file->debug : file;
	GElf_Shdr header;

	for (size_t i = 1; gelf_getshdr(elf_getscn(source->elf, i), &header); i++)
		if (header.sh_type == type)
			return load_symbol_table(file, source, i, &header, err);
	return 0;
}

static void load_go_symbols(struct elf_file *file)
{
	bool is_stripped = !file->nr_symbols || file->symbols[0].is_dynamic;
	struct go_function function;

	file->go = go_table_open(file);
	for (size_t at = 0; file->go && is_stripped && go_table_next(file->go, &at, &function);)
		*ARRAY_PUSH(file->symbols, file->nr_symbols) = (struct elf_symbol){
			.name = function.name,
			.address = function.start,
			.size = function.end - function.start,
			.type = STT_FUNC,
			.binding = STB_GLOBAL,
		};
}

int elf_file_load_symbols(struct elf_file *file, struct error *err)
{
	if (file->symbols_loaded)
		return 0;
	if (load_symbols_of_type(file, SHT_SYMTAB, err) ||
	    load_symbols_of_type(file, SHT_DYNSYM, err)) {
		file->nr_symbols = file->nr_imports = 0;
		return -1;
	}
	load_go_symbols(file);
	file->symbols_loaded = true;
	return 0;
}

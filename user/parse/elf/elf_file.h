/* SPDX-License-Identifier: MIT */
/*
 * An untrusted executable or shared library. It is read piece by piece and never mapped, so that
 * whoever owns it cannot crash us by truncating it. What these functions return lasts until the
 * file is closed, and their messages leave it to the caller to name the file.
 */
#pragma once

#include <elf.h>

#include "base/cursor.h"
#include "base/error.h"

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#endif

struct elf_symbol {
	const char *name; /* not empty; in .symtab it may end in @VERSION or @@VERSION */
	uint64_t address; /* as linked; for STT_TLS, the offset in the thread-local segment */
	uint64_t size;
	uint8_t type;	 /* STT_* */
	uint8_t binding; /* STB_* */
	bool is_dynamic; /* from .dynsym; .symtab, if there is one, usually repeats it */
};

struct elf_file {
	struct Elf *elf;  /* libelf's handle, for libdw */
	int fd;		  /* -1 for an image in memory */
	uint16_t machine; /* EM_* */
	uint16_t type;	  /* ET_EXEC, or ET_DYN if it can be loaded anywhere */
	bool is_64_bit;
	uint64_t entry;	      /* where a program starts, as linked */
	Elf64_Phdr *segments; /* of every type */
	size_t nr_segments;
	/* The defined symbols of both tables, in no order, after elf_file_load_symbols(). */
	struct elf_symbol *symbols;
	size_t nr_symbols;
	const char **imports; /* the names that it takes from other files, after the same */
	size_t nr_imports;
	struct go_table *go; /* or NULL; after the same. It gives a stripped file its symbols. */
	bool symbols_loaded;
	/* Or NULL: a separate debug file to take .symtab from. Whoever sets it closes it. */
	struct elf_file *debug;
};

/* The descriptor or the memory stays the caller's, and must outlast the result. */
struct elf_file *elf_file_open(int fd, struct error *err);
struct elf_file *elf_file_open_any(int fd, struct error *err); /* even an object file */
struct elf_file *elf_file_open_memory(void *image, size_t size, struct error *err);
void elf_file_close(struct elf_file *file); /* accepts NULL */

static inline bool elf_file_is_native(const struct elf_file *file)
{
	return file->machine == HOST_MACHINE && file->is_64_bit;
}

/* The first segment of a type (PT_*), or NULL. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);

/* Between linked addresses and file offsets, in a loaded segment with all of `flags` (PF_*). */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint32_t flags,
			uint64_t *offset);
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint32_t flags,
			 uint64_t *address);

/* The cursor has failed if these bytes are not all in the file. */
struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);

/* For small pieces of a real file, which libelf would hoard. Returns how many bytes it has read. */
size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* The same by linked address, and no further than the end of its segment. */
size_t elf_file_read_at(const struct elf_file *file, uint64_t address, void *bytes, size_t size);

/*
 * Iterates over the sections of a name, from *index = 0 until false. A NULL `index` asks for just
 * the first.
 */
bool elf_file_section(const struct elf_file *file, const char *name, size_t *index,
		      Elf64_Shdr *header);

bool elf_file_has_section(const struct elf_file *file, const char *name);

/* Whether a section of instructions holds this address. A segment may hold data beside them. */
bool elf_file_is_code(const struct elf_file *file, uint64_t address);

struct elf_code_section {
	const char *name;
	uint64_t address;
	uint64_t size;
};

/* The sections of instructions, by address. The caller frees the array. */
struct elf_code_section *elf_file_code_sections(const struct elf_file *file, size_t *count);

/* Does its work once. A stripped file has no symbols, which is no error. */
int elf_file_load_symbols(struct elf_file *file, struct error *err);

/* The string at an offset in a table that ends in a NUL; "" past its end. */
const char *elf_string_at(struct cursor table, uint64_t offset);

/* Fails, and names the part that cannot be read. */
int elf_fail_damaged(const char *part, struct error *err);

// SPDX-License-Identifier: MIT
#include "symbols/dwarf_copy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "symbols/decompress.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define NAME_SIZE sizeof(((struct dwarf_head *)NULL)->names[0])

static const char *const names[NR_DWARF_SECTIONS] = {
	[DWARF_INFO] = "info",
	[DWARF_TYPES] = "types",
	[DWARF_ABBREV] = "abbrev",
	[DWARF_STR] = "str",
	[DWARF_STR_OFFSETS] = "str_offsets",
	[DWARF_LINE] = "line",
	[DWARF_LINE_STR] = "line_str",
	[DWARF_ADDR] = "addr",
	[DWARF_RANGES] = "ranges",
	[DWARF_RNGLISTS] = "rnglists",
	[DWARF_LOC] = "loc",
	[DWARF_LOCLISTS] = "loclists",
	[DWARF_FRAME] = "frame",
	[DWARF_CU_INDEX] = "cu_index",
};

struct copying {
	const struct elf_file *file;
	struct buf *copy;
	uint64_t max_size;
};

/* A section as it is in the file. */
struct stored {
	char name[NAME_SIZE + 1];
	Elf64_Shdr header;
	bool is_gnu; /* compressed in the older way, which shows in the name */
};

static void write_name(char *name, size_t size, enum dwarf_section section, bool is_split,
		       bool is_gnu)
{
	snprintf(name, size, ".%sdebug_%s%s", is_gnu ? "z" : "", names[section],
		 is_split && section != DWARF_CU_INDEX ? ".dwo" : "");
}

/* Iterates from *index = 0. A .dwo file may have a section of one name for each unit. */
static bool next_stored(const struct elf_file *file, enum dwarf_section section, bool is_split,
			size_t *index, struct stored *stored)
{
	size_t start = *index;

	for (int is_gnu = 0; is_gnu <= 1; is_gnu++) {
		*index = start;
		stored->is_gnu = is_gnu;
		write_name(stored->name, sizeof(stored->name), section, is_split, is_gnu);
		if (elf_file_section(file, stored->name, index, &stored->header))
			return stored->header.sh_type != SHT_NOBITS;
	}
	return false;
}

bool dwarf_section_exists(const struct elf_file *file, enum dwarf_section section, bool is_split)
{
	struct stored stored;
	size_t index = 0;

	return next_stored(file, section, is_split, &index, &stored);
}

static int check_room(const struct copying *copying, uint64_t size, struct error *err)
{
	if (size > copying->max_size || copying->copy->len + size > copying->max_size)
		return fail(err,
			    "it would take more than %" PRIu64
			    " MiB, the limit for a file of its size",
			    copying->max_size >> 20);
	return 0;
}

static int fail_damaged(const struct stored *stored, struct error *err)
{
	return fail(err, "its section %s is damaged", stored->name);
}

static int read_stored(const struct copying *copying, const struct stored *stored, struct buf *out,
		       struct error *err)
{
	uint64_t size = stored->header.sh_size;

	if (check_room(copying, size, err))
		return -1;
	for (size_t done = 0, got; done < size; done += got, out->len += got) {
		got = elf_file_read(copying->file, stored->header.sh_offset + done,
				    buf_room(out, size - done), size - done);
		if (!got)
			return fail_damaged(stored, err);
	}
	return 0;
}

/* Returns the method, ELFCOMPRESS_*, or 0. */
static uint32_t take_compression_header(struct cursor *in, const struct stored *stored, size_t word,
					uint64_t *size)
{
	uint32_t method;

	if (stored->is_gnu) {
		const char *mark = cursor_take(in, 4);

		*size = __builtin_bswap64(cursor_u64(in));
		return mark && !memcmp(mark, "ZLIB", 4) ? ELFCOMPRESS_ZLIB : 0;
	}
	method = cursor_uint(in, word);
	*size = cursor_uint(in, word);
	cursor_take(in, word);
	return method;
}

static int add_compressed(const struct copying *copying, const struct stored *stored,
			  struct error *err)
{
	AUTO(buf_free) struct buf bytes = {};
	struct cursor in;
	uint32_t method;
	uint64_t size;

	if (read_stored(copying, stored, &bytes, err))
		return -1;
	in = cursor_over(buf_string(&bytes), bytes.len);
	method = take_compression_header(&in, stored, copying->file->is_64_bit ? 8 : 4, &size);
	if (in.failed || (method != ELFCOMPRESS_ZLIB && method != ELFCOMPRESS_ZSTD))
		return fail(err, "its section %s is compressed in an unknown way", stored->name);
	if (check_room(copying, size, err))
		return -1;
	if (!(method == ELFCOMPRESS_ZLIB ? decompress_zlib : decompress_zstd)(in, size,
									      copying->copy))
		return fail_damaged(stored, err);
	return 0;
}

static int add_section(const struct copying *copying, enum dwarf_section section, bool is_split,
		       struct error *err)
{
	struct buf *copy = copying->copy;
	size_t start = copy->len, index = 0;
	struct dwarf_head *head;
	struct stored stored;

	while (next_stored(copying->file, section, is_split, &index, &stored)) {
		bool is_compressed = stored.is_gnu || stored.header.sh_flags & SHF_COMPRESSED;

		if (is_compressed ? add_compressed(copying, &stored, err)
				  : read_stored(copying, &stored, copy, err))
			return -1;
	}
	if (copy->len == start)
		return 0;
	head = (struct dwarf_head *)copy->data;
	/* Newer versions of libdw would look a unit up in the index a second time. */
	if (section != DWARF_CU_INDEX)
		write_name(head->names[section + 1], NAME_SIZE, section, is_split, false);
	head->sections[section] = (Elf64_Shdr){
		.sh_name = (section + 1) * NAME_SIZE,
		.sh_type = SHT_PROGBITS,
		.sh_offset = start,
		.sh_size = copy->len - start,
		.sh_addralign = 1,
	};
	buf_fill(copy, 0, DWARF_PADDING);
	return 0;
}

static void add_head(struct buf *copy, uint16_t machine)
{
	struct dwarf_head head = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_DYN,
			.e_machine = machine,
			.e_version = EV_CURRENT,
			.e_shoff = offsetof(struct dwarf_head, null_section),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = 2 + NR_DWARF_SECTIONS,
			.e_shstrndx = 1,
		},
		.names_section = {
			.sh_type = SHT_STRTAB,
			.sh_offset = offsetof(struct dwarf_head, names),
			.sh_size = sizeof(head.names),
		},
	};

	buf_add(copy, &head, sizeof(head));
}

int dwarf_copy(struct buf *copy, const struct elf_file *file, unsigned int wanted, bool is_split,
	       struct error *err)
{
	struct copying copying = { file, copy };
	struct stat status;

	if (fstat(file->fd, &status))
		return fail_errno(err, errno, "its size is unknown");
	copying.max_size = MIN(max_decompressed_size(status.st_size), MAX_DWARF_SIZE);
	add_head(copy, file->machine);
	for (int section = 0; section < NR_DWARF_SECTIONS; section++)
		if (wanted >> section & 1 && add_section(&copying, section, is_split, err))
			return -1;
	return 0;
}

struct cursor dwarf_copy_section(const struct buf *copy, enum dwarf_section section)
{
	const Elf64_Shdr *header = &((const struct dwarf_head *)copy->data)->sections[section];

	return cursor_over(copy->data + header->sh_offset, header->sh_size);
}

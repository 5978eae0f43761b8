// SPDX-License-Identifier: MIT
/* libdw finds the rule for an address, but does not tell where an entry starts and ends. */
#include "code/eh_frame.h"

#include <dwarf.h>

#include "base/mem.h"

#define FORMAT_BITS 0x0f
#define BASE_BITS 0x70
#define MAX_COMMON_SIZE 64 /* of the part that is read here */

struct section {
	struct cursor bytes;
	uint64_t address;
};

/* What a common entry (CIE) says of the layout of those that refer to it (FDEs). */
struct encodings {
	uint8_t range;
	uint8_t handlers;
};

static uint64_t take_number(struct cursor *in, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_u32(in);
	default:
		cursor_fail(in);
		return 0;
	}
}

static uint64_t take_pointer(const struct section *section, struct cursor *in, uint8_t encoding)
{
	uint64_t here = section->address + (in->at - section->bytes.at);
	uint64_t number = take_number(in, encoding);

	if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
		return number ? here + number : 0;
	if (encoding & BASE_BITS)
		cursor_fail(in);
	return number;
}

static bool read_common(const struct section *section, uint64_t offset, struct encodings *found)
{
	struct cursor in = section->bytes;
	const char *letters;

	*found = (struct encodings){ DW_EH_PE_absptr, DW_EH_PE_omit };
	cursor_take(&in, offset);
	in = cursor_slice(&in, cursor_u32(&in));
	in.left = MIN(in.left, MAX_COMMON_SIZE);
	cursor_take(&in, 5); /* its mark and version */
	letters = cursor_string(&in);
	if (*letters != 'z')
		return !*letters && !in.failed;
	/* Two factors, the return register, and the size of what the letters stand for. */
	for (int i = 0; i < 4; i++)
		cursor_varint(&in);
	while (*++letters) {
		if (*letters == 'R')
			found->range = cursor_u8(&in);
		else if (*letters == 'L')
			found->handlers = cursor_u8(&in);
		else if (*letters == 'P')
			take_number(&in, cursor_u8(&in));
	}
	return !in.failed;
}

static bool read_range(const struct section *section, struct cursor in, struct unwind_range *range)
{
	uint64_t offset = in.at - section->bytes.at;
	uint32_t to_common = cursor_u32(&in);
	struct encodings encodings;

	if (!to_common || !read_common(section, offset - to_common, &encodings))
		return false;
	*range = (struct unwind_range){ .start = take_pointer(section, &in, encodings.range) };
	range->size = take_number(&in, encodings.range);
	if (encodings.handlers != DW_EH_PE_omit && cursor_varint(&in))
		range->handlers = take_pointer(section, &in, encodings.handlers);
	return !in.failed && range->size;
}

struct unwind_range *eh_frame_ranges(const struct elf_file *file, size_t *count)
{
	struct unwind_range *ranges = NULL, range;
	struct section section;
	Elf64_Shdr header;

	*count = 0;
	if (!elf_file_section(file, ".eh_frame", NULL, &header))
		return NULL;
	section.bytes = elf_file_bytes(file, header.sh_offset, header.sh_size);
	section.address = header.sh_addr;
	for (struct cursor in = section.bytes; in.left;)
		if (read_range(&section, cursor_slice(&in, cursor_u32(&in)), &range))
			*ARRAY_PUSH(ranges, *count) = range;
	return ranges;
}

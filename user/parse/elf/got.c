// SPDX-License-Identifier: MIT
#include "parse/elf/got.h"

#include "parse/elf/elf_loading.h"

void got_free(struct got *got)
{
	idmap_free(&got->slots, NULL);
}

static struct cursor section_bytes(const struct elf_file *file, const char *name)
{
	Elf64_Shdr header;

	if (!elf_file_section(file, name, NULL, &header))
		return cursor_over("", 0);
	return elf_file_bytes(file, header.sh_offset, header.sh_size);
}

static void read_slots(struct got *got)
{
	uint32_t wanted = got->file->machine == EM_X86_64 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT;
	struct cursor relocations = section_bytes(got->file, ".rela.dyn");
	struct cursor symbols = section_bytes(got->file, ".dynsym");
	Elf64_Rela relocation;
	Elf64_Sym symbol;

	while (relocations.left >= sizeof(relocation)) {
		memcpy(&relocation, cursor_take(&relocations, sizeof(relocation)),
		       sizeof(relocation));
		if (ELF64_R_TYPE(relocation.r_info) != wanted || !relocation.r_offset ||
		    ELF64_R_SYM(relocation.r_info) >= symbols.left / sizeof(symbol))
			continue;
		memcpy(&symbol, symbols.at + ELF64_R_SYM(relocation.r_info) * sizeof(symbol),
		       sizeof(symbol));
		if (symbol.st_shndx != SHN_UNDEF)
			idmap_put(&got->slots, symbol.st_value, (void *)relocation.r_offset);
	}
}

uint64_t got_slot_of(struct got *got, uint64_t variable)
{
	if (!got->is_read && !elf_file_is_program(got->file))
		read_slots(got);
	got->is_read = true;
	return (uint64_t)idmap_get(&got->slots, variable);
}

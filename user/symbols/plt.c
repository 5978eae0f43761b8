// SPDX-License-Identifier: MIT
/*
 * Linkers order and pad stubs in different ways. But each stub jumps through a slot of the global
 * offset table, and the relocation of that slot names the function.
 */
#include "symbols/plt.h"

#include <gelf.h>

#include "base/hashmap.h"
#include "base/mem.h"

#define X86_BND "\xf2"
#define X86_ENDBR "\xf3\x0f\x1e\xfa"
#define X86_JUMP "\xff\x25"
#define X86_LOAD_R11 "\x41\xbb"
#define ARM64_BTI_C 0xd503245f
#define ARM64_PUSH_X16_X30 0xa9bf7bf0

static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct stubs {
	struct plt_entry *entries;
	size_t count;
	struct idmap by_slot; /* to the index of the entry, plus one */
};

static void add_stub(struct stubs *stubs, uint64_t address, uint64_t size, uint64_t slot)
{
	*ARRAY_PUSH(stubs->entries, stubs->count) =
		(struct plt_entry){ .address = address, .size = size };
	idmap_put(&stubs->by_slot, slot, (void *)stubs->count);
}

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t len = strlen(bytes);

	return code->left >= len && !memcmp(code->at, bytes, len) && cursor_take(code, len);
}

/* mold does not say how large its stubs are. A short one is a bare jump, and so is the next. */
static uint64_t x86_stub_size(struct cursor code, const Elf64_Shdr *section)
{
	bool is_short = skip_bytes(&code, X86_JUMP) && cursor_take(&code, 6) &&
			(!code.left || skip_bytes(&code, X86_JUMP));

	return is_short || section->sh_entsize == 8 ? 8 : 16;
}

/* [endbr64] [mov $INDEX, %r11d] [bnd] jmp *SLOT(%rip) */
static void scan_x86(struct stubs *stubs, struct cursor code, const Elf64_Shdr *section)
{
	uint64_t size = x86_stub_size(code, section);

	for (uint64_t address = section->sh_addr; code.left >= size; address += size) {
		struct cursor stub = cursor_slice(&code, size);
		int32_t distance;

		skip_bytes(&stub, X86_ENDBR);
		if (skip_bytes(&stub, X86_LOAD_R11))
			cursor_u32(&stub);
		skip_bytes(&stub, X86_BND);
		if (!skip_bytes(&stub, X86_JUMP))
			continue;
		distance = (int32_t)cursor_u32(&stub);
		add_stub(stubs, address, size, address + size - stub.left + distance);
	}
}

/* [bti c] adrp x16, SLOT; ldr x17, [x16, :lo12:SLOT]; add; br x17 */
static void scan_arm64(struct stubs *stubs, struct cursor code, const Elf64_Shdr *section)
{
	uint32_t before = 0, adrp = 0;

	for (uint64_t address = section->sh_addr - 4; code.left >= 4; address += 4) {
		uint32_t load = cursor_u32(&code);

		if ((adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
			uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
			int64_t distance = (int64_t)(int32_t)(pages << 11) * 2;
			uint64_t slot = (address & ~0xfffULL) + distance + (load >> 10 & 0xfff) * 8;
			uint64_t lead = before == ARM64_BTI_C ? 4 : 0;

			add_stub(stubs, address - lead, 16 + lead, slot);
		}
		before = adrp;
		adrp = load;
	}
}

static void name_stubs(struct stubs *stubs, const struct elf_file *file, const char *section_name)
{
	Elf_Data *relocations, *symbols;
	GElf_Shdr header, symbols_header;
	size_t index = 0;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!elf_file_section(file, section_name, &index, &header) || header.sh_type != SHT_RELA ||
	    !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &symbols_header))
		return;
	relocations = elf_getdata(elf_getscn(file->elf, index), NULL);
	symbols = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		size_t position = (size_t)idmap_get(&stubs->by_slot, relocation.r_offset);
		int number = (int)GELF_R_SYM(relocation.r_info);

		if (!position)
			continue;
		if (!number)
			stubs->entries[position - 1].resolver = relocation.r_addend;
		else if (gelf_getsym(symbols, number, &symbol))
			stubs->entries[position - 1].name =
				elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
	}
}

struct plt_entry *plt_read(const struct elf_file *file, size_t *count)
{
	struct stubs stubs = {};
	Elf64_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct cursor code;

		if (!elf_file_section(file, sections[i], NULL, &header))
			continue;
		code = elf_file_bytes(file, header.sh_offset, header.sh_size);
		if (file->machine == EM_X86_64)
			scan_x86(&stubs, code, &header);
		else if (file->machine == EM_AARCH64)
			scan_arm64(&stubs, code, &header);
	}
	if (stubs.count) {
		name_stubs(&stubs, file, ".rela.plt");
		name_stubs(&stubs, file, ".rela.dyn");
	}
	idmap_free(&stubs.by_slot, NULL);
	*count = stubs.count;
	return stubs.entries;
}

/* To bind a function lazily, its stub pushes an index, and then the table's head one more word. */
static int x86_words_pushed(struct cursor stub, size_t offset)
{
	static const struct {
		const char *opcode;
		uint8_t operand_size;
		int8_t before, after; /* words on the stack; -1 for as they were */
	} steps[] = {
		{ X86_ENDBR, 0, -1, -1 },    { X86_BND, 0, -1, -1 }, { X86_JUMP, 4, -1, -1 },
		{ X86_LOAD_R11, 4, -1, -1 }, { "\x68", 4, 0, 1 }, /* push $INDEX */
		{ "\x41\x53", 0, 0, 1 },			  /* push %r11 */
		{ "\xff\x35", 4, 1, 2 },			  /* push SLOT(%rip) */
	};
	const uint8_t *start = stub.at;
	int words = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps);) {
		if (!skip_bytes(&stub, steps[i].opcode)) {
			i++;
			continue;
		}
		cursor_take(&stub, steps[i].operand_size);
		if ((size_t)(stub.at - start) > offset)
			return MAX(words, steps[i].before);
		words = MAX(words, steps[i].after);
		i = 0;
	}
	return words;
}

/* Only the table's head, of 32 bytes, pushes anything. */
static int arm64_words_pushed(struct cursor table, uint64_t offset)
{
	for (uint64_t at = 0; at < offset && offset < 32; at += 4)
		if (cursor_u32(&table) == ARM64_PUSH_X16_X30)
			return 2;
	return 0;
}

int plt_words_pushed(const struct elf_file *file, uint64_t address)
{
	bool is_x86 = file->machine == EM_X86_64;
	Elf64_Shdr header;
	uint8_t code[16];

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		uint64_t offset, start;
		size_t size;

		if (!elf_file_section(file, sections[i], NULL, &header) ||
		    address - header.sh_addr >= header.sh_size)
			continue;
		offset = address - header.sh_addr;
		start = is_x86 ? offset - offset % sizeof(code) : 0;
		size = elf_file_read(file, header.sh_offset + start, code, sizeof(code));
		return is_x86 ? x86_words_pushed(cursor_over(code, size), offset - start)
			      : arm64_words_pushed(cursor_over(code, size), offset);
	}
	return -1;
}

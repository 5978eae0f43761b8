// SPDX-License-Identifier: MIT
#include "code/rounds.h"

#include "base/mem.h"
#include "code/routine.h"
#include "parse/elf/instruction.h"

bool may_loop_to_start(const struct elf_file *file, const struct elf_symbol *symbol)
{
	bool is_x86 = file->machine == EM_X86_64;
	size_t size = MIN(symbol->size, MAX_ROUTINE_SIZE);
	uint8_t *bytes AUTO_FREE = xcalloc(size + GUESS_SIZE, 1);
	uint64_t target;

	size = elf_file_read_at(file, symbol->address, bytes, size);
	for (size_t at = 0; at < size; at += is_x86 ? 1 : 4)
		if ((is_x86 ? guess_x86 : guess_arm64)(bytes + at, symbol->address + at, &target) ==
			    FLOW_JUMP &&
		    target == symbol->address)
			return true;
	return false;
}

static bool add_site(const struct elf_file *file, struct site_list *sites, struct probe_site site)
{
	site.to_function = (int64_t)(sites->items[0].address - site.address);
	if (!elf_file_offset_of(file, site.address, PF_X, &site.offset) ||
	    !can_be_probed_within(file, site.offset))
		return false;
	*ARRAY_PUSH(sites->items, sites->count) = site;
	return true;
}

/* One that does not go by the flags always leaves its mark, and the next instruction voids it. */
static void add_jump(const struct elf_file *file, struct site_list *sites,
		     const struct instruction *jump)
{
	const struct probe_site passed = { .role = SITE_ARRIVAL,
					   .address = jump->address + jump->size };
	const struct probe_site site = { .role = SITE_JUMP,
					 .address = jump->address,
					 .is_own = true,
					 .taken_if = jump->taken_if == NOT_BY_FLAGS
							     ? ALWAYS_TAKEN
							     : jump->taken_if };
	size_t count = sites->count;

	if (add_site(file, sites, site) &&
	    (jump->taken_if != NOT_BY_FLAGS || add_site(file, sites, passed)))
		sites->items[0].follows_jump = true;
	else
		sites->count = count;
}

void skip_rounds(const struct elf_file *file, const struct elf_symbol *symbol, uint64_t head,
		 struct site_list *sites)
{
	struct routine routine AUTO(routine_free) = { 0 };

	routine_decode(&routine, file, symbol->address, symbol->address + symbol->size);
	for (size_t i = 0; i < routine.count && routine.items[i].flow != FLOW_UNKNOWN; i++)
		if (routine.items[i].flow == FLOW_JUMP && routine.items[i].target == head)
			add_jump(file, sites, &routine.items[i]);
}

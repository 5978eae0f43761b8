// SPDX-License-Identifier: MIT
#include "code/routine.h"

#include "base/mem.h"

bool routine_decode(struct routine *routine, const struct elf_file *file, uint64_t start,
		    uint64_t end)
{
	size_t size = end - start;
	uint8_t *bytes AUTO_FREE = size <= MAX_ROUTINE_SIZE ? xreallocarray(NULL, size, 1) : NULL;
	struct cursor code = cursor_over(bytes, size);

	routine_free(routine);
	if (!bytes || elf_file_read_at(file, start, bytes, size) != size)
		return false;
	routine->start = start;
	routine->end = end;
	while (code.left) {
		uint64_t address = end - code.left;

		*ARRAY_PUSH(routine->items, routine->count) =
			file->machine == EM_X86_64 ? decode_x86(&code, address)
						   : decode_arm64(&code, address);
	}
	return routine->count;
}

void routine_free(struct routine *routine)
{
	free(routine->items);
	*routine = (struct routine){ 0 };
}

size_t routine_index_from(const struct routine *routine, uint64_t address)
{
	size_t low = 0, high = routine->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (routine->items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct instruction *routine_find(const struct routine *routine, uint64_t address)
{
	size_t index = routine_index_from(routine, address);

	return index < routine->count && routine->items[index].address == address
		       ? &routine->items[index]
		       : NULL;
}

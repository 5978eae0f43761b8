// SPDX-License-Identifier: MIT
#include "host/probes/copied_code.h"

static bool covers(const struct mapping *mapping, uint64_t offset)
{
	return offset - mapping->file_offset < mapping->end - mapping->start;
}

/* Whether code from elsewhere directly follows or precedes this mapping. */
static bool borders_on_other_code(const struct proc_maps *maps, size_t index)
{
	const struct mapping *own = &maps->mappings[index];

	if (index && !own[-1].is_data && own[-1].inode != own->inode && own[-1].end == own->start)
		return true;
	return index + 1 < maps->count && !own[1].is_data && own[1].inode != own->inode &&
	       own[1].start == own->end;
}

bool code_is_copied(const struct proc_maps *maps, uint64_t inode, uint64_t offset)
{
	bool has_stand_in = false;
	size_t parts = 0;

	for (size_t i = 0; i < maps->count; i++) {
		const struct mapping *mapping = &maps->mappings[i];

		if (mapping->inode != inode)
			continue;
		if (!mapping->is_data && covers(mapping, offset))
			return false;
		has_stand_in |= borders_on_other_code(maps, i);
		parts++;
	}
	/* A file in one part is only being read, or the loader has just begun on it. */
	return has_stand_in && parts > 1;
}

// SPDX-License-Identifier: MIT
#include "symbols/moved_code.h"

#define MAX_SEGMENTS 64

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return false;
}

bool may_hold_copied_code(const char *path)
{
	return is_anonymous(path) || starts_with(path, "/memfd:") ||
	       starts_with(path, "/dev/hugepages/") || strstr(path, "/libhugetlbfs.tmp");
}

static bool is_loaded(const Elf64_Phdr *segment, bool as_code)
{
	return segment->p_type == PT_LOAD && !(segment->p_flags & PF_X) == !as_code;
}

/* How far from its linked addresses the file lies. */
static bool find_bias(const struct elf_file *file, const struct mapping *anchor, uint64_t *bias)
{
	for (size_t i = 0; i < MIN(file->nr_segments, MAX_SEGMENTS); i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (is_loaded(segment, !anchor->is_data) &&
		    anchor->file_offset < segment->p_offset + segment->p_filesz) {
			*bias = anchor->start - anchor->file_offset + segment->p_offset -
				segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool moved_code_next(const struct elf_file *file, const struct mapping *anchor,
		     const struct mapping *copy, size_t *position, struct mapping *part)
{
	uint64_t bias;

	if (!find_bias(file, anchor, &bias))
		return false;
	while (*position < MIN(file->nr_segments, MAX_SEGMENTS)) {
		const Elf64_Phdr *segment = &file->segments[(*position)++];
		uint64_t start = segment->p_vaddr + bias;

		*part = *anchor;
		part->pid = copy->pid;
		part->is_data = false;
		part->start = MAX(start, copy->start);
		part->end = MIN(start + segment->p_filesz, copy->end);
		part->file_offset = segment->p_offset + part->start - start;
		if (is_loaded(segment, true) && part->start < part->end)
			return true;
	}
	return false;
}

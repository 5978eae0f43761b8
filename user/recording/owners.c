// SPDX-License-Identifier: MIT
#include "recording/owners.h"

#include "base/mem.h"

/* Each number is stored as one more, so that 0 is what is not known. */
void owners_put(struct buf *column, struct strmap *cgroups, const struct record *event)
{
	const char *cgroup = event->event->parts & PART_CGROUP ? event->cgroup : NULL;
	size_t known = cgroups->count;
	const struct strmap_entry *path =
		cgroup ? strmap_add(cgroups, cgroup, strlen(cgroup)) : NULL;

	buf_varint(column, event->event->parts & PART_PPID ? event->ppid + 1U : 0);
	buf_varint(column, event->event->parts & PART_UID ? event->uid + 1U : 0);
	buf_varint(column, path ? path->index + 1 : 0);
	if (path && path->index == known)
		buf_add(column, path->key, path->len + 1);
}

void owners_take(struct owners_reader *reader, struct record *event)
{
	struct cursor *in = &reader->column;
	size_t number;

	/* An older release drops the column from a file that it rewrites. */
	if (!in->left) {
		event->ppid = event->uid = UNKNOWN_ID;
		return;
	}
	event->ppid = take_at_most(in, UINT32_MAX) - 1;
	event->uid = take_at_most(in, UINT32_MAX) - 1;
	number = take_at_most(in, MIN(reader->nr_cgroups + 1, MAX_TABLE_ENTRIES));
	if (number > reader->nr_cgroups)
		*ARRAY_PUSH(reader->cgroups, reader->nr_cgroups) = cursor_string(in);
	event->cgroup = number ? reader->cgroups[number - 1] : NULL;
}

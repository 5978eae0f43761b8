// SPDX-License-Identifier: MIT
#include "symbols/jitdump.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"

#define MAGIC 0x4a695444
#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define COUNTS_CYCLES 1 /* a flag: the times are those of the CPU's own counter */

#define MAX_FILE_SIZE (UINT64_C(16) << 30) /* most of it is code, which is skipped */
#define MAX_NAME_SIZE 1024
/* A record that is further ahead of the events than this must be of another clock. */
#define MAX_LEAD_NS (86400 * NSEC_PER_SEC)

enum {
	CODE_LOAD,
	CODE_MOVE
};

struct entry {
	uint64_t time_ns;
	uint64_t next; /* the offset of the next one */
	uint64_t start;
	uint64_t size;	     /* 0 if it brings no code */
	uint64_t moved_from; /* or 0 */
	const char *name;
	char bytes[RECORD_HEADER_SIZE + 40 + MAX_NAME_SIZE];
};

bool is_jitdump_path(const char *path)
{
	const char *name = basename(path);

	return !fnmatch("jit-[0-9]*.dump", name, 0) ||
	       !fnmatch("jit-[0-9]*.dump (deleted)", name, 0);
}

void jitdump_open(struct jitdump *dump, int fd)
{
	close_fd(&dump->fd);
	range_map_free(&dump->upcoming);
	dump->fd = fd;
	dump->size = dump->applied_to = dump->foreseen_to = dump->due_ns = 0;
}

void jitdump_free(struct jitdump *dump)
{
	jitdump_open(dump, -1);
	jit_functions_clear(&dump->functions);
}

static void read_header(struct jitdump *dump)
{
	uint8_t bytes[FILE_HEADER_SIZE];
	ssize_t got = pread(dump->fd, bytes, sizeof(bytes), 0);
	struct cursor in = cursor_over(bytes, MAX(got, 0));
	uint32_t magic = cursor_u32(&in), version = cursor_u32(&in), size = cursor_u32(&in);

	cursor_take(&in, 20); /* the machine, the pid and the time */
	dump->is_timed = !(cursor_u64(&in) & COUNTS_CYCLES);
	if (!in.failed && magic == MAGIC && version <= 2 && size >= FILE_HEADER_SIZE)
		dump->applied_to = size;
}

void jitdump_update(struct jitdump *dump)
{
	struct stat status;

	if (dump->fd < 0 || fstat(dump->fd, &status))
		return;
	if (!dump->applied_to)
		read_header(dump);
	dump->size = dump->applied_to ? MIN((uint64_t)status.st_size, MAX_FILE_SIZE) : 0;
}

static void read_code(struct cursor *in, uint32_t kind, struct entry *entry)
{
	cursor_take(in, 16); /* the pid, the tid, and an address that repeats the next */
	entry->moved_from = kind == CODE_MOVE ? cursor_u64(in) : 0;
	entry->start = cursor_u64(in);
	entry->size = cursor_u64(in);
	cursor_u64(in); /* a serial number */
	entry->name = kind == CODE_LOAD && !in->failed ? (const char *)in->at : "";
}

/* False at the end, where a record that is still being written is left for later. */
static bool read_entry(const struct jitdump *dump, uint64_t offset, struct entry *entry)
{
	ssize_t got = offset < dump->size ? pread(dump->fd, entry->bytes, sizeof(entry->bytes) - 1,
						  (off_t)offset)
					  : 0;
	struct cursor in = cursor_over(entry->bytes, MAX(got, 0));
	uint32_t kind = cursor_u32(&in), size = cursor_u32(&in);

	entry->time_ns = cursor_u64(&in);
	entry->next = offset + size;
	if (in.failed || size < RECORD_HEADER_SIZE || entry->next > dump->size)
		return false;
	in.left = MIN(in.left, size - RECORD_HEADER_SIZE);
	entry->bytes[RECORD_HEADER_SIZE + in.left] = '\0';
	entry->size = 0;
	if (kind == CODE_LOAD || kind == CODE_MOVE)
		read_code(&in, kind, entry);
	return true;
}

/* NULL for code that was moved from where there was none. */
static const char *name_of(const struct entry *entry, const struct range_map *functions)
{
	const struct range *old;

	if (!entry->moved_from)
		return entry->name;
	old = range_map_find(functions, entry->moved_from);
	return old ? old->value : NULL;
}

void jitdump_advance(struct jitdump *dump, uint64_t time_ns)
{
	struct entry entry;

	while (dump->due_ns <= time_ns && read_entry(dump, dump->applied_to, &entry)) {
		const char *name;

		if (dump->is_timed && entry.time_ns > time_ns &&
		    entry.time_ns - time_ns < MAX_LEAD_NS) {
			dump->due_ns = entry.time_ns;
			return;
		}
		name = entry.size ? name_of(&entry, &dump->functions.by_address) : NULL;
		if (name)
			jit_functions_add(&dump->functions, entry.start, entry.size, name);
		dump->applied_to = entry.next;
	}
}

static void add_upcoming(struct jitdump *dump, const struct entry *entry)
{
	struct names *names = &dump->functions.names;
	const char *name =
		name_of(entry, &dump->upcoming) ?: name_of(entry, &dump->functions.by_address);

	if (!name || !*name || range_map_find(&dump->upcoming, entry->start) ||
	    MAX(dump->upcoming.count, names->texts.count) >= MAX_JIT_FUNCTIONS)
		return;
	range_map_put(&dump->upcoming, (struct range){ entry->start, entry->start + entry->size, 0,
						       (void *)names_symbol(names, name) });
}

const struct range *jitdump_foresee(struct jitdump *dump, uint64_t address)
{
	struct entry entry;

	if (dump->foreseen_to <= dump->applied_to) {
		range_map_free(&dump->upcoming);
		dump->foreseen_to = dump->applied_to;
	}
	while (!range_map_find(&dump->upcoming, address) &&
	       read_entry(dump, dump->foreseen_to, &entry)) {
		if (entry.size)
			add_upcoming(dump, &entry);
		dump->foreseen_to = entry.next;
	}
	return range_map_find(&dump->upcoming, address);
}

// SPDX-License-Identifier: MIT
#include "host/process/introductions.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/mem.h"

#define MAX_KNOWN 65536

void introductions_see(struct introductions *all, const struct record *task)
{
	/* Other threads may have a few events after the exit, so a pid is not forgotten then. */
	if (all->known.count >= MAX_KNOWN)
		introductions_free(all);
	if (task->tid == task->pid)
		idmap_put(&all->known, task->pid, all);
}

bool introduce(struct introductions *all, uint32_t pid, struct record *record)
{
	char *name AUTO_FREE = NULL;

	if (idmap_get(&all->known, pid))
		return false;
	idmap_put(&all->known, pid, all);
	name = read_text_at(AT_FDCWD, "/proc/%u/comm", pid);
	if (!name)
		return false;
	*record = (struct record){ .kind = RECORD_COMM, .pid = pid, .tid = pid };
	memcpy(record->comm, name, strnlen(name, COMM_SIZE - 1));
	return true;
}

void introductions_free(struct introductions *all)
{
	idmap_free(&all->known, NULL);
}

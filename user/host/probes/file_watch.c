// SPDX-License-Identifier: MIT
#include "host/probes/file_watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "host/probes/file_change.h"

static struct stat status_of(const struct probe_file *file)
{
	struct stat status = { 0 };

	fstat(file->fd, &status);
	return status;
}

struct file_watch file_watch_start(const struct probe_file *file)
{
	return (struct file_watch){ file, probe_file_change(file) == FILE_UNCHANGED,
				    status_of(file).st_nlink };
}

bool file_watch_is_due(const struct file_watch *watch)
{
	return probe_file_change(watch->file) != FILE_UNCHANGED;
}

static bool was_replaced_meanwhile(const struct file_watch *watch)
{
	return watch->was_at_path || (watch->was_linked && !status_of(watch->file).st_nlink);
}

/* Nothing tells which libraries a process has had, so any that began since may have the new one. */
static bool may_use_new_library(const struct file_watch *watch, const struct file_use *use)
{
	struct timespec changed = status_of(watch->file).st_ctim;

	if (!was_replaced_meanwhile(watch))
		return false;
	return use->last_exec_ns > changed.tv_sec * NSEC_PER_SEC + changed.tv_nsec ||
	       (use->may_map_unseen && file_version_at(AT_FDCWD, watch->file->path).inode);
}

static char *say_replaced(const struct probe_file *file)
{
	return xasprintf(
		"%s was replaced, and the new file has no probes; trace it once it is in place",
		file->path);
}

char *file_watch_check(const struct file_watch *watch, const struct file_use *use)
{
	const struct probe_file *file = watch->file;
	enum file_change change = probe_file_change(file);

	if (change == FILE_OVERWRITTEN && use->was_unwritten)
		change = probe_file_is_at_path(file) ? FILE_UNCHANGED : FILE_REPLACED;
	switch (change) {
	case FILE_OVERWRITTEN:
		return xasprintf(
			"%s was overwritten, and its probes no longer fit it; trace it once it is in place",
			file->path);
	case FILE_COPIED_UP:
		if (file->is_program ? !use->has_run && !use->namesake_has_run
				     : !use->last_exec_ns && !use->may_map_unseen)
			return NULL;
		return xasprintf(
			"%s was changed on an overlay, and its copy in the upper layer has no probes; run again",
			file->path);
	case FILE_REPLACED:
		if (file->is_program ? !use->namesake_has_run : !may_use_new_library(watch, use))
			return NULL;
		return say_replaced(file);
	default:
		return NULL;
	}
}

char *file_watch_check_process(const struct file_watch *watch, const struct proc_maps *maps)
{
	uint64_t successor = file_version_at(AT_FDCWD, watch->file->path).inode;

	if (!watch->was_at_path || !successor || successor == watch->file->version.inode)
		return NULL;
	for (size_t i = 0; i < maps->count; i++)
		if (maps->mappings[i].inode == successor && !maps->mappings[i].is_data)
			return say_replaced(watch->file);
	return NULL;
}

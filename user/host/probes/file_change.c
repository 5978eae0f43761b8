// SPDX-License-Identifier: MIT
#include "host/probes/file_change.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"

static uint64_t stamp_ns(struct statx_timestamp stamp)
{
	return stamp.tv_sec * NSEC_PER_SEC + stamp.tv_nsec;
}

struct file_version file_version_at(int fd, const char *path)
{
	struct statx status;

	if (statx(fd, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status))
		return (struct file_version){ 0 };
	return (struct file_version){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.size = status.stx_size,
		.written_ns = stamp_ns(status.stx_mtime),
		.born_ns = stamp_ns(status.stx_btime),
	};
}

bool probe_file_is_at_path(const struct probe_file *file)
{
	struct file_version named = file_version_at(AT_FDCWD, file->path);

	return named.device == file->version.device && named.inode == file->version.inode;
}

enum file_change probe_file_change(const struct probe_file *file)
{
	struct file_version held = file_version_at(file->fd, "");

	if (held.born_ns != file->version.born_ns)
		return FILE_COPIED_UP;
	if (held.size != file->version.size || held.written_ns != file->version.written_ns)
		return FILE_OVERWRITTEN;
	return probe_file_is_at_path(file) ? FILE_UNCHANGED : FILE_REPLACED;
}

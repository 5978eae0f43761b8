// SPDX-License-Identifier: MIT
#include "host/machine/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/mem.h"

char *cgroup_root(struct error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && !root && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "cgroup2"))
			root = xstrdup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	if (!root)
		error_set(err, STATUS_FAILED, 0,
			  "cgroup v2 is not mounted; run `mount -t cgroup2 none /sys/fs/cgroup`");
	return root;
}

static char *directory_of(const char *root, const char *name)
{
	return strncmp(name, root, strlen(root)) ? xasprintf("%s/%s", root, name) : xstrdup(name);
}

static int fail_to_open(const char *root, const char *name, int code, struct error *err)
{
	error_set(err, STATUS_FAILED, code, "cannot open cgroup %s", name);
	return error_append(err, "; name a directory under %s", root);
}

int cgroup_open(const char *name, struct error *err)
{
	char *root AUTO_FREE = cgroup_root(err);
	char *path AUTO_FREE = root ? directory_of(root, name) : NULL;
	int fd;

	if (!root)
		return -1;
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 ? fd : fail_to_open(root, name, errno, err);
}

uint64_t cgroup_id(const char *root, const char *name)
{
	char *directory AUTO_FREE = directory_of(root, name);
	struct stat status;

	return stat(directory, &status) ? 0 : status.st_ino;
}

char *cgroup_path(const char *root, const char *name, struct error *err)
{
	char *given AUTO_FREE = directory_of(root, name);
	char *directory AUTO_FREE = xasprintf("%s/", given);
	char *path AUTO_FREE = realpath(directory, NULL);
	size_t len = strlen(root);

	if (path && !strncmp(path, root, len) && (!path[len] || path[len] == '/'))
		return xstrdup(path + len + !!path[len]);
	fail_to_open(root, name, path ? ENOENT : errno, err);
	return NULL;
}

// SPDX-License-Identifier: MIT
#include "host/machine/cgroup_names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "host/machine/cgroup.h"

#define MAX_REMEMBERED 65536
/* The type of a file handle that is just the id. */
#define FILEID_KERNFS 0xfe

struct cgroup_names {
	char *root;
	int root_fd;
	struct idmap by_id;
};

static int open_by_id(const struct cgroup_names *names, uint64_t id)
{
	struct file_handle *handle AUTO_FREE = xcalloc(1, sizeof(*handle) + sizeof(id));

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	return open_by_handle_at(names->root_fd, handle, O_PATH | O_CLOEXEC);
}

struct cgroup_names *cgroup_names_open(struct error *err)
{
	struct cgroup_names *names = xcalloc(1, sizeof(*names));
	int trial AUTO_CLOSE = -1;

	names->root = cgroup_root(err);
	names->root_fd = names->root ? cgroup_open(names->root, err) : -1;
	if (names->root_fd >= 0) {
		trial = open_by_id(names, 1);
		if (trial >= 0 || errno != EPERM)
			return names;
		error_set(err, STATUS_FAILED, 0,
			  "may not look up the names of cgroups; run as root, or with "
			  "CAP_DAC_READ_SEARCH");
	}
	cgroup_names_close(names);
	return NULL;
}

void cgroup_names_close(struct cgroup_names *names)
{
	if (!names)
		return;
	idmap_free(&names->by_id, free);
	close_fd(&names->root_fd);
	free(names->root);
	free(names);
}

static char *look_up(const struct cgroup_names *names, uint64_t id)
{
	int fd AUTO_CLOSE = open_by_id(names, id);
	char *link AUTO_FREE = xasprintf("/proc/self/fd/%d", fd);
	char *path AUTO_FREE = fd < 0 ? NULL : realpath(link, NULL);
	size_t len = strlen(names->root);

	if (!path || strncmp(path, names->root, len) != 0)
		return xasprintf("[%" PRIu64 "]", id);
	return xstrdup(path[len] ? path + len : "/");
}

const char *cgroup_name(struct cgroup_names *names, uint64_t id)
{
	char *name = idmap_get(&names->by_id, id);

	if (name)
		return name;
	if (names->by_id.count == MAX_REMEMBERED)
		idmap_free(&names->by_id, free);
	name = look_up(names, id);
	idmap_put(&names->by_id, id, name);
	return name;
}

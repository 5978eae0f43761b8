// SPDX-License-Identifier: MIT
#include "host/machine/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <string.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/new_syscalls.h"

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

int tracefs_mount(bool writable)
{
	int context AUTO_CLOSE = sys_fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || sys_fsconfig(context, FSCONFIG_CMD_CREATE))
		return -1;
	return sys_fsmount(context, FSMOUNT_CLOEXEC, writable ? 0 : MOUNT_ATTR_RDONLY);
}

static int open_private_mount(void)
{
	int mount AUTO_CLOSE = tracefs_mount(false);

	return mount < 0 ? -1 : openat(mount, "events", DIRECTORY_FLAGS);
}

int tracefs_open(const char *root, struct error *err)
{
	char *path AUTO_FREE = xasprintf("%s/sys/kernel/tracing/events", root);
	int events = open(path, DIRECTORY_FLAGS);

	if (events < 0 && errno == ENOENT && !*root)
		events = open_private_mount();
	if (events >= 0)
		return events;
	error_set(err, STATUS_FAILED, errno, "cannot read the kernel's tracepoints");
	if (err->code == EACCES)
		return error_append(err, "; " TO_READ_TRACEFS);
	if (err->code == EPERM)
		return error_append(err, "; run as root, or with CAP_SYS_ADMIN, or have tracefs "
					 "mounted on /sys/kernel/tracing");
	return error_append(err, "; the kernel needs CONFIG_EVENT_TRACING");
}

/* A name without wildcards is its only candidate, which spares reading a large directory. */
static void read_candidates(struct directory *candidates, int events, const char *path,
			    const char *glob)
{
	if (strpbrk(glob, "*?[\\"))
		directory_read(candidates, events, "%s", path);
	else
		*ARRAY_PUSH(candidates->names, candidates->count) = xstrdup(glob);
}

/* Other files lie among the tracepoints, and ftrace's own record types cannot be enabled. */
static bool is_tracepoint(int events, const char *system, const char *name)
{
	char *path AUTO_FREE = xasprintf("%s/%s/id", system, name);

	return strcmp(system, "ftrace") != 0 &&
	       (!faccessat(events, path, F_OK, AT_EACCESS) || errno == EACCES);
}

static int each_in_system(int events, const char *system, const char *glob,
			  tracepoint_handler *handle, void *context)
{
	struct directory names AUTO(directory_free) = { 0 };
	int result = 0;

	read_candidates(&names, events, system, glob);
	for (size_t i = 0; i < names.count && !result; i++)
		if (!fnmatch(glob, names.names[i], 0) &&
		    is_tracepoint(events, system, names.names[i]))
			result = handle(context, system, names.names[i]);
	return result;
}

int tracefs_each(int events, const char *system_glob, const char *name_glob,
		 tracepoint_handler *handle, void *context)
{
	struct directory systems AUTO(directory_free) = { 0 };
	int result = 0;

	read_candidates(&systems, events, ".", system_glob);
	for (size_t i = 0; i < systems.count && !result; i++)
		if (!fnmatch(system_glob, systems.names[i], 0) &&
		    fnmatch(OUR_GROUP_PREFIX "*", systems.names[i], 0))
			result = each_in_system(events, systems.names[i], name_glob, handle,
						context);
	return result;
}

// SPDX-License-Identifier: MIT
#include "host/keeper/definitions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/keeper/heirs.h"
#include "host/keeper/route.h"
#include "host/machine/tracefs.h"
#include "model/counts.h"

#define GROUP_FORMAT OUR_GROUP_PREFIX "%08" PRIx32
#define CLEANING_BYTE (1LL << 32) /* past those of all groups */
/* An exiting heir holds on to an event for a moment after we have closed ours. */
#define RELEASE_POLL_US 5000
#define RELEASE_POLLS 1000

struct definitions {
	int root;
	int list; /* uprobe_events, for the locks */
	int event_users;
	uint32_t number;
	unsigned int nr_made;
};

struct definition {
	char *name; /* GROUP/EVENT */
	uint64_t id;
};

/* Never with O_TRUNC, which deletes everyone's events. */
static int open_to_append(int root, const char *name)
{
	return openat(root, name, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static int open_list(int root)
{
	return open_to_append(root, "uprobe_events");
}

bool definitions_are_allowed(void)
{
	int root AUTO_CLOSE = tracefs_mount(true);
	int list AUTO_CLOSE = open_list(root);

	return list >= 0;
}

/* The lock goes with the last descriptor of `list`. */
static bool claim_group(int list, uint32_t number)
{
	return !fcntl(list, F_OFD_SETLK,
		      &(struct flock){ .l_type = F_WRLCK, .l_start = number, .l_len = 1 });
}

/*
 * While the kernel lets go of an event it holds a lock, for up to 0.1 s, that every fork and exit
 * of an heir needs. So a run starts only once the run before it has cleaned up.
 */
static void set_cleaning(int list, bool is_cleaning)
{
	fcntl(list, F_OFD_SETLKW,
	      &(struct flock){ .l_type = is_cleaning ? F_WRLCK : F_UNLCK,
			       .l_start = CLEANING_BYTE,
			       .l_len = 1 });
}

static bool command(const struct definitions *group, const char *file, struct buf *lines)
{
	int fd AUTO_CLOSE = open_to_append(group->root, file);

	return fd >= 0 && write(fd, lines->data, lines->len) == (ssize_t)lines->len;
}

/* Takes over `name`. The id is 0 if there is no such event. */
static struct definition *look_up(const struct definitions *group, char *name)
{
	char *id AUTO_FREE = read_text_at(group->root, "events/%s/id", name);

	return xmemdup(&(struct definition){ name, id ? strtoull(id, NULL, 10) : 0 },
		       sizeof(struct definition));
}

struct perf_event_attr definition_attr(const struct definition *definition)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = definition->id,
		.disabled = true,
	};
}

/*
 * Some kernels, 6.1.170 for one, do not refuse to delete an event that is in use, and free its live
 * probes. So we look at the count of its users, through a perf event that patches nothing.
 */
static bool await_last_user(const struct definitions *group, const struct definition *definition,
			    struct fd_list *users, int polls)
{
	struct perf_event_attr attr = definition_attr(definition);
	struct error ignored;
	int own AUTO_CLOSE = -1;

	attr.enable_on_exec = true;
	tag_event(&attr);
	own = perf_event_open_at(&attr, (struct perf_place){ 0, NO_CPU, NO_GROUP, false },
				 definition->name, &ignored);
	fd_list_close(users);
	/* One that the kernel will not enable has no users. */
	if (own < 0)
		return ignored.code != EMFILE && ignored.code != ENOMEM && ignored.code != EACCES;
	while (count_event_users(group->event_users, CURRENT_TASK, &attr) != 1) {
		if (!polls--)
			return false;
		usleep(RELEASE_POLL_US);
	}
	return true;
}

static void remove_once_unused(const struct definitions *group, struct definition *definition,
			       struct fd_list *users, int polls)
{
	struct buf line AUTO(buf_free) = { 0 };

	buf_printf(&line, "-:%s\n", definition->name);
	if (definition->id && await_last_user(group, definition, users, polls))
		command(group, "dynamic_events", &line);
	free(definition->name);
	free(definition);
}

void definition_remove(struct definitions *group, struct definition *definition,
		       struct fd_list *users)
{
	set_cleaning(group->list, true);
	remove_once_unused(group, definition, users, RELEASE_POLLS);
	set_cleaning(group->list, false);
}

static void remove_if_abandoned(const struct definitions *own, const char *group)
{
	struct directory events AUTO(directory_free) = { 0 };
	int list AUTO_CLOSE = open_list(own->root);

	if (!claim_group(list, strtoul(group + strlen(OUR_GROUP_PREFIX), NULL, 16)))
		return;
	directory_read(&events, own->root, "events/%s", group);
	for (size_t i = 0; i < events.count; i++)
		remove_once_unused(own, look_up(own, xasprintf("%s/%s", group, events.names[i])),
				   &(struct fd_list){ 0 }, 0);
}

struct definitions *definitions_open(int event_users, struct error *err)
{
	struct directory groups AUTO(directory_free) = { 0 };
	struct definitions own = { .root = tracefs_mount(true), .event_users = event_users };

	own.list = open_list(own.root);
	if (own.list < 0 || getrandom(&own.number, sizeof(own.number), GRND_INSECURE) < 0 ||
	    !claim_group(own.list, own.number)) {
		error_set(err, STATUS_FAILED, errno, "cannot define probes in tracefs");
		error_append(err, "; use --probe-scope file");
		return NULL;
	}
	set_cleaning(own.list, true);
	directory_read(&groups, own.root, "events");
	for (size_t i = 0; i < groups.count; i++)
		if (!strncmp(groups.names[i], OUR_GROUP_PREFIX, strlen(OUR_GROUP_PREFIX)))
			remove_if_abandoned(&own, groups.names[i]);
	set_cleaning(own.list, false);
	return xmemdup(&own, sizeof(own));
}

static char *next_name(struct definitions *group)
{
	return xasprintf(GROUP_FORMAT "/e%u", group->number, group->nr_made++);
}

/* Takes over `name`. */
static struct definition *define(struct definitions *group, char *name, const char *file,
				 struct buf *lines)
{
	int code = command(group, file, lines) ? 0 : errno;
	struct definition *definition = look_up(group, name);

	if (!code && definition->id)
		return definition;
	definition_remove(group, definition, &(struct fd_list){ 0 });
	errno = code ?: ENOENT;
	return NULL;
}

struct definition *definition_add(struct definitions *group, const struct uprobe_batch *batch)
{
	char *name = next_name(group);
	struct file_link link = route_link_to(batch->file);
	struct buf lines AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < batch->count; i++)
		buf_printf(&lines, "%c:%s %s:0x%" PRIx64 "(0x%" PRIx64 ")\n",
			   batch->is_return ? 'r' : 'p', name, link.path,
			   batch->breakpoints[i].offset, batch->breakpoints[i].semaphore);
	return define(group, name, "uprobe_events", &lines);
}

struct definition *definition_add_kretprobe(struct definitions *group, const char *place,
					    unsigned int open_calls)
{
	char *name = next_name(group);
	struct buf line AUTO(buf_free) = { 0 };

	buf_printf(&line, "r%u:%s %s\n", open_calls, name, place);
	return define(group, name, "kprobe_events", &line);
}

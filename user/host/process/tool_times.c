// SPDX-License-Identifier: MIT
#include "host/process/tool_times.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/cpus.h"
#include "host/process/threads.h"

/* The places of utime and of cutime in /proc/PID/stat, counted from the state. */
#define OWN_TIMES_FIELD 11
#define CHILD_TIMES_FIELD 13

struct times {
	uint64_t wall;
	uint64_t user;
	uint64_t system;
};

/* A task or a CPU. The first has the wall time too. */
struct account {
	uint32_t id;
	struct times last;
	struct times counted; /* and not yet handed over */
};

struct tool_times {
	struct count_source source;
	const struct target *target;
	const struct event *const *events;
	size_t nr_events;
	struct account *accounts;
	size_t nr_accounts;
	struct id_list descendants; /* of --children, which add to the first account */
	bool needs_proc;
	bool enabled;
	bool lost_task;
};

static struct tool_times *times_of(struct count_source *source)
{
	return container_of(source, struct tool_times, source);
}

/* The number that follows `skip` words of `text`, from clock ticks to nanoseconds. */
static uint64_t ticks_at(const char *text, int skip)
{
	for (; skip; skip--) {
		text += strspn(text, " ");
		text += strcspn(text, " ");
	}
	return strtoull(text, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

static bool read_task(const struct target *target, uint32_t id, struct times *now)
{
	bool is_thread = target->kind == TARGET_THREADS;
	char *text AUTO_FREE = is_thread ? read_text_at(AT_FDCWD, "/proc/%u/task/%u/stat", id, id)
					 : read_text_at(AT_FDCWD, "/proc/%u/stat", id);
	const char *fields = text ? strrchr(text, ')') : NULL;

	if (!fields++)
		return false;
	now->user = ticks_at(fields, OWN_TIMES_FIELD);
	now->system = ticks_at(fields, OWN_TIMES_FIELD + 1);
	if (!is_thread) {
		now->user += ticks_at(fields, CHILD_TIMES_FIELD);
		now->system += ticks_at(fields, CHILD_TIMES_FIELD + 1);
	}
	return true;
}

static void read_cpu(const char *proc_stat, uint32_t cpu, struct times *now)
{
	char start[32];
	const char *line;

	snprintf(start, sizeof(start), "\ncpu%u ", cpu);
	line = strstr(proc_stat, start);
	if (!line)
		return;
	now->user = ticks_at(line, 1) + ticks_at(line, 2); /* and nice */
	now->system = ticks_at(line, 3);
}

static void advance(struct account *account, struct times now, bool counts)
{
	now.user = MAX(now.user, account->last.user);
	now.system = MAX(now.system, account->last.system);
	if (counts) {
		account->counted.wall += now.wall - account->last.wall;
		account->counted.user += now.user - account->last.user;
		account->counted.system += now.system - account->last.system;
	}
	account->last = now;
}

/*
 * A parent takes over the times of a child that it reaps, so only their sum grows steadily. It
 * falls if the child went to someone else.
 */
static void read_family(struct tool_times *times, struct times *sum)
{
	const struct id_list *lists[] = { &times->target->ids, &times->descendants };
	struct times *last = &times->accounts->last;

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		for (size_t i = 0; i < lists[list]->count; i++) {
			struct times one = { 0 };

			if (!read_task(times->target, lists[list]->ids[i], &one))
				times->lost_task |= lists[list] != &times->descendants;
			sum->user += one.user;
			sum->system += one.system;
		}
	}
	times->lost_task |= sum->user < last->user || sum->system < last->system;
	last->user = MIN(last->user, sum->user);
	last->system = MIN(last->system, sum->system);
}

static void update(struct tool_times *times)
{
	enum target_kind kind = times->target->kind;
	uint64_t wall = monotonic_ns();
	char *proc_stat AUTO_FREE = times->needs_proc && kind == TARGET_SYSTEM
					    ? read_text_at(AT_FDCWD, "/proc/stat")
					    : NULL;

	for (size_t i = 0; i < times->nr_accounts; i++) {
		struct account *account = &times->accounts[i];
		struct times now = { .wall = i ? 0 : wall };

		if (proc_stat)
			read_cpu(proc_stat, account->id, &now);
		else if (times->descendants.count)
			read_family(times, &now);
		else if (times->needs_proc && !read_task(times->target, account->id, &now))
			times->lost_task |= kind != TARGET_COMMAND;
		advance(account, now, times->enabled);
	}
}

static int enable(struct count_source *source, bool on, struct error *err UNUSED)
{
	update(times_of(source));
	times_of(source)->enabled = on;
	return 0;
}

static int collect(struct count_source *source, count_row_handler *handle, void *context,
		   struct error *err UNUSED)
{
	struct tool_times *times = times_of(source);
	struct reading *readings AUTO_FREE = xcalloc(times->nr_events, sizeof(*readings));

	if (times->enabled)
		update(times);
	for (size_t i = 0; i < times->nr_accounts; i++) {
		struct account *account = &times->accounts[i];
		bool is_cpu = times->target->kind == TARGET_SYSTEM;
		struct count_row row = { { .cpu = is_cpu ? (int)account->id : NO_CPU }, readings };

		for (size_t event = 0; event < times->nr_events; event++) {
			enum event_kind kind = times->events[event]->kind;
			uint64_t ns = kind == EVENT_USER_TIME	  ? account->counted.user
				      : kind == EVENT_SYSTEM_TIME ? account->counted.system
								  : account->counted.wall;

			readings[event] = (struct reading){ ns, ns, ns };
		}
		account->counted = (struct times){ 0 };
		handle(context, &row);
	}
	return 0;
}

void tool_times_add_rusage(struct count_source *source, const struct rusage *usage)
{
	struct tool_times *times = times_of(source);
	struct account *command = times->accounts;

	if (times->target->kind == TARGET_COMMAND)
		advance(command,
			(struct times){ command->last.wall, timeval_ns(usage->ru_utime),
					timeval_ns(usage->ru_stime) },
			times->enabled);
	times->enabled = false;
}

static void report(struct count_source *source, void (*say)(void *context, const char *line),
		   void *context)
{
	if (times_of(source)->lost_task)
		say(context, "user_time and system_time lack the last stretch of a target that "
			     "exited; count task-clock instead");
}

static void close_source(struct count_source *source)
{
	id_list_free(&times_of(source)->descendants);
	free(times_of(source)->accounts);
	free(times_of(source));
}

struct count_source *tool_times_open(const struct target *target, pid_t command_pid,
				     const struct event *const *events, size_t nr_events,
				     struct error *err)
{
	struct id_list own AUTO(id_list_free) = { 0 };
	const struct id_list *ids = target->ids.count ? &target->ids : &own;
	struct tool_times *times;

	if (target->kind == TARGET_COMMAND)
		id_list_add(&own, command_pid);
	if (target->kind == TARGET_SYSTEM && cpus_online(&target->cpus, &own, err))
		return NULL;

	times = xcalloc(1, sizeof(*times));
	*times = (struct tool_times){
		.source = { .enable = enable,
			    .collect = collect,
			    .report = report,
			    .close = close_source,
			    .wake_fd = -1 },
		.target = target,
		.events = events,
		.nr_events = nr_events,
	};
	for (size_t i = 0; i < nr_events; i++)
		times->needs_proc |= events[i]->kind != EVENT_DURATION_TIME;
	if (times->needs_proc && target->children)
		descendants_of(ids, &times->descendants);
	for (size_t i = 0; i < ids->count && !(i && times->descendants.count); i++)
		ARRAY_PUSH(times->accounts, times->nr_accounts)->id = ids->ids[i];
	return &times->source;
}

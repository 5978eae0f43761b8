// SPDX-License-Identifier: MIT
#include "model/activity.h"

static const struct enumeration disk_ops = {
	(struct enumerator[]){
		{ 0, "read" }, { 1, "write" }, { 2, "flush" }, { 3, "discard" }, { 4, "other" } },
	5
};

static const struct stream_field exec_fields[] = {
	[EXEC_FILENAME] = { "filename", VALUE_STR },
	[EXEC_ARGV] = { "argv", VALUE_STR, .look = LOOK_WORDS },
};

static const struct stream_field exit_fields[] = { { "status", VALUE_INT } };

static const struct stream_field disk_fields[NR_DISK_ARGS] = {
	[DISK_REQUEST] = { "request", VALUE_UINT },
	[DISK_NAME] = { "disk", VALUE_STR, .look = LOOK_BARE },
	[DISK_OP] = { "op", VALUE_UINT, .enumeration = &disk_ops },
	[DISK_BYTES] = { "bytes", VALUE_UINT },
	[DISK_SECTOR] = { "sector", VALUE_UINT },
};

static const struct side {
	const char *event;
	const char *title;
	const struct stream_field *fields;
	size_t nr_fields;
} sides[NR_ACTIVITIES] = {
	[ACTIVITY_EXEC] = { EXEC_EVENT, PROCESS_SPAN, exec_fields, ARRAY_SIZE(exec_fields) },
	[ACTIVITY_EXIT] = { EXIT_EVENT, PROCESS_SPAN, exit_fields, ARRAY_SIZE(exit_fields) },
	[ACTIVITY_ISSUE] = { ISSUE_EVENT, DISK_SPAN, disk_fields, NR_DISK_ARGS },
	[ACTIVITY_COMPLETION] = { COMPLETION_EVENT, DISK_SPAN, disk_fields, 1 },
};

/* A tracepoint is named after the kernel's function. */
static const struct {
	const char *call;
	const char *tracepoint;
} renamed[] = {
	{ "stat", "newstat" },		 { "lstat", "newlstat" },
	{ "fstat", "newfstat" },	 { "uname", "newuname" },
	{ "sendfile", "sendfile64" },	 { "umount2", "umount" },
#ifdef __aarch64__
	{ "fadvise64", "fadvise64_64" }, { "personality", "arm64_personality" },
#endif
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

const char *call_name_in(const char *event_name)
{
	const char *name =
		after(event_name, "syscalls:sys_enter_") ?: after(event_name, "syscalls:sys_exit_");

	for (size_t i = 0; name && i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(name, renamed[i].tracepoint))
			return renamed[i].call;
	return name;
}

const char *call_tracepoint_name(const char *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(call, renamed[i].call))
			return renamed[i].tracepoint;
	return call;
}

enum activity activity_of(const char *event_name, unsigned int use)
{
	const char *call = call_name_in(event_name);

	if (!(use & PART_FOR_SPAN))
		return NO_ACTIVITY;
	if (call)
		return call_execs(call) || call_never_returns(call) ? ACTIVITY_ODD_CALL
								    : ACTIVITY_CALL;
	for (enum activity activity = ACTIVITY_EXEC; activity < NR_ACTIVITIES; activity++)
		if (!strcmp(event_name, sides[activity].event))
			return activity;
	return NO_ACTIVITY;
}

const struct stream_field *activity_fields(enum activity activity, size_t *count)
{
	*count = sides[activity].nr_fields;
	return sides[activity].fields;
}

const char *activity_title(enum activity activity)
{
	return sides[activity].title;
}

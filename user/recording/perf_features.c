// SPDX-License-Identifier: MIT
#include "recording/perf_features.h"

#include <elf.h>

#include "base/mem.h"
#include "recording/perf_sample.h"

#define TRACING_MAGIC "\027\010Dtracing"
#define BUILD_ID_FIELD_SIZE 24
#define MAX_TEXT (64 * 1024)

static char *copy_text(struct cursor bytes, size_t max)
{
	return xstrndup(bytes.left ? (const char *)bytes.at : "", MIN(bytes.left, max));
}

static char *take_string(struct cursor *in)
{
	return copy_text(cursor_slice(in, cursor_u32(in)), MAX_TEXT);
}

static void replace(const char **field, char *text)
{
	free((void *)*field);
	*field = text;
}

/* A pipe may repeat a section without end, so one limit holds for all that they leave behind. */
static bool make_room(struct perf_header *header, size_t size, struct cursor *in)
{
	if (size > MAX_PERF_SECTION_BYTES - header->text_bytes)
		cursor_fail(in);
	if (!in->failed)
		header->text_bytes += size;
	return !in->failed;
}

static size_t events_tracing(const struct perf_header *header, uint64_t id)
{
	size_t count = 0;

	for (size_t i = 0; i < header->nr_events; i++) {
		const struct perf_event_attr *attr = &header->events[i]->attr;

		count += attr->type == PERF_TYPE_TRACEPOINT && attr->config == id;
	}
	return count;
}

/* A format starts with the lines "name: NAME" and "ID: NUMBER". */
static void take_format(struct perf_header *header, const char *system, struct cursor *in)
{
	char *format AUTO_FREE = copy_text(cursor_slice(in, cursor_u64(in)), SIZE_MAX);
	const char *id_line = strstr(format, "\nID: ");
	const char *name = format + strnlen(format, strlen("name: "));
	struct perf_tracepoint *tracepoint;
	size_t users;
	uint64_t id;

	if (!id_line || id_line < name)
		return;
	id = strtoull(id_line + strlen("\nID: "), NULL, 10);
	users = idmap_get(&header->tracepoints, id) ? 0 : events_tracing(header, id);
	if (!users || !make_room(header, users * strlen(format), in))
		return;
	tracepoint = xcalloc(1, sizeof(*tracepoint));
	tracepoint->name = xasprintf("%.255s:%.*s", system, (int)MIN(id_line - name, 255), name);
	tracepoint->format = xstrdup(format);
	idmap_put(&header->tracepoints, id, tracepoint);
}

/* Returns how many more formats the section may hold. */
static size_t take_formats(struct perf_header *header, const char *system, struct cursor *in,
			   size_t allowed)
{
	uint32_t count = cursor_u32(in);

	if (count > allowed)
		cursor_fail(in);
	for (uint32_t i = 0; i < count && !in->failed; i++)
		take_format(header, system, in);
	return allowed - count;
}

/* The start of a trace.dat file, as trace-cmd.dat(5) describes it. */
static void take_tracing_data(struct perf_header *header, struct cursor *in)
{
	const void *magic = cursor_take(in, strlen(TRACING_MAGIC));
	size_t allowed;

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		cursor_fail(in);
	cursor_string(in);	    /* version */
	cursor_take(in, 1 + 1 + 4); /* byte order, size of a long, size of a page */
	for (int i = 0; i < 2; i++) {
		cursor_string(in); /* "header_page", then "header_event" */
		cursor_take(in, cursor_u64(in));
	}
	allowed = take_formats(header, "ftrace", in, MAX_PERF_EVENTS);
	for (uint32_t systems = cursor_u32(in); systems && !in->failed; systems--) {
		const char *system = cursor_string(in);

		allowed = take_formats(header, system, in, allowed);
	}
}

static bool take_build_id(struct perf_header *header, struct cursor *in, uint16_t misc)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_build_id id = { .size = MAX_BUILD_ID };
	struct strmap_entry *entry;
	const uint8_t *field;
	const char *path;

	cursor_u32(in); /* the pid of a guest */
	field = cursor_take(in, BUILD_ID_FIELD_SIZE);
	path = cursor_string(in);
	if (header->build_ids.count == MAX_PERF_BUILD_IDS || !make_room(header, strlen(path), in))
		return false;
	if (is_guest_mode(mode))
		return true;
	memcpy(id.bytes, field, MAX_BUILD_ID);
	if (misc & MISC_BUILD_ID_HAS_SIZE)
		id.size = MIN(field[MAX_BUILD_ID], MAX_BUILD_ID);
	entry = strmap_add(&header->build_ids, path, strlen(path));
	free(entry->value);
	entry->value = xmemdup(&id, sizeof(id));
	return true;
}

static void take_build_ids(struct perf_header *header, struct cursor *in)
{
	while (in->left) {
		uint16_t misc;
		struct cursor body;

		cursor_u32(in); /* type */
		misc = cursor_u16(in);
		body = cursor_slice(in, cursor_u16(in) - sizeof(struct perf_event_header));
		if (!take_build_id(header, &body, misc))
			cursor_fail(in);
	}
}

static void take_hostname(struct perf_header *header, struct cursor *in)
{
	replace(&header->host.name, take_string(in));
}

static void take_release(struct perf_header *header, struct cursor *in)
{
	replace(&header->host.kernel, take_string(in));
}

uint16_t perf_machine(const char *arch)
{
	if (!strcmp(arch, "x86_64"))
		return EM_X86_64;
	return !strcmp(arch, "aarch64") ? EM_AARCH64 : EM_NUM;
}

static void take_arch(struct perf_header *header, struct cursor *in)
{
	char *arch AUTO_FREE = take_string(in);

	header->machine = perf_machine(arch);
}

static void take_command_line(struct perf_header *header, struct cursor *in)
{
	struct buf line = { 0 };

	for (uint32_t left = cursor_u32(in); left && !in->failed && line.len < MAX_TEXT; left--) {
		char *word AUTO_FREE = take_string(in);

		if (line.len)
			buf_char(&line, ' ');
		buf_str(&line, word);
	}
	replace(&header->host.command_line, buf_string(&line));
}

static void take_event_names(struct perf_header *header, struct cursor *in)
{
	uint32_t count = cursor_u32(in);
	uint32_t attr_size = cursor_u32(in);

	for (uint32_t i = 0; i < count && !in->failed; i++) {
		struct perf_header_event *event = i < header->nr_events ? header->events[i] : NULL;
		char *name AUTO_FREE = NULL;
		struct cursor ids;
		uint32_t nr_ids;

		cursor_take(in, attr_size);
		nr_ids = cursor_u32(in);
		name = take_string(in);
		ids = cursor_slice(in, nr_ids * sizeof(uint64_t));
		if (ids.left)
			event = idmap_get(&header->events_by_id, cursor_u64(&ids));
		if (event && !event->name && *name && make_room(header, strlen(name), in))
			event->name = xstrdup(name);
	}
}

static void take_clock(struct perf_header *header, struct cursor *in)
{
	uint32_t version = cursor_u32(in);
	uint64_t wall_ns;

	cursor_u32(in); /* which clock */
	wall_ns = cursor_u64(in);
	header->host.wall_offset_ns = wall_ns - cursor_u64(in);
	header->host.has_wall_offset = version == 1 && !in->failed;
}

static const struct feature {
	const char *name;
	void (*take)(struct perf_header *header, struct cursor *in);
	const char *refusal;
} features[] = {
	[FEATURE_TRACING_DATA] = { "tracepoint formats", take_tracing_data },
	[FEATURE_BUILD_ID] = { "build ids", take_build_ids },
	[FEATURE_HOSTNAME] = { "host name", take_hostname },
	[FEATURE_OSRELEASE] = { "kernel release", take_release },
	[FEATURE_ARCH] = { "architecture", take_arch },
	[FEATURE_CMDLINE] = { "command line", take_command_line },
	[FEATURE_EVENT_DESC] = { "event names", take_event_names },
	[FEATURE_AUXTRACE] = { .refusal =
				       "holds a hardware trace (Intel PT, CoreSight or SPE); "
				       "turn it into samples with `perf inject --itrace --strip`" },
	[FEATURE_STAT] = { .refusal = "holds the counts of `perf stat record`, not events; read it "
				      "with `perf stat report`" },
	[FEATURE_DIR_FORMAT] = { .refusal = "is part of a directory made by `perf record "
					    "--threads`; record again without that flag" },
	[FEATURE_CLOCK_DATA] = { "time of day", take_clock },
};

int perf_feature_check(uint64_t feature, const struct input *input, struct error *err)
{
	if (feature < ARRAY_SIZE(features) && features[feature].refusal)
		return fail(err, "%s %s", input->name, features[feature].refusal);
	return 0;
}

const char *perf_feature_name(uint64_t feature)
{
	return feature < ARRAY_SIZE(features) ? features[feature].name : NULL;
}

bool perf_feature_parse(struct perf_header *header, enum perf_feature feature,
			struct cursor section)
{
	features[feature].take(header, &section);
	return !section.failed;
}

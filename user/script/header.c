// SPDX-License-Identifier: MIT
#include "script/header.h"

#include <inttypes.h>

#include "base/escape.h"
#include "script/times.h"

/* The Firefox profiler knows perf's text by this line. */
#define RULE "# ========\n"

static void add_text(struct buf *out, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	buf_printf(out, "# %s : ", key);
	escape_text(out, text, strlen(text));
	buf_char(out, '\n');
}

static void add_time(struct buf *out, const char *key, uint64_t ns)
{
	buf_printf(out, "# %s : ", key);
	format_seconds(out, ns, false);
	buf_char(out, '\n');
}

static void add_event(struct buf *out, const struct stream_event *event)
{
	struct buf text AUTO(buf_free) = { 0 };

	buf_printf(&text, "name = %s", event->name);
	for (size_t i = 0; i < event_nr_args(event); i++)
		buf_printf(&text, "%s%s", i ? " " : ", args = ", event->fields[i].name);
	if (event->parts & PART_STACK)
		buf_str(&text, ", with call chains");
	add_text(out, "event", buf_string(&text));
}

static void add_totals(struct buf *out, const struct header_totals *totals)
{
	add_text(out, "format", totals->format);
	buf_printf(out, "# events : %" PRIu64 "\n", totals->events);
	buf_printf(out, "# lost events : %" PRIu64 "\n", totals->lost);
	if (totals->events) {
		add_time(out, "time of first sample", totals->first_ns);
		add_time(out, "time of last sample", totals->last_ns);
	}
}

void header_format(const struct stream_info *info, const struct header_totals *totals,
		   struct buf *out)
{
	buf_str(out, RULE);
	for (size_t i = 0; i < info->nr_hosts; i++) {
		add_text(out, "hostname", info->hosts[i].name);
		add_text(out, "os release", info->hosts[i].kernel);
		add_text(out, "cmdline", info->hosts[i].command_line);
	}
	for (size_t i = 0; i < info->nr_events; i++)
		add_event(out, &info->events[i]);
	for (size_t i = 0; i < info->nr_counters; i++)
		add_text(out, "counter", info->counters[i].name);
	if (totals)
		add_totals(out, totals);
	buf_str(out, RULE "#\n");
}

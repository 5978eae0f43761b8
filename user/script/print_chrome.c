// SPDX-License-Identifier: MIT
/* The Trace Event format that the Perfetto UI opens: spans as slices, other events as instants. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "script/formats.h"
#include "script/json.h"
#include "script/timeline.h"
#include "script/times.h"
#include "stages/recent.h"

struct chrome_printer {
	struct printer printer;
	const struct layout *layout;
	struct recent names; /* what each thread was last said to be called */
	uint64_t entries;
	struct buf name;
};

/* An entry's comma leads its line: only then is it known not to be the last. */
static void open_entry(struct chrome_printer *chrome, const char *phase, struct buf *out)
{
	buf_str(out, chrome->entries++ ? ",{" : " {");
	json_string("\"ph\":", phase, out);
}

static void close_entry(struct buf *out)
{
	json_close('}', out);
	buf_char(out, '\n');
}

static void add_microseconds(const char *key, uint64_t ns, struct buf *out)
{
	buf_str(out, key);
	buf_u64(out, ns / NSEC_PER_USEC);
	buf_char(out, '.');
	buf_u64_padded(out, ns % NSEC_PER_USEC, 3, '0');
	buf_char(out, ',');
}

static void add_ids(const struct layout *layout, const struct record *record, uint32_t pid,
		    uint32_t tid, struct buf *out)
{
	json_number("\"pid\":", timeline_id(layout, record, pid), out);
	json_number("\"tid\":", timeline_id(layout, record, tid), out);
}

static void add_metadata(struct chrome_printer *chrome, const char *kind,
			 const struct record *record, struct buf *out)
{
	chrome->name.len = 0;
	timeline_thread_name(chrome->layout, record, record->comm, comm_length(record),
			     &chrome->name);
	open_entry(chrome, "M", out);
	json_string("\"name\":", kind, out);
	add_ids(chrome->layout, record, record->pid, record->tid, out);
	json_string("\"args\":{\"name\":", buf_string(&chrome->name), out);
	json_close('}', out);
	close_entry(out);
}

static void name_thread(struct chrome_printer *chrome, const struct record *record, struct buf *out)
{
	struct recent_entry *known =
		recent_use(&chrome->names, record_identity(chrome->layout->info, record, F_THREAD));

	if (!known->is_new && !memcmp(known->data, record->comm, COMM_SIZE))
		return;
	known->is_new = false;
	memcpy(known->data, record->comm, COMM_SIZE);
	if (record->tid == record->pid)
		add_metadata(chrome, "process_name", record, out);
	add_metadata(chrome, "thread_name", record, out);
}

static void add_name(struct chrome_printer *chrome, const struct line *line, struct buf *out)
{
	chrome->name.len = 0;
	timeline_slice_name(line, &chrome->name);
	buf_str(out, "\"name\":");
	escape_json(out, buf_string(&chrome->name), chrome->name.len);
	buf_char(out, ',');
}

static void add_details(const struct layout *layout, const struct line *line, struct buf *out)
{
	buf_str(out, "\"args\":{");
	if (line->fields & FIELD(TRACE)) {
		const struct value *args = layout_args(line->event, line->record);

		json_args(layout, line, args, out);
		json_truncated(layout, line, args, out);
	}
	json_shares(line, out);
	json_counters(layout, line->record->used, out);
	json_place(line, out);
	json_why(layout, line, out);
	json_close('}', out);
}

static void add_on_thread(struct chrome_printer *chrome, const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	bool is_slice = has_duration(record);

	open_entry(chrome, is_slice ? "X" : "i", out);
	add_name(chrome, line, out);
	add_ids(chrome->layout, record, record->pid, record->tid, out);
	add_microseconds("\"ts\":", record->time_ns - record->duration_ns, out);
	if (is_slice)
		add_microseconds("\"dur\":", record->duration_ns, out);
	else
		buf_str(out, "\"s\":\"t\",");
	add_details(chrome->layout, line, out);
	close_entry(out);
}

/* What need not nest is an asynchronous slice of the process in which it began. */
static void add_async(struct chrome_printer *chrome, const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	uint64_t id = chrome->entries;

	for (int is_end = 0; is_end <= 1; is_end++) {
		open_entry(chrome, is_end ? "e" : "b", out);
		add_name(chrome, line, out);
		json_number("\"cat\":\"span\",\"id\":", id, out);
		add_ids(chrome->layout, record, record->first_pid, record->first_tid, out);
		add_microseconds("\"ts\":", record->time_ns - (is_end ? 0 : record->duration_ns),
				 out);
		if (!is_end)
			add_details(chrome->layout, line, out);
		close_entry(out);
	}
}

static void add_loss(struct chrome_printer *chrome, const struct record *record, struct buf *out)
{
	open_entry(chrome, "i", out);
	buf_str(out, "\"name\":\"lost\",\"pid\":0,\"tid\":0,");
	add_microseconds("\"ts\":", record->time_ns, out);
	buf_printf(out, "\"s\":\"g\",\"args\":{\"lost\":%" PRIu64 "}", record->lost);
	close_entry(out);
}

static void chrome_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct chrome_printer *chrome = container_of(printer, struct chrome_printer, printer);

	if (line->record->kind == RECORD_LOST)
		add_loss(chrome, line->record, out);
	if (!line->event)
		return;
	name_thread(chrome, line->record, out);
	if (line->record->event->parts & PART_OVERLAPS)
		add_async(chrome, line, out);
	else
		add_on_thread(chrome, line, out);
}

static void chrome_finish(struct printer *printer, struct buf *out)
{
	struct chrome_printer *chrome = container_of(printer, struct chrome_printer, printer);

	buf_str(out, "]}\n");
	recent_free(&chrome->names);
	buf_free(&chrome->name);
	free(chrome);
}

struct printer *chrome_start(const struct layout *layout, struct buf *out)
{
	struct chrome_printer *chrome = xcalloc(1, sizeof(*chrome));

	buf_str(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	chrome->printer = (struct printer){ chrome_print, chrome_finish };
	chrome->layout = layout;
	chrome->names.data_size = COMM_SIZE;
	return &chrome->printer;
}

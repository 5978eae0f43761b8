// SPDX-License-Identifier: MIT
/* Lines as perf script prints them. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "model/wait.h"
#include "script/formats.h"
#include "script/head_cache.h"
#include "script/header.h"
#include "script/text_payload.h"
#include "script/times.h"
#include "script/why_text.h"

#define COMM_WIDTH 16
#define ID_WIDTH 7
#define SECONDS_WIDTH 5
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16

struct text_printer {
	struct printer printer;
	const struct layout *layout;
	struct head_cache heads;
	struct calendar calendar;
	struct memo seconds[TIME_DELTA + 1]; /* by time mode */
	struct payload_memory payload;
};

static void add_name(const char *name, struct buf *out)
{
	name = name ?: "[unknown]";
	escape_text(out, name, strlen(name));
}

/* An id that perf does not know is -1. */
static void add_id(uint32_t id, void (*align)(struct buf *, size_t, size_t), struct buf *out)
{
	size_t start = out->len;

	buf_i64(out, (int32_t)id);
	align(out, start, ID_WIDTH);
}

static void format_head(const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	size_t start;

	if (line->fields & FIELD(HOST)) {
		add_name(host_name(record), out);
		buf_char(out, ' ');
	}
	if (line->fields & FIELD(COMM)) {
		start = out->len;
		escape_text(out, record->comm, comm_length(record));
		/* Those who read stacks tell a header from a frame by its first column. */
		if (!line->event || !line->event->shows_stack)
			buf_align_right(out, start, COMM_WIDTH);
		buf_char(out, ' ');
	}
	if (line->fields & (FIELD(PID) | FIELD(TID))) {
		add_id(line->fields & FIELD(PID) ? record->pid : record->tid, buf_align_right, out);
		if (line->fields & FIELD(PID) && line->fields & FIELD(TID)) {
			buf_char(out, '/');
			add_id(record->tid, buf_align_left, out);
		}
		buf_char(out, ' ');
	}
	if (line->fields & FIELD(CPU))
		buf_printf(out, "[%03" PRId32 "] ", (int32_t)record->cpu);
}

static RARE void add_owner(const struct line *line, struct buf *out)
{
	for (enum field field = F_PPID; field <= F_CGROUP; field++) {
		struct value value = field_read_common(field, line->record);

		if (!(line->fields & 1U << field))
			continue;
		buf_printf(out, "%s=", field_name(field));
		if (value.type == VALUE_STR && value_is_known(&value))
			escape_quoted(out, value.bytes, value.len);
		else
			value_format(&value, out);
		buf_char(out, ' ');
	}
}

static inline void add_time(struct text_printer *text, const struct line *line, enum time_mode mode,
			    struct buf *out)
{
	struct memo *seconds = &text->seconds[mode];
	uint64_t ns = mode == TIME_ABSOLUTE   ? line->record->time_ns
		      : mode == TIME_RELATIVE ? line->record->reltime_ns
					      : line->record->deltatime_ns;
	bool nanoseconds = text->layout->style->nanoseconds;
	char *at;

	if (memo_is_stale(seconds, ns / NSEC_PER_SEC))
		buf_u64_padded(&seconds->text, seconds->number, SECONDS_WIDTH, ' ');
	at = put_buf(buf_room(out, seconds->text.len + DIGITS_ROOM), seconds->text);
	at = put_fraction(at, ns % NSEC_PER_SEC, nanoseconds);
	buf_take(out, mempcpy(at, ": ", 2));
}

static void add_times(struct text_printer *text, const struct line *line, struct buf *out)
{
	const struct style *style = text->layout->style;

	if (line->fields & FIELD(TOD)) {
		format_tod(out, &text->calendar, line->record, style->nanoseconds);
		buf_char(out, ' ');
	}
	if (line->fields & FIELD(TIME))
		add_time(text, line, style->time_mode, out);
	if (line->fields & FIELD(RELTIME))
		add_time(text, line, TIME_RELATIVE, out);
	if (line->fields & FIELD(DELTATIME))
		add_time(text, line, TIME_DELTA, out);
}

static void add_frame(const struct frame *frame, unsigned int fields, char indent, struct buf *out)
{
	if (fields & FIELD(IP) || indent != ' ')
		buf_char(out, indent);
	if (fields & FIELD(IP))
		buf_hex_padded(out, frame->ip, ADDRESS_WIDTH, ' ');
	if (fields & FIELD(SYM)) {
		buf_char(out, ' ');
		add_name(frame->sym, out);
		if (frame->sym && fields & FIELD(SYMOFF)) {
			buf_str(out, "+0x");
			buf_hex(out, frame->offset);
		}
	}
	if (frame->inlined) {
		buf_str(out, " (inlined)");
	} else if (fields & FIELD(DSO)) {
		buf_str(out, " (");
		add_name(frame->dso, out);
		if (frame->language && frame->srcline && strrchr(frame->srcline, ':'))
			add_name(strrchr(frame->srcline, ':'), out);
		buf_char(out, ')');
	}
	if (fields & FIELD(SRCLINE) && frame->srcline) {
		buf_str(out, "\n  ");
		add_name(frame->srcline, out);
	}
}

static void add_frames(struct stack stack, const struct line *line, struct buf *out)
{
	for (size_t i = 0; i < stack.depth; i++) {
		add_frame(&stack.frames[i], line->fields, '\t', out);
		buf_char(out, '\n');
	}
}

static void add_stack(const struct line *line, struct buf *out)
{
	add_frames(record_stack(line->record), line, out);
	if (!line->event->shows_waker || !record_waker_stack(line->record).depth)
		return;
	buf_str(out, "\t--\n");
	add_frames(record_waker_stack(line->record), line, out);
}

static void add_event(struct text_printer *text, const struct line *line, struct buf *out)
{
	const struct record *record = line->record;

	if (line->fields & FIELD(PERIOD)) {
		buf_u64_padded(out, record_period(record), PERIOD_WIDTH, ' ');
		buf_char(out, ' ');
	}
	if (line->fields & FIELD(EVENT))
		buf_append(out, &line->event->text_name);
	if (line->fields & FIELD(TRACE))
		text_trace(line, &text->payload, out);
	if (has_duration(record) || record->used || record->nr_carried) {
		/* Measures bring their own space. */
		out->len -= out->len && out->data[out->len - 1] == ' ';
		text_measures(text->layout, line, out);
	}
	if (line->fields & FIELD(ADDR)) {
		if (out->len && !strchr(" \n", out->data[out->len - 1]))
			buf_char(out, ' ');
		buf_hex_padded(out, record->addr, ADDRESS_WIDTH, ' ');
	}
	if (!line->event->shows_stack && line->fields & PLACE_FIELDS)
		add_frame(record_location(record), line->fields, ' ', out);
	buf_char(out, '\n');
	if (record->why)
		why_text(text->layout, record->why, out);
	if (line->event->shows_stack) {
		add_stack(line, out);
		buf_char(out, '\n');
	}
}

static void add_notice(const struct record *record, struct buf *out)
{
	if (record->kind == RECORD_LOST) {
		buf_printf(out, "PERF_RECORD_LOST lost %" PRIu64, record->lost);
	} else if (record->kind == RECORD_COMM) {
		buf_printf(out, "PERF_RECORD_COMM%s: ", record->by_exec ? " exec" : "");
		escape_text(out, record->comm, comm_length(record));
		buf_printf(out, ":%" PRIu32 "/%" PRIu32, record->pid, record->tid);
	} else {
		buf_printf(out, "PERF_RECORD_%s(%" PRIu32 ":%" PRIu32 "):(%" PRIu32 ":%" PRIu32 ")",
			   record->kind == RECORD_FORK ? "FORK" : "EXIT", record->pid, record->tid,
			   record->parent_pid, record->parent_tid);
	}
}

static void text_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct text_printer *text = container_of(printer, struct text_printer, printer);

	if (line->record->kind == RECORD_LOST && !text->layout->style->show_lost)
		return;
	if (line->record->kind == RECORD_CUT)
		return buf_str(out, "# gap\n");
	head_cache_add(&text->heads, line, format_head, out);
	if (line->event && line->fields & OWNER_FIELDS)
		add_owner(line, out);
	add_times(text, line, out);
	if (line->event)
		return add_event(text, line, out);
	add_notice(line->record, out);
	buf_char(out, '\n');
}

static void text_finish(struct printer *printer, struct buf *out UNUSED)
{
	struct text_printer *text = container_of(printer, struct text_printer, printer);

	head_cache_free(&text->heads);
	for (size_t i = 0; i < ARRAY_SIZE(text->seconds); i++)
		buf_free(&text->seconds[i].text);
	payload_memory_free(&text->payload);
	free(text);
}

struct printer *text_start(const struct layout *layout, struct buf *out)
{
	struct text_printer *text = xcalloc(1, sizeof(*text));

	if (layout->style->header)
		header_format(layout->info, NULL, out);
	text->printer = (struct printer){ text_print, text_finish };
	text->layout = layout;
	return &text->printer;
}

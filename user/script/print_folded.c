// SPDX-License-Identifier: MIT
/* Folded stacks: a line for each distinct stack, from the thread's name to the leaf, and a sum. */
#include "base/escape.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "model/summary.h"
#include "model/wait.h"
#include "model/why.h"
#include "script/formats.h"
#include "stages/tables/weights.h"

/* Past this the sums so far are written. Readers add up the lines that repeat a stack. */
#define MAX_HELD_BYTES (64UL << 20)
#define ENTRY_OVERHEAD 192

struct folded_printer {
	struct printer printer;
	bool names_event; /* weights of different events must not add up in one frame */
	struct strmap sums;
	size_t held_bytes;
	struct buf stack;
};

/* Of the `reserved` characters, a semicolon becomes a colon and any other an underscore. */
static void add_name(const char *name, size_t len, const char *reserved, struct buf *out)
{
	size_t start = out->len;

	escape_text(out, name, len);
	for (char *at = buf_string(out) + start; (at = strpbrk(at, reserved));)
		*at = *at == ';' ? ':' : '_';
}

static void add_frame(const struct frame *frame, struct buf *out)
{
	const char *file = frame->dso ? basename(frame->dso) : "unknown";
	bool in_brackets = !frame->sym && *file != '[';
	const char *name = frame->sym ?: file;

	buf_str(out, in_brackets ? ";[" : ";");
	add_name(name, strlen(name), ";", out);
	if (in_brackets)
		buf_char(out, ']');
}

/* The waker's side hangs upside down from the waiter's leaf, and so ends in the waker's name. */
static void add_waker(const struct record *record, struct buf *out)
{
	const struct value *name = &record->args[BLOCKED_WAKER];
	struct stack stack = record_waker_stack(record);

	if (!value_is_known(name) || name->type != VALUE_STR)
		return;
	buf_str(out, ";--");
	for (size_t i = 0; i < stack.depth; i++)
		add_frame(&stack.frames[i], out);
	buf_char(out, ';');
	add_name(name->bytes, name->len, "; ", out);
}

static void add_wait(const struct line *line, struct buf *out)
{
	const struct stream_event *event = line->record->event;

	if (event->parts & PART_FOR_WALL)
		buf_printf(out, ";[%s]", wait_word(event));
	if (event->kind == STREAM_BLOCKED && line->event->shows_waker)
		add_waker(line->record, out);
}

/* A wait may lack its stack, and --wall has running time that no sample fell in. */
static bool has_place(const struct record *record)
{
	if (event_is_wait(record->event) || record->event->parts & PART_FOR_WALL)
		return record_location(record)->ip;
	return record->event->parts & PART_IP;
}

static void add_root(const struct folded_printer *folded, const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	const char *event = record_title(record)->name;

	if (folded->names_event) {
		add_name(event, strlen(event), ";", out);
		buf_char(out, ';');
	}
	if (line->fields & FIELD(HOST)) {
		add_name(host_name(record), strlen(host_name(record)), "; ", out);
		buf_char(out, ';');
	}
	add_name(record->comm, comm_length(record), "; ", out);
	if (line->fields & FIELD(TID)) {
		buf_char(out, '-');
		buf_u64(out, record->tid);
	}
}

static void add_stack(struct stack stack, struct buf *out)
{
	for (size_t i = stack.depth; i--;)
		add_frame(&stack.frames[i], out);
}

static void fold(const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	struct stack stack = line->event->shows_stack ? record_stack(record) : (struct stack){};

	add_stack(stack, out);
	if (!stack.depth && has_place(record))
		add_frame(record_location(record), out);
	if (event_is_wait(record->event))
		add_wait(line, out);
}

static int by_key(const void *left, const void *right)
{
	return strcmp((*(struct strmap_entry *const *)left)->key,
		      (*(struct strmap_entry *const *)right)->key);
}

static void free_sum(void *sum)
{
	summary_free(sum);
	free(sum);
}

static void write_sums(struct folded_printer *folded, struct buf *out)
{
	struct strmap *sums = &folded->sums;

	if (sums->count)
		qsort(sums->entries, sums->count, sizeof(*sums->entries), by_key);
	for (size_t i = 0; i < sums->count; i++) {
		buf_add(out, sums->entries[i]->key, sums->entries[i]->len);
		buf_char(out, ' ');
		amount_format(summary_sum(sums->entries[i]->value), out);
		buf_char(out, '\n');
	}
	strmap_free(sums, free_sum);
	folded->held_bytes = 0;
}

/* To the sum of folded->stack. */
static void add_weight(struct folded_printer *folded, struct value weight)
{
	struct strmap_entry *entry =
		strmap_add(&folded->sums, folded->stack.data, folded->stack.len);

	if (!entry->value) {
		entry->value = xcalloc(1, sizeof(struct summary));
		folded->held_bytes += entry->len + ENTRY_OVERHEAD;
	}
	summary_add(entry->value, &weight, false);
}

/* As --wall would have them, so the span is as wide as its duration. */
static void add_parts(struct folded_printer *folded, const struct why *why)
{
	size_t root = folded->stack.len;

	for (size_t i = 0; i < why->count; i++) {
		const struct why_part *part = &why->parts[i];

		folded->stack.len = root;
		add_stack(why_stack(part), &folded->stack);
		if (part->kind != WHY_RUNNING)
			buf_printf(&folded->stack, ";[%s]", why_kind_name(part->kind));
		add_weight(folded, (struct value){ VALUE_UINT, .u = part->ns });
	}
}

static void folded_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct folded_printer *folded = container_of(printer, struct folded_printer, printer);

	if (!line->event)
		return;
	folded->stack.len = 0;
	add_root(folded, line, &folded->stack);
	if (line->record->why) {
		add_parts(folded, line->record->why);
	} else {
		fold(line, &folded->stack);
		add_weight(folded, record_weight(line->record));
	}
	if (folded->held_bytes > MAX_HELD_BYTES)
		write_sums(folded, out);
}

static void folded_finish(struct printer *printer, struct buf *out)
{
	struct folded_printer *folded = container_of(printer, struct folded_printer, printer);

	write_sums(folded, out);
	buf_free(&folded->stack);
	free(folded);
}

static bool mixes_events(const struct layout *layout)
{
	const char *first = NULL;

	for (size_t i = 0; i < layout->info->nr_events; i++) {
		const struct stream_event *event = &layout->info->events[i];
		const char *name = event->parts & PART_FOR_WALL ? "" : event->name;

		if (layout->parts & PART_TITLE && !(event->parts & PART_TITLE) &&
		    !event_is_wait(event))
			continue;
		first = first ?: name;
		if (strcmp(name, first) != 0)
			return true;
	}
	return false;
}

struct printer *folded_start(const struct layout *layout, struct buf *out UNUSED)
{
	struct folded_printer *folded = xcalloc(1, sizeof(*folded));

	folded->printer = (struct printer){ folded_print, folded_finish };
	folded->names_event = mixes_events(layout);
	return &folded->printer;
}

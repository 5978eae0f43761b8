// SPDX-License-Identifier: MIT
#include "script/why_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "model/frame_name.h"
#include "model/own_frames.h"
#include "model/wait.h"
#include "script/text_payload.h"
#include "script/text_width.h"
#include "script/why_lines.h"

#define MOST_LINES 5
#define MOST_FUNCTIONS 6
#define NARROW_COLUMNS 120
#define TIME_WIDTH 19
#define NARROW_TIME_WIDTH 11

struct page {
	const struct layout *layout;
	uint64_t total_ns;
	size_t columns; /* of the terminal, or 0 */
	struct buf *out;
};

/* The arguments of a template can be longer than all the rest. */
static void add_without_templates(const char *name, struct buf *out)
{
	const char *open = strstr(name, "operator") ? NULL : strchr(name, '<');
	const char *close = open;

	for (int depth = 0; close && *close && (depth += (*close == '<') - (*close == '>'));)
		close++;
	if (!open || open == name || open[-1] == '.' || open[-1] == ':' || !*close)
		return escape_text(out, name, strlen(name));
	escape_text(out, name, open - name);
	buf_str(out, "<>");
	add_without_templates(close + 1, out);
}

/* Runtimes put a method's types, or a function's file, into its name. */
static void add_function(const char *name, struct buf *out)
{
	const char *method = java_method(name), *file = strstr(name, " /");

	if (method)
		escape_text(out, method, strcspn(method, "("));
	else if (file)
		escape_text(out, name, file - name);
	else
		add_without_templates(name, out);
}

static void add_file(const struct frame *frame, struct buf *out)
{
	struct buf name AUTO(buf_free) = {};

	frame_add_name(frame, &name);
	escape_text(out, name.data, name.len);
}

static bool has_file(const struct frame *frame)
{
	return frame->dso && strcmp(frame->dso, "[unknown]") != 0;
}

/* Frames with no name are left out, but for a leaf that is running, or if none has one. */
static void add_functions(const char *before, const struct frame *const *frames, size_t depth,
			  size_t most, bool is_running, struct buf *out)
{
	const char *previous = NULL;
	bool has_names = false;

	for (size_t i = 0; i < depth; i++)
		has_names |= frames[i]->sym != NULL;
	for (size_t i = 0; i < depth && most; i++) {
		const char *name = frames[i]->sym;

		if (name ? previous && !strcmp(name, previous)
			 : i || (!is_running && (has_names || !has_file(*frames))))
			continue;
		buf_str(out, before);
		before = " < ";
		if (name)
			add_function(name, out);
		else
			add_file(frames[i], out);
		most -= name != NULL;
		previous = name;
	}
}

static bool add_arg(const char *before, const struct why_part *part, size_t index, struct buf *out)
{
	struct value value = why_arg(part, index);

	if (!value_is_known(&value))
		return false;
	buf_str(out, before);
	if (value.type == VALUE_STR)
		escape_text(out, value.bytes, value.len);
	else
		value_format(&value, out);
	return true;
}

static void add_times(const struct why_line *line, struct buf *out)
{
	if (line->count > 1)
		buf_printf(out, " (%" PRIu64 "x)", line->count);
}

/* The address of a futex says less than the stack does, and one epoll looks like the next. */
static bool names_object(const struct why_part *part)
{
	struct value object = why_arg(part, BLOCKED_OBJECT);

	return value_bytes_held(&object) && *object.bytes != '0' &&
	       !memmem(object.bytes, object.len, "eventpoll", strlen("eventpoll"));
}

static void add_blocked(const struct why_line *line, size_t functions, struct buf *out)
{
	if (!add_arg("", line->part, BLOCKED_SYSCALL, out))
		buf_str(out, "asleep");
	if (names_object(line->part))
		add_arg(" ", line->part, BLOCKED_OBJECT, out);
	add_times(line, out);
	add_functions(" in ", line->frames, line->depth, functions, false, out);
}

/* After the name of a culprit that did not cause it all. A few odd waits do not count. */
static void add_others(const struct why_line *line, bool in_its_part, struct buf *out)
{
	if (in_its_part || line->others_ns > line->ns / 100)
		buf_str(out, " and others");
}

static bool is_idle(const struct value *name, const struct value *tid)
{
	return !tid->u && value_bytes_held(name) > strlen("swapper") &&
	       !memcmp(name->bytes, "swapper/", strlen("swapper/"));
}

static void add_runq(const struct why_line *line, struct buf *out)
{
	const struct why_part *part = line->part;
	const struct value *args = part->cause->record->args;
	struct why_part longest = { .cause = part->cause };

	if (is_idle(&args[RUNQ_BEHIND], &args[RUNQ_BEHIND_TID])) {
		buf_str(out, "for an idle CPU to wake");
	} else if (add_arg("behind ", &longest, RUNQ_BEHIND, out)) {
		add_arg("-", &longest, RUNQ_BEHIND_TID, out);
		add_others(line, part->differing_args >> RUNQ_BEHIND_TID & 1, out);
	} else {
		buf_str(out, "for a CPU");
	}
	add_times(line, out);
}

static void add_running(const struct why_line *line, size_t functions, struct buf *out)
{
	const char *errand = line->depth > 1 ? kernel_errand(*line->frames) : NULL;
	bool is_spread = line->others_ns > line->ns / 2;

	if (errand) {
		escape_text(out, errand, strlen(errand));
		add_functions(" in ", line->frames + 1, line->depth - 1, functions, false, out);
	} else if (line->depth) {
		add_functions(is_spread ? "under " : "", line->frames, line->depth, functions,
			      !is_spread, out);
	} else {
		buf_str(out, is_spread ? "in several places" : "[unknown]");
	}
}

static void add_causeless(const struct why_part *part, struct buf *out)
{
	static const char *const texts[] = {
		[WHY_RUNNING] = "between samples",
		[WHY_QUEUED] = "before a thread took it up",
		[WHY_LOST] = "events are missing",
	};

	if (part->is_rest)
		buf_str(out, "in too many other places to keep");
	else if (part->kind == WHY_BLOCKED || part->kind == WHY_RUNQ)
		buf_printf(out, "%" PRIu64 " short wait%s", part->count,
			   part->count == 1 ? "" : "s");
	else
		buf_str(out, texts[part->kind]);
}

static void add_what(const struct page *page, const struct why_line *line, size_t functions)
{
	if (!line->part->cause)
		add_causeless(line->part, page->out);
	else if (line->part->kind == WHY_BLOCKED)
		add_blocked(line, functions, page->out);
	else if (line->part->kind == WHY_RUNQ)
		add_runq(line, page->out);
	else
		add_running(line, functions, page->out);
}

static bool has_values(const struct record *link)
{
	for (size_t i = 0; i < link->nr_carried; i++)
		if (value_is_known(&link->carried[i].value))
			return true;
	return false;
}

static void add_thread(const struct record *link, struct buf *out)
{
	escape_text(out, link->comm, comm_length(link));
	buf_printf(out, "-%" PRIu32, link->tid);
}

/* The last link may be a client outside the target, and the one before it the server's holder. */
static void add_values(const struct page *page, const struct why_cause *cause)
{
	size_t count = cause->nr_links;
	const struct record *link;

	while (count && !has_values(cause->links[count - 1]))
		count--;
	if (!count)
		return;
	link = cause->links[count - 1];
	buf_char(page->out, ';');
	if (count < cause->nr_links) {
		buf_char(page->out, ' ');
		add_thread(link, page->out);
		buf_str(page->out, " had");
	}
	for (size_t i = 0; i < link->nr_carried; i++)
		text_carried(page->layout, &link->carried[i], page->out);
}

static bool has_waker(const struct why_part *part)
{
	return part->kind == WHY_BLOCKED && part->cause &&
	       value_is_known(&part->cause->record->args[BLOCKED_WAKER]);
}

static void add_waker(const struct page *page, const struct why_line *line, size_t functions)
{
	const struct why_cause *cause = line->part->cause;
	const struct record *culprit = why_culprit(cause);
	struct stack stack = culprit ? record_stack(culprit) : (struct stack){};
	const struct frame **frames AUTO_FREE = xcalloc(stack.depth, sizeof(*frames));
	struct buf *out = page->out;

	buf_str(out, "woken by ");
	if (!culprit) {
		add_arg("", &(struct why_part){ .cause = line->part->cause }, BLOCKED_WAKER, out);
		return add_others(line, false, out);
	}
	add_thread(culprit, out);
	add_others(line, line->part->has_other_culprits, out);
	add_functions(" in ", frames, telling_frames(stack, frames), functions, false, out);
	if (cause->nr_links > 1)
		buf_printf(out, ", through %zu thread%s", cause->nr_links - 1,
			   cause->nr_links > 2 ? "s" : "");
	add_values(page, cause);
}

static void add_both(const struct page *page, const struct why_line *line, size_t functions)
{
	add_what(page, line, functions);
	if (!has_waker(line->part))
		return;
	buf_str(page->out, "; ");
	add_waker(page, line, (functions + 1) / 2);
}

static bool is_major(const struct page *page, const struct why_line *line)
{
	return line->part->kind == WHY_BLOCKED && line->ns >= page->total_ns / 10;
}

/* Leaves out callers until the line from `start` fits. If that takes too many, it adds nothing. */
static bool add_on_one_line(const struct page *page, const struct why_line *line, size_t start)
{
	size_t fewest = is_major(page, line) ? MOST_FUNCTIONS - 1 : 1, len = page->out->len;

	for (size_t most = MOST_FUNCTIONS; most >= fewest; most--) {
		add_both(page, line, most);
		if (!page->columns || text_width(page->out, start) <= page->columns)
			return true;
		page->out->len = len;
	}
	return false;
}

/* Breaks what was added since `from` between words, but not after the mark of a caller. */
static void wrap(const struct page *page, size_t start, size_t from)
{
	struct buf *out = page->out;
	char *text AUTO_FREE = xstrndup(out->data + from, out->len - from);
	size_t indent = from - start;

	out->len = from;
	for (const char *word = text, *end; *word; word = end) {
		size_t before = out->len;

		end = strchrnul(word + (strncmp(word, " < ", 3) ? 1 : 3), ' ');
		buf_add(out, word, end - word);
		if (word == text || text_width(out, start) <= page->columns)
			continue;
		out->len = before;
		buf_char(out, '\n');
		start = out->len;
		buf_fill(out, ' ', indent);
		buf_add(out, word + 1, end - word - 1);
	}
}

static void add_on_more_lines(const struct page *page, const struct why_line *line, size_t start)
{
	struct buf *out = page->out;
	size_t indent = out->len - start;

	add_what(page, line, is_major(page, line) ? MOST_FUNCTIONS - 1 : 1);
	wrap(page, start, start + indent);
	if (!has_waker(line->part))
		return;
	buf_char(out, '\n');
	start = out->len;
	buf_fill(out, ' ', indent);
	add_waker(page, line, page->columns < NARROW_COLUMNS ? 1 : MOST_FUNCTIONS / 2);
	wrap(page, start, start + indent);
}

static void add_share(const struct page *page, uint64_t ns, const char *kind)
{
	static const char *const units[] = { "us", "ms", "s " };
	bool is_narrow = page->columns && page->columns < NARROW_COLUMNS;
	size_t start = page->out->len, unit = 0;
	double amount = ns / 1e3;

	for (; amount >= 999.995 && unit + 1 < ARRAY_SIZE(units); unit++)
		amount /= 1000;
	buf_printf(page->out, "%.2f %s", amount, units[unit]);
	buf_align_right(page->out, start, is_narrow ? NARROW_TIME_WIDTH : TIME_WIDTH);
	buf_printf(page->out, " %3.0f%%  %-7s  ", 100.0 * ns / page->total_ns, kind);
}

static void add_line(const struct page *page, const struct why_line *line)
{
	size_t start = page->out->len;

	add_share(page, line->ns, why_kind_name(line->part->kind));
	if (!add_on_one_line(page, line, start))
		add_on_more_lines(page, line, start);
	buf_char(page->out, '\n');
}

void why_text(const struct layout *layout, const struct why *why, struct buf *out)
{
	struct page page = { layout, why_total_ns(why), layout->style->columns, out };
	struct why_lines lines AUTO(why_lines_free) = why_lines_make(why);
	uint64_t rest_ns = 0;
	size_t nr_rest = 0;

	for (size_t i = 0; i < lines.count; i++) {
		if (i < MOST_LINES || lines.items[i].part->kind == WHY_LOST) {
			add_line(&page, &lines.items[i]);
		} else {
			rest_ns += lines.items[i].ns;
			nr_rest++;
		}
	}
	if (!nr_rest)
		return;
	add_share(&page, rest_ns, "other");
	buf_printf(out, "%zu more part%s\n", nr_rest, nr_rest == 1 ? "" : "s");
}

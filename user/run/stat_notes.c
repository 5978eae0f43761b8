// SPDX-License-Identifier: MIT
#include "run/stat_notes.h"

#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/escape.h"

/* A terminal that is kept busy would disturb short runs. */
#define PROGRESS_PERIOD_NS (200 * NSEC_PER_MSEC)
#define MAX_STEP_SHOWN 50

/* The cursor goes back to the start of the line, so that what the command prints overwrites it. */
void notes_show_progress(struct notes *notes, const char *step, uint64_t left_ns)
{
	struct buf shown AUTO(buf_free) = { 0 };
	uint64_t now = monotonic_ns();

	if (now - notes->progress_ns < PROGRESS_PERIOD_NS || notes_are_muted(notes) ||
	    !isatty(STDERR_FILENO))
		return;
	escape_text(&shown, step, strnlen(step, MAX_STEP_SHOWN));
	stderr_printf("\033[K%s, about %.0f s left\r", buf_string(&shown),
		      (double)left_ns / NSEC_PER_SEC);
	notes->progress_ns = now;
}

void notes_clear_progress(struct notes *notes)
{
	if (notes->progress_ns)
		stderr_printf("\033[K");
	notes->progress_ns = 0;
}

static void print(struct notes *notes, const char *line)
{
	notes_clear_progress(notes);
	if (notes->share_stream)
		stderr_printf("# ");
	note("%s", line);
}

/* Returns whether the text is new to `known`, which may be NULL. */
PRINTF_LIKE(3, 0)
static bool compose(struct buf *text, struct strmap *known, const char *format, va_list args)
{
	size_t before = known ? known->count : 0;

	buf_vprintf(text, format, args);
	return !known || strmap_add(known, text->data, text->len)->index == before;
}

void notes_say(struct notes *notes, const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;

	va_start(args, format);
	if (!notes_are_muted(notes) && compose(&text, NULL, format, args))
		print(notes, buf_string(&text));
	va_end(args);
}

void notes_advise(struct notes *notes, const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;

	va_start(args, format);
	if (!notes_are_muted(notes) && compose(&text, &notes->given, format, args))
		print(notes, buf_string(&text));
	va_end(args);
}

bool notes_add_loss(struct notes *notes, const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;
	bool is_new;

	va_start(args, format);
	is_new = compose(&text, &notes->losses, format, args);
	va_end(args);
	return is_new;
}

void notes_finish(struct notes *notes)
{
	notes_clear_progress(notes);
	for (size_t i = 0; i < notes->losses.count; i++)
		print(notes, notes->losses.entries[i]->key);
	strmap_free(&notes->given, NULL);
	strmap_free(&notes->losses, NULL);
}

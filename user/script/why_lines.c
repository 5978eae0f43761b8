// SPDX-License-Identifier: MIT
#include "script/why_lines.h"

#include "base/mem.h"
#include "model/own_frames.h"

/* A function with less than one such share of the running time is counted with its caller. */
#define SHARES 10

struct roll_up {
	struct why_lines *lines;
	uint64_t least_ns;
};

static const char *name_from_root(const struct why_line *line, size_t level)
{
	const struct frame *frame = line->frames[line->depth - 1 - level];

	return frame->sym ?: frame->dso ?: "";
}

static size_t shared_depth(const struct why_line *a, const struct why_line *b)
{
	size_t level = 0;

	while (level < MIN(a->depth, b->depth) &&
	       !strcmp(name_from_root(a, level), name_from_root(b, level)))
		level++;
	return level;
}

static int by_path(const void *left, const void *right)
{
	const struct why_line *a = left, *b = right;
	size_t level = shared_depth(a, b);

	if (level == MIN(a->depth, b->depth))
		return COMPARE(a->depth, b->depth) ?: COMPARE(a->part, b->part);
	return strcmp(name_from_root(a, level), name_from_root(b, level));
}

static int by_time(const void *left, const void *right)
{
	const struct why_line *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->part, b->part);
}

/* What is left of the stack is what both have. */
static void join(struct why_line *line, struct why_line more)
{
	size_t depth;

	if (!line->ns || !more.ns) {
		*line = line->ns ? *line : more;
		return;
	}
	depth = shared_depth(line, &more);
	line->is_spread |= more.is_spread || depth < MAX(line->depth, more.depth);
	line->frames += line->depth - depth;
	line->depth = depth;
	line->ns += more.ns;
}

/* The samples are sorted, and share `level` callers. Returns what has got no line. */
static struct why_line roll_up(const struct roll_up *job, const struct why_line *first,
			       const struct why_line *end, size_t level)
{
	struct why_line rest = {};

	for (; first < end && first->depth == level; first++)
		join(&rest, *first);
	for (const struct why_line *next = first; first < end; first = next) {
		while (next < end &&
		       !strcmp(name_from_root(first, level), name_from_root(next, level)))
			next++;
		join(&rest, roll_up(job, first, next, level + 1));
	}
	if (!rest.ns || (level && rest.ns < job->least_ns))
		return rest;
	job->lines->items[job->lines->count++] = rest;
	return (struct why_line){};
}

static struct stack stack_of(const struct why_part *part)
{
	return part->cause ? record_stack(part->cause->record) : (struct stack){};
}

struct why_lines why_lines_make(const struct why *why)
{
	struct why_lines lines = { xcalloc(why->count, sizeof(*lines.items)) };
	struct why_line *samples AUTO_FREE = xcalloc(why->count, sizeof(*samples));
	size_t nr_frames = 0, nr_samples = 0;
	const struct frame **room;
	uint64_t running_ns = 0;

	for (size_t i = 0; i < why->count; i++)
		nr_frames += stack_of(&why->parts[i]).depth;
	room = lines.frames = xcalloc(nr_frames, sizeof(*room));
	for (size_t i = 0; i < why->count; i++) {
		const struct why_part *part = &why->parts[i];
		struct why_line line = { part, part->ns, room,
					 telling_frames(stack_of(part), room) };
		bool is_sample = part->kind == WHY_RUNNING && part->cause;

		*(is_sample ? &samples[nr_samples++] : &lines.items[lines.count++]) = line;
		running_ns += is_sample ? part->ns : 0;
		room += line.depth;
	}
	qsort(samples, nr_samples, sizeof(*samples), by_path);
	roll_up(&(struct roll_up){ &lines, running_ns / SHARES }, samples, samples + nr_samples, 0);
	qsort(lines.items, lines.count, sizeof(*lines.items), by_time);
	return lines;
}

void why_lines_free(struct why_lines *lines)
{
	free(lines->items);
	free(lines->frames);
}

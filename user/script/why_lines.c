// SPDX-License-Identifier: MIT
#include "script/why_lines.h"

#include "base/mem.h"
#include "model/own_frames.h"
#include "model/wait.h"

/* What has less than one such share is counted with its caller, or with a larger wait like it. */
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

static void keep_callers(struct why_line *line, size_t depth)
{
	if (depth < line->depth)
		line->others_ns = line->ns;
	line->frames += line->depth - depth;
	line->depth = depth;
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
	keep_callers(line, depth);
	keep_callers(&more, depth);
	line->ns += more.ns;
	line->others_ns += more.others_ns;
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

/* `room` is for its frames. */
static struct why_line line_for(const struct why_part *part, const struct frame **room)
{
	struct stack stack = why_stack(part);
	const struct frame *errand = NULL;
	size_t depth = telling_frames(stack, room);

	for (size_t i = 0; part->kind == WHY_RUNNING && i < stack.depth; i++)
		errand = kernel_errand(&stack.frames[i]) ? &stack.frames[i] : errand;
	if (errand && !frame_is_in_kernel(*room)) {
		memmove(room + 1, room, depth++ * sizeof(*room));
		*room = errand;
	}
	return (struct why_line){ part, part->ns, room, depth, part->count };
}

static bool are_one_wait(const struct why_line *a, const struct why_line *b)
{
	struct value ours, theirs;

	if (a->part->kind != b->part->kind || !a->part->cause || !b->part->cause)
		return false;
	if (a->part->kind == WHY_RUNQ)
		return true;
	ours = why_arg(a->part, BLOCKED_SYSCALL);
	theirs = why_arg(b->part, BLOCKED_SYSCALL);
	return !values_differ(&ours, &theirs) && shared_depth(a, b) == MAX(a->depth, b->depth);
}

/* Whoever had the CPU, the trouble is the same. A lock's holders are each worth a line. */
static void add_wait(struct why_lines *lines, struct why_line wait, uint64_t least_ns)
{
	bool is_minor = wait.part->kind == WHY_RUNQ || wait.ns < least_ns;

	for (struct why_line *line = lines->items; is_minor && line < lines->items + lines->count;
	     line++) {
		if (are_one_wait(line, &wait)) {
			line->ns += wait.ns;
			line->others_ns += wait.ns;
			line->count += wait.count;
			return;
		}
	}
	lines->items[lines->count++] = wait;
}

struct why_lines why_lines_make(const struct why *why)
{
	struct why_lines lines = { xcalloc(why->count, sizeof(*lines.items)) };
	struct why_line *samples AUTO_FREE = xcalloc(why->count, sizeof(*samples));
	uint64_t total_ns = why_total_ns(why), running_ns = 0;
	size_t nr_frames = 0, nr_samples = 0;
	const struct frame **room;

	for (size_t i = 0; i < why->count; i++)
		nr_frames += why_stack(&why->parts[i]).depth;
	room = lines.frames = xcalloc(nr_frames, sizeof(*room));
	for (size_t i = 0; i < why->count; i++) {
		struct why_line line = line_for(&why->parts[i], room);

		room += line.depth;
		if (line.part->kind == WHY_RUNNING && line.part->cause) {
			samples[nr_samples++] = line;
			running_ns += line.ns;
		} else {
			add_wait(&lines, line, total_ns / SHARES);
		}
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

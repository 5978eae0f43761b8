// SPDX-License-Identifier: MIT
#include "model/why.h"

#include "base/mem.h"
#include "model/record_copy.h"
#include "model/wait.h"

const char *why_kind_name(enum why_kind kind)
{
	static const char *const names[] = {
		[WHY_RUNNING] = "running", [WHY_BLOCKED] = "blocked", [WHY_RUNQ] = "runq",
		[WHY_QUEUED] = "queued",   [WHY_LOST] = "lost",
	};

	return names[kind];
}

void why_cause_release(struct why_cause *cause)
{
	if (!cause || --cause->users)
		return;
	for (size_t i = 0; i < cause->nr_links; i++)
		record_free(cause->links[i]);
	record_free(cause->record);
	free(cause);
}

size_t why_nr_args(const struct why_part *part)
{
	if (!part->cause || part->kind == WHY_RUNNING)
		return 0;
	return part->kind == WHY_BLOCKED ? NR_BLOCKED_ARGS : NR_RUNQ_ARGS;
}

struct value why_arg(const struct why_part *part, size_t index)
{
	struct value value = part->cause->record->args[index];

	if (part->differing_args >> index & 1)
		value.state = VALUE_NULL;
	return value;
}

bool values_differ(const struct value *a, const struct value *b)
{
	if (a->state != b->state || !value_is_known(a))
		return a->state != b->state;
	if (a->type != b->type || value_bytes_held(a) != value_bytes_held(b))
		return true;
	if (a->type == VALUE_STR || a->type == VALUE_BYTES)
		return a->len && memcmp(a->bytes, b->bytes, a->len) != 0;
	return a->u != b->u;
}

static bool culprits_differ(const struct record *a, const struct record *b)
{
	if (!a || !b)
		return a != b;
	if (a->tid != b->tid || a->host != b->host || a->nr_carried != b->nr_carried)
		return true;
	for (size_t i = 0; i < a->nr_carried; i++)
		if (values_differ(&a->carried[i].value, &b->carried[i].value))
			return true;
	return false;
}

static void join_causes(struct why_part *part, const struct why_part *more)
{
	const struct record *ours = part->cause->record, *theirs = more->cause->record;

	for (size_t i = 0; i < why_nr_args(part); i++)
		part->differing_args |= values_differ(&ours->args[i], &theirs->args[i]) << i;
	part->has_other_culprits |=
		culprits_differ(why_culprit(part->cause), why_culprit(more->cause));
	if (more->longest_ns > part->longest_ns) {
		why_cause_release(part->cause);
		part->cause = why_cause_share(more->cause);
	}
}

static void join(struct why_part *part, const struct why_part *more)
{
	if (part->cause != more->cause)
		join_causes(part, more);
	part->ns += more->ns;
	part->count += more->count;
	part->longest_ns = MAX(part->longest_ns, more->longest_ns);
	part->differing_args |= more->differing_args;
	part->has_other_culprits |= more->has_other_culprits;
}

static struct why_part *find_like(const struct why *why, const struct why_part *wanted)
{
	for (struct why_part *part = why->parts; part != why->parts + why->count; part++)
		if (part->kind == wanted->kind && part->is_rest == wanted->is_rest &&
		    (part->cause && wanted->cause ? part->cause->likeness == wanted->cause->likeness
						  : part->cause == wanted->cause))
			return part;
	return NULL;
}

static bool take_room(const struct why *why, const struct why_cause *cause, size_t *room)
{
	size_t bytes = cause->bytes + sizeof(struct why_part);

	if (why->count >= MAX_WHY_PARTS || (room && *room < bytes))
		return false;
	if (room)
		*room -= bytes;
	return true;
}

static void add_part(struct why *why, struct why_part more, size_t *room)
{
	struct why_part *part = why->count ? find_like(why, &more) : NULL;

	if (!part && more.cause && !take_room(why, more.cause, room))
		return add_part(why, (struct why_part){ more.kind, true, more.ns, more.count },
				room);
	if (part) {
		join(part, &more);
	} else {
		part = ARRAY_PUSH(why->parts, why->count);
		*part = more;
		why_cause_share(part->cause);
	}
	for (more = *part; part > why->parts && part[-1].ns < more.ns; part--)
		*part = part[-1];
	*part = more;
}

void why_add(struct why *why, enum why_kind kind, struct why_cause *cause, uint64_t ns,
	     uint64_t count)
{
	if (ns)
		add_part(why, (struct why_part){ kind, false, ns, count, cause, ns }, NULL);
}

void why_merge(struct why *why, const struct why *more, size_t *room)
{
	for (size_t i = 0; i < more->count; i++)
		add_part(why, more->parts[i], room);
}

uint64_t why_total_ns(const struct why *why)
{
	uint64_t total = 0;

	for (size_t i = 0; i < why->count; i++)
		total += why->parts[i].ns;
	return total;
}

void why_free(struct why *why)
{
	for (size_t i = 0; i < why->count; i++)
		why_cause_release(why->parts[i].cause);
	free(why->parts);
	*why = (struct why){};
}

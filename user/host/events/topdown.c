// SPDX-License-Identifier: MIT
#include "host/events/topdown.h"

#include "base/mem.h"
#include "model/event_group.h"

#define CODE_MASK 0xffff
#define SLOTS_CODE 0x0400
/* The metrics are event 0, with the unit masks from 0x80 to 0x87. */
#define METRIC_CODE 0x8000
#define METRIC_MASK 0xf8ff

static bool has_slots(const struct pmus *pmus, uint32_t type)
{
	for (const struct pmu *pmu = pmus->items; pmu < pmus->items + pmus->count; pmu++) {
		char *slots AUTO_FREE = pmu->type == type && pmu->role == PMU_CORE
						? pmu_find_event(pmu, "slots")
						: NULL;

		if (slots)
			return true;
	}
	return false;
}

enum topdown_part topdown_part_of(struct resolver *resolver, const struct event *event)
{
	bool is_slots = (event->attr.config & CODE_MASK) == SLOTS_CODE;
	bool is_metric = (event->attr.config & METRIC_MASK) == METRIC_CODE;

	if (!event_needs_pmu(event) || (!is_slots && !is_metric) ||
	    !has_slots(resolver_pmus(resolver), event->attr.type))
		return NOT_TOPDOWN;
	return is_slots ? TOPDOWN_SLOTS : TOPDOWN_METRIC;
}

static struct event slots_for(const struct event *metric)
{
	const struct perf_event_attr *attr = &metric->attr;
	const char *level = attr->exclude_user == attr->exclude_kernel ? ""
			    : attr->exclude_user		       ? "k"
								       : "u";
	struct event slots = {
		.kind = EVENT_COUNTER,
		.name = metric->pmu ? xasprintf("%s/slots/%s", metric->pmu, level)
				    : xasprintf("slots%s%s", *level ? ":" : "", level),
		.unit = xstrdup(""),
		.scale = 1,
		.cgroup = metric->cgroup ? xstrdup(metric->cgroup) : NULL,
		.attr = *attr,
		.pmu = metric->pmu ? xstrdup(metric->pmu) : NULL,
		.topdown = TOPDOWN_SLOTS,
		.syscall_nr = UNKNOWN_SYSCALL,
	};

	slots.attr.config = SLOTS_CODE;
	for (size_t i = 0; i < metric->cpus.count; i++)
		id_list_add(&slots.cpus, metric->cpus.ids[i]);
	return slots;
}

/* The leader's modifiers decide what is counted for all. */
static bool count_alike(const struct event *a, const struct event *b)
{
	const struct perf_event_attr *x = &a->attr, *y = &b->attr;

	return x->type == y->type && !strcmp(a->cgroup ?: "", b->cgroup ?: "") &&
	       x->exclude_user == y->exclude_user && x->exclude_kernel == y->exclude_kernel &&
	       x->exclude_guest == y->exclude_guest && x->exclude_host == y->exclude_host &&
	       x->pinned == y->pinned && x->exclusive == y->exclusive;
}

/* The events that are to form one group, as indexes into the list. */
struct members {
	const struct event_list *list;
	struct id_list indexes;
};

static const struct event *member_at(const struct members *members, size_t nth)
{
	return &members->list->events[members->indexes.ids[nth]];
}

static const struct event *first_member(const struct members *members, enum topdown_part part)
{
	for (size_t i = 0; i < members->indexes.count; i++)
		if (member_at(members, i)->topdown == part)
			return member_at(members, i);
	return NULL;
}

/* A group has room for each metric once. */
static bool may_join(const struct members *members, const struct event *event)
{
	for (size_t i = 0; i < members->indexes.count; i++)
		if (member_at(members, i)->attr.config == event->attr.config)
			return false;
	return event->topdown && count_alike(member_at(members, 0), event);
}

static void gather(struct members *members, size_t first, bool *taken)
{
	const struct event_list *list = members->list;
	size_t length = group_length(list, first);

	id_list_add(&members->indexes, first);
	for (size_t i = first + 1; i < first + length; i++)
		id_list_add(&members->indexes, i);
	if (length > 1 || !list->events[first].topdown)
		return;
	for (size_t i = first + 1; i < list->count; i += length) {
		length = group_length(list, i);
		if (length == 1 && !taken[i] && may_join(members, &list->events[i])) {
			id_list_add(&members->indexes, i);
			taken[i] = true;
		}
	}
}

static void append(struct event_list *to, struct event event, bool in_group)
{
	event.in_group = in_group;
	*ARRAY_PUSH(to->events, to->count) = event;
}

/* The metrics come right after the leader, so that they stay with it if a weak group breaks up. */
static void append_group(struct event_list *to, const struct members *members)
{
	const struct event *metric = first_member(members, TOPDOWN_METRIC);
	const struct event *leader =
		metric ? first_member(members, TOPDOWN_SLOTS) : member_at(members, 0);

	append(to, leader ? *leader : slots_for(metric), false);
	for (size_t i = 0; i < members->indexes.count; i++)
		if (member_at(members, i)->topdown == TOPDOWN_METRIC)
			append(to, *member_at(members, i), true);
	for (size_t i = 0; i < members->indexes.count; i++)
		if (member_at(members, i)->topdown != TOPDOWN_METRIC &&
		    member_at(members, i) != leader)
			append(to, *member_at(members, i), true);
}

static bool has_metrics(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].topdown == TOPDOWN_METRIC)
			return true;
	return false;
}

void topdown_arrange(struct event_list *list)
{
	struct event_list arranged = { .probes = list->probes };

	if (!has_metrics(list))
		return;

	bool *taken AUTO_FREE = xcalloc(list->count, sizeof(*taken));

	for (size_t i = 0; i < list->count; i += group_length(list, i)) {
		struct members members = { .list = list };

		if (taken[i])
			continue;
		gather(&members, i, taken);
		append_group(&arranged, &members);
		id_list_free(&members.indexes);
	}
	free(list->events);
	*list = arranged;
}

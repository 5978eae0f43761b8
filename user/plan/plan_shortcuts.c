// SPDX-License-Identifier: MIT
#include "plan/plan_shortcuts.h"

#include "base/mem.h"
#include "plan/plan_args.h"
#include "plan/sections.h"

/* A longer record is streamed. Each word costs the verifier a step, and a pad some depth. */
#define ROOM_BESIDE_TEXT 512
#define MAX_TEXT_ROOM 4096

#define IN_RECORD(member) \
	offsetof(struct bt_record, member), sizeof(((struct bt_record *)0)->member)

struct extent {
	size_t offset;
	size_t size;
};

static const struct extent common_extents[NR_COMMON_FIELDS] = {
	[F_COMM] = { IN_RECORD(comm) },
	[F_PID] = { IN_RECORD(pid) },
	[F_TID] = { IN_RECORD(tid) },
	[F_CPU] = { IN_RECORD(cpu) },
};

static const struct event_shortcut *choice_for(const struct plan *plan,
					       const struct shortcuts *shortcuts, size_t site)
{
	const struct plan_site *at = &plan->sites[site];
	static const struct event_shortcut none;

	if (at->abi.total != BT_STREAMED)
		return &none;
	return &shortcuts->by_event[at->event - plan->request.streamed];
}

/*
 * A pad is safe from the programs of other threads, but not from one that interrupts its own.
 * Those of kprobes and tracepoints never interrupt each other, and the rest interrupt nothing.
 */
static bool may_hold(const struct plan *plan, const struct shortcuts *shortcuts)
{
	bool in_thread = false, anywhere = false, pays = false;

	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct event_shortcut *choice = choice_for(plan, shortcuts, i);
		enum hook hook = plan->sites[i].hook;

		if (choice->part)
			*(hook == HOOK_KPROBE || hook == HOOK_TRACEPOINT ? &anywhere : &in_thread) =
				true;
		if (choice->part == ENDS_SPANS)
			pays |= shortcuts->slower_ns || choice->filter || choice->is_summed;
	}
	return pays && in_thread != anywhere;
}

/* A tracepoint's record is the first section, as a run with totals sums nothing. */
static struct extent extent_of_field(const struct plan *plan, const struct plan_site *site,
				     size_t index)
{
	const struct tracepoint_field *field;

	if (!site->abi.raw_size)
		return (struct extent){ offsetof(struct bt_record, args) + index * sizeof(__u64),
					sizeof(__u64) };
	field = &site->event->tracepoint->fields[index];
	return (struct extent){
		BT_FIXED_SIZE(plan->config) + sizeof(struct bt_section) + field->offset, field->size
	};
}

static struct bt_place place_of_own(const struct plan *plan, const struct plan_site *site,
				    const struct shortcut_field *field)
{
	size_t index = field->ref.index;
	struct extent extent = extent_of_field(plan, site, index);
	enum value_type type =
		site->abi.raw_size ? field->ref.about.type : site->shapes[index].type;
	struct bt_place place = { BT_RECORD_NUMBER, extent.size, type == VALUE_INT,
				  .at = extent.offset };

	if (site->abi.raw_size)
		return place;
	if (site->abi.args[index].kind != BT_NUMBER)
		return (struct bt_place){ BT_RECORD_TEXT, .is_string = type == VALUE_STR,
					  .at = index };
	place.unreadable = 1 << index;
	place.is_result = field->derivation == AS_RESULT;
	place.is_errno = field->derivation == AS_ERRNO;
	if (field->derivation) {
		place.size = field->ref.about.width ?: place.size;
		place.is_signed = field->ref.about.type == VALUE_INT;
	}
	return type <= VALUE_HEX ? place : (struct bt_place){ BT_NOWHERE };
}

static struct bt_place place_of(const struct plan *plan, const struct plan_site *site,
				const struct shortcut_field *field)
{
	static const uint8_t sources[] = {
		[F_COMM] = BT_RECORD_COMM,  [F_PID] = BT_RECORD_NUMBER, [F_TID] = BT_RECORD_NUMBER,
		[F_CPU] = BT_RECORD_NUMBER, [F_SELF] = BT_SELF,		[F_DURATION] = BT_DURATION,
	};
	enum field which = field->ref.field;

	if (!field->is_there)
		return (struct bt_place){ BT_NOWHERE };
	if (which == F_OWN)
		return place_of_own(plan, site, field);
	if (which == F_CARRIED)
		return (struct bt_place){ BT_BEGIN };
	return (struct bt_place){ sources[which], common_extents[which].size,
				  .is_string = which == F_COMM,
				  .at = common_extents[which].offset };
}

static bool is_text(struct bt_place place)
{
	return place.source == BT_RECORD_TEXT || place.source == BT_RECORD_COMM;
}

/* The sites of one event follow each other, and share their filter. */
static void plan_tests(struct plan *plan, size_t index, const struct event_shortcut *choice)
{
	const struct plan_site *site = &plan->sites[index];
	struct bt_shortcut *out = &plan->shortcuts[index];
	const struct filter *filter = choice->filter;

	if (!index || site[-1].event != site->event)
		ARRAY_PUSH(plan->filters, plan->nr_filters);
	out->filter = plan->nr_filters - 1;
	for (size_t i = 0; i < filter->count; i++) {
		struct bt_place place = place_of(plan, site, &choice->subjects[i]);

		plan->filters[out->filter].tests[i] = plan_comparison(&filter->tests[i]);
		if (is_text(place) == !!filter->tests[i].text)
			out->subjects[i] = place;
	}
	plan->config.shortcuts.most_tests = MAX(plan->config.shortcuts.most_tests, filter->count);
}

static void mask(struct bt_shortcut *out, struct extent extent, int byte)
{
	if (extent.offset < sizeof(out->key_mask))
		memset((char *)out->key_mask + extent.offset, byte,
		       MIN(extent.size, sizeof(out->key_mask) - extent.offset));
}

static void mask_common(struct bt_shortcut *out, unsigned int fields)
{
	fields |= fields & FIELD(THREAD) ? FIELD(TID) | FIELD(COMM) : 0;
	fields |= fields & FIELD(PROCESS) ? FIELD(PID) : 0;
	mask(out, (struct extent){ IN_RECORD(site) }, ~0);
	for (enum field field = 0; field < NR_COMMON_FIELDS; field++)
		if (fields & 1U << field)
			mask(out, common_extents[field], ~0);
}

/* What follows a tracepoint's fixed fields is copied only if one of the others is wanted. */
static void mask_tracepoint(const struct plan *plan, struct plan_site *site,
			    const enum field_use *uses, struct bt_shortcut *out)
{
	const struct tracepoint *tracepoint = site->event->tracepoint;
	size_t head = BT_FIXED_SIZE(plan->config), size = site->abi.raw_size;
	bool needs_rest = false;

	for (size_t i = 0; i < tracepoint->nr_fields; i++)
		needs_rest |= uses[i] && tracepoint->fields[i].storage != FIELD_INLINE;
	if (!needs_rest) {
		site->abi.nr_dynamic_fields = 0;
		size = roundup(size, sizeof(__u64));
	}
	mask(out,
	     (struct extent){ head + offsetof(struct bt_section, arg),
			      sizeof(struct bt_section) - offsetof(struct bt_section, arg) + size },
	     0);
}

static void plan_key(const struct plan *plan, struct plan_site *site, const enum field_use *uses,
		     struct bt_shortcut *out)
{
	size_t count = site->abi.raw_size ? site->event->tracepoint->nr_fields : site->abi.nr_args;
	struct bt_record *header = (struct bt_record *)out->key_mask;

	mask(out, (struct extent){ BT_FIXED_SIZE(plan->config), SIZE_MAX }, ~0);
	if (site->abi.raw_size)
		mask_tracepoint(plan, site, uses, out);
	for (size_t i = 0; i < count; i++) {
		if (!site->abi.raw_size && !uses[i])
			site->abi.unwanted_texts |= 1 << i;
		if (uses[i] != FIELD_IN_KEY)
			continue;
		mask(out, extent_of_field(plan, site, i), ~0);
		header->unreadable |= site->abi.raw_size ? 0 : 1 << i;
	}
}

/* The sites of a probe may differ in type, and a tracepoint may be packed. */
static bool is_summable(struct bt_place place)
{
	if (place.source == BT_RECORD_NUMBER)
		return place.at % sizeof(__u64) + place.size <= sizeof(__u64);
	return place.source && !is_text(place);
}

static void plan_sum(const struct plan *plan, struct plan_site *site,
		     const struct event_shortcut *choice, struct bt_shortcut *out)
{
	out->value = place_of(plan, site, &choice->value);
	out->is_summed = choice->is_summed;
	plan_key(plan, site, choice->uses, out);
	if (!choice->value.is_there || is_summable(out->value))
		return;
	out->is_summed = false;
	if (out->part == BT_BEGINS)
		out->part = BT_GIVES;
}

static void plan_site(struct plan *plan, size_t index, const struct shortcuts *shortcuts)
{
	static const uint8_t parts[] = {
		[BEGINS_SPANS] = BT_BEGINS, [ENDS_SPANS] = BT_ENDS, [NEEDS_BEGINS] = BT_GIVES
	};
	const struct event_shortcut *choice = choice_for(plan, shortcuts, index);
	struct bt_shortcut_config *config = &plan->config.shortcuts;
	struct bt_shortcut *out = &plan->shortcuts[index];
	struct plan_site *site = &plan->sites[index];

	for (size_t i = 0; i < site->abi.nr_args; i++)
		site->abi.unwanted_texts |= (site->abi.args[i].kind == BT_NUMBER) << i;
	out->filter = BT_NO_FILTER;
	if (choice->part && !config->holds)
		return;
	out->part = parts[choice->part];
	out->by_call = choice->by_call;
	out->family = 2 * choice->family + choice->by_call;
	if (choice->filter && out->part)
		plan_tests(plan, index, choice);
	if (choice->uses && (choice->is_summed || out->part == BT_BEGINS)) {
		mask_common(out, out->part == BT_BEGINS ? 0 : shortcuts->key_fields);
		plan_sum(plan, site, choice, out);
	}
	config->holds_calls |= out->by_call;
	config->sums |= out->is_summed;
	config->has_buckets |= out->is_summed && out->value.source;
}

static void make_room(struct plan *plan)
{
	struct bt_config *config = &plan->config;
	size_t room = ROOM_BESIDE_TEXT + MIN(2 * config->max_string, MAX_TEXT_ROOM) +
		      config->nr_totals * sizeof(__u64);

	for (size_t i = 0; i < plan->nr_sites; i++) {
		struct plan_site *site = &plan->sites[i];

		if (!plan->shortcuts[i].part && !plan->shortcuts[i].is_summed)
			continue;
		site->abi.has_sections = config->streams_sections = true;
		config->max_record = MAX(config->max_record,
					 BT_FIXED_SIZE(*config) + sections_allow(config, site));
	}
	config->shortcuts.max_words = MIN(config->max_record, room) / sizeof(__u64);
}

static void take(struct plan *plan, const struct shortcuts *shortcuts)
{
	struct bt_shortcut_config *config = &plan->config.shortcuts;

	config->holds = may_hold(plan, shortcuts);
	plan->shortcuts = xcalloc(plan->nr_sites, sizeof(*plan->shortcuts));
	for (size_t i = 0; i < plan->nr_sites; i++)
		plan_site(plan, i, shortcuts);
	config->slower_ns = config->holds ? shortcuts->slower_ns : 0;
	config->drops = config->slower_ns || config->most_tests;
	config->tells_names = config->drops && shortcuts->selects_names;
	config->interval_ns = shortcuts->interval_ns;
	config->names_processes = shortcuts->key_fields & FIELD(PROCESS);
	config->keeps_latest = shortcuts->key_fields & (FIELD(THREAD) | FIELD(PROCESS));
	make_room(plan);
}

void plan_shortcuts(struct plan *plan)
{
	const struct shortcut_finder *finder = &plan->request.shortcuts;
	struct shortcuts *shortcuts;
	struct unpacker described;

	if (!finder->find)
		return;
	unpacker_init(&described, plan);
	shortcuts = finder->find(finder->context, &described.info);
	if (shortcuts) {
		take(plan, shortcuts);
		shortcuts->free(shortcuts);
	}
	unpacker_free(&described);
}

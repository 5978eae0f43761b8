/* SPDX-License-Identifier: MIT */
/*
 * Reads fields from records that have been built, and runs a span's filter on them: the begin's
 * tests at the begin, and the rest at the end.
 */
#pragma once

#include "bpf/filter.h"
#include "bpf/pads.h"
#include "bpf/sections.h"

/* Up to the last text: the totals, and one for each argument. */
#define SECTIONS_SEARCHED (1 + config.max_args)

#define LAST_ERRNO 4095

struct span_times {
	__u64 duration_ns;
	__u64 self_ns;
};

/* As errno_restarts(). */
static __always_inline bool restarts(__u64 code)
{
	return code >= 512 && code <= 516 && code != 515;
}

/* Returns whether it is known. A number lies within one word. */
static __always_inline bool read_place(const struct bt_place *place, const struct bt_record *record,
				       const struct span_times *times, __u64 *value)
{
	__u64 word = at_most(place->at / sizeof(__u64), config.shortcuts.max_words - 1);

	if (place->source == BT_DURATION || place->source == BT_SELF) {
		*value = place->source == BT_SELF ? times->self_ns : times->duration_ns;
		return true;
	}
	*value = extend(((const __u64 *)record)[word] >> place->at % sizeof(__u64) * 8, place->size,
			place->is_signed);
	if (place->source != BT_RECORD_NUMBER || record->unreadable & place->unreadable)
		return false;
	if (!place->is_errno)
		return !place->is_result || !restarts(-*value);
	*value = -*value;
	return *value - 1 < LAST_ERRNO;
}

/* Returns the offset of that argument's section, or 0. */
VERIFIED_ONCE int find_text(const struct hit *hit, __u32 arg)
{
	__u32 at = fixed_size();

	if (!config.shortcuts.most_tests || !hit)
		return 0;
	for (__u32 i = 0; i < SECTIONS_SEARCHED && at < hit->size; i++) {
		const struct bt_section *section = section_at(hit, at);

		if (!section)
			return 0;
		if (section->tag == BT_TAG_TEXT && section->arg == arg)
			return at;
		at += sizeof(*section) + (section->size + 7) / 8 * 8;
	}
	return 0;
}

/* As relate_text(). */
VERIFIED_ONCE int relate_built_text(const struct hit *hit, const struct bt_place *place,
				    const struct bt_test *test)
{
	__u64 size = BT_COMM_SIZE, wanted;
	const struct bt_section *section;
	const __u64 *text;
	bool has_more = false;
	__u32 at;

	if (!config.shortcuts.most_tests || !place || !test)
		return 0;
	at = place->source == BT_RECORD_TEXT
		     ? find_text(hit, place->at)
		     : __builtin_offsetof(struct bt_record, comm) - sizeof(*section);
	section = section_at(hit, at);
	if (!at || !section)
		return BT_UNKNOWN;
	text = section->data;
	if (place->source == BT_RECORD_TEXT) {
		if (section->state != BT_WHOLE && section->state != BT_CUT)
			return section->state == BT_NULL ? 0 : BT_UNKNOWN;
		size = section->size;
		has_more = section->state == BT_CUT;
	}
	wanted = at_most(test->text_len, BT_MAX_TEST_TEXT - 1);
	if (size < wanted)
		return BT_GREATER;
	has_more |= size > wanted && (!place->is_string || ((const char *)text)[wanted]);
	if (!begins_with(text, test, wanted))
		return BT_GREATER;
	return BT_BEGINS_WITH | (has_more ? BT_GREATER : BT_EQUAL);
}

/* Returns those that hold of a test's relations: none if its subject is in another record. */
VERIFIED_ONCE int relate_subject(const struct hit *hit, const struct span_times *times, __u32 index)
{
	const struct bt_shortcut *shortcut;
	const struct bt_filter *filter;
	const struct bt_place *place;
	const struct bt_test *test;
	struct scratch *space;
	__u64 value, i;

	if (!config.shortcuts.most_tests || !hit || !times)
		return 0;
	space = scratch_of(hit);
	shortcut = element(&shortcuts, hit->site);
	filter = shortcut ? element(&filters, shortcut->filter) : NULL;
	if (!space || !filter)
		return 0;
	i = at_most(index, BT_MAX_TESTS - 1);
	test = &filter->tests[i];
	place = &shortcut->subjects[i];
	if (place->source == BT_RECORD_TEXT || place->source == BT_RECORD_COMM)
		return relate_built_text(hit, place, test) & (test->relations | BT_UNKNOWN);
	if (!read_place(place, (void *)space->record, times, &value))
		return 0;
	return compare_numbers(value, place->is_signed, test) & test->relations;
}

/*
 * Sets a bit for each test that holds for the record in scratch space. Returns false if a text was
 * unreadable, as a system call's exit may yet supply it.
 */
VERIFIED_ONCE int run_tests(const struct hit *hit, const struct span_times *times, __u32 *passed)
{
	__u32 seen = 0;

	for (__u32 i = 0; passed && i < config.shortcuts.most_tests; i++) {
		__u32 relations = relate_subject(hit, times, i);

		seen |= relations;
		*passed |= (__u32)(-(__u64)(relations & ~BT_UNKNOWN) >> 63) << i;
	}
	return !(seen & BT_UNKNOWN);
}

VERIFIED_ONCE int accepts_span(const struct bt_shortcut *end, __u32 passed)
{
	const struct bt_filter *filter =
		config.shortcuts.most_tests && end ? element(&filters, end->filter) : NULL;
	__u64 next = 0;

	if (!filter)
		return true;
	for (__u32 steps = 0; steps < config.shortcuts.most_tests && next < BT_MAX_TESTS; steps++) {
		const struct bt_test *test = &filter->tests[at_most(next, BT_MAX_TESTS - 1)];

		next = passed >> next & 1 ? test->if_true : test->if_false;
	}
	return next == BT_ACCEPT;
}

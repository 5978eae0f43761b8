/* SPDX-License-Identifier: MIT */
/*
 * Sums records by key. A sheet is claimed as scratch space is, so nothing in it needs an atomic.
 * User space merges all rows, so a key may have one in many sheets, or even two in one.
 */
#pragma once

#include "bpf/span_filter.h"
#include "bpf/table_abi.h"

#define SHEET_TRIES 16
#define CHAIN_STEPS 6
#define HEADER_WORDS (sizeof(struct bt_record) / sizeof(__u64))
#define NAME_WORDS (BT_COMM_SIZE / sizeof(__u64))

SHARED_ARRAY(sheets, sizeof(struct bt_sheet));

/* One event, on its way into a row. */
struct addend {
	__u64 time_ns; /* 0 until it is needed */
	__u64 value;
	bool has_value;
	bool is_signed;
};

static __always_inline __u32 most_key_words(void)
{
	return config.shortcuts.names_processes * NAME_WORDS +
	       (1 + config.shortcuts.holds) * config.shortcuts.max_words;
}

/* What any event may take. */
static __always_inline __u32 most_words(void)
{
	return BT_ROW_WORDS + most_key_words() + BT_CELL_WORDS;
}

static __always_inline struct bt_row *row_at(struct bt_sheet *sheet, __u64 at)
{
	return (void *)&sheet->words[at_most(at, BT_SHEET_WORDS - most_words())];
}

static __always_inline struct bt_cell *cell_at(struct bt_sheet *sheet, __u64 at)
{
	return (void *)&sheet->words[at_most(at, BT_SHEET_WORDS - BT_CELL_WORDS)];
}

/* No multiplication waits for the one before. */
static __always_inline __u64 stir(__u64 hash, __u64 word)
{
	return (hash << 23 | hash >> 41) + word * BT_GOLDEN_RATIO;
}

static __always_inline __u32 mix(__u64 hash)
{
	return (hash ^ hash >> 32) * BT_GOLDEN_RATIO >> 32;
}

static __always_inline bool try_sheet(__u32 index)
{
	struct bt_sheet *sheet = element(&sheets, index);

	return sheet && !READ_ONCE(sheet->is_full) &&
	       !__sync_val_compare_and_swap(&sheet->claimed, 0, 1);
}

/* Returns its index, or -1. */
VERIFIED_ONCE int claim_spare_sheet(__u32 first)
{
	if (!config.shortcuts.sums)
		return -1;
	for (__u32 i = 1; i < SHEET_TRIES; i++)
		if (try_sheet((first + i) % config.shortcuts.nr_sheets))
			return (first + i) % config.shortcuts.nr_sheets;
	return -1;
}

static __always_inline struct bt_sheet *claim_sheet(__u32 cpu)
{
	return element(&sheets, try_sheet(cpu * 2) ? cpu * 2 : claim_spare_sheet(cpu * 2));
}

static __always_inline void release_sheet(struct bt_sheet *sheet)
{
	sheet->is_full = sheet->row_words + sheet->cell_words + most_words() > BT_SHEET_WORDS;
	store_in_order(&sheet->claimed, 0);
}

/* The draft is a row past the last, and stays one only if its key turns out to be new. */
static __always_inline void extend_key(struct bt_row *draft, const __u64 *record, __u32 words,
				       const struct bt_shortcut *shortcut, __u64 first_word)
{
	__u64 *key = &draft->key[at_most(draft->key_words,
					 most_key_words() - config.shortcuts.max_words)];
	__u64 hash = stir(draft->hash, first_word);
	__u64 count = at_most(words, config.shortcuts.max_words);

	draft->key_words += words;
	key[0] = first_word;
#pragma unroll
	for (__u64 i = 1; i < HEADER_WORDS; i++)
		hash = stir(hash, key[i] = record[i] & shortcut->key_mask[i]);
	for (__u64 i = HEADER_WORDS; i < count; i++) {
		key[i] = i < BT_MASKED_WORDS ? record[i] & shortcut->key_mask[i] : record[i];
		hash = stir(hash, key[i]);
	}
	draft->hash = mix(hash);
}

static __always_inline void start_key(struct bt_row *draft)
{
	draft->key_words = draft->begin_words = draft->hash = 0;
	if (!config.shortcuts.names_processes)
		return;
	copy_comm((char *)draft->key, bpf_get_current_task_btf()->group_leader);
	draft->key_words = NAME_WORDS;
	draft->hash = mix(stir(draft->key[0], draft->key[1]));
}

static __always_inline bool has_same_key(const struct bt_row *row, const struct bt_row *draft)
{
	__u64 count = at_most(draft->key_words, most_key_words());
	__u64 difference =
		(row->key_words ^ draft->key_words) | (row->begin_words ^ draft->begin_words);

#pragma unroll
	for (__u64 i = 0; i < HEADER_WORDS; i++)
		difference |= row->key[i] ^ draft->key[i];
	for (__u64 i = HEADER_WORDS; i < count; i++)
		difference |= row->key[i] ^ draft->key[i];
	return !difference;
}

/* The chain goes by the key's hash, so the CPU can fetch it while it still looks for the row. */
static __always_inline void count_in_bucket(struct bt_sheet *sheet, __u32 hash, __u32 row,
					    __s32 bucket)
{
	__u32 *chain = &sheet->cells[(hash + bucket) % BT_CELL_CHAINS];
	__u32 link = *chain;

	for (__u32 i = 0; i < CHAIN_STEPS && link; i++) {
		struct bt_cell *cell = cell_at(sheet, link - 1);

		if (cell->row == row && cell->bucket == bucket) {
			cell->count++;
			return;
		}
		link = cell->next;
	}
	sheet->cell_words += BT_CELL_WORDS;
	link = BT_SHEET_WORDS - sheet->cell_words + 1;
	*cell_at(sheet, link - 1) = (struct bt_cell){ *chain, row, bucket, 1 };
	*chain = link;
}

static __always_inline void add_value(struct bt_row *row, const struct addend *addend)
{
	__u64 biased = addend->value + addend->is_signed * BT_SIGN_BIAS;

	row->nr_values++;
	row->sum_low += biased;
	row->sum_high += row->sum_low < biased;
	row->min = at_most(row->min, biased);
	row->max = ~at_most(~row->max, ~biased);
}

/* Returns the position of the first row that has the draft's hash, or -1. */
static __always_inline __u32 find_row(struct bt_sheet *sheet, const struct bt_row *draft)
{
	__u32 link = sheet->rows[draft->hash % BT_ROW_CHAINS];

	for (__u32 i = 0; i < CHAIN_STEPS && link; i++) {
		const struct bt_row *row = row_at(sheet, link - 1);

		if (row->hash == draft->hash)
			return link - 1;
		link = row->next;
	}
	return -1;
}

static __always_inline __u32 keep_draft(struct bt_sheet *sheet, struct bt_row *draft,
					const struct addend *addend)
{
	__u32 *chain = &sheet->rows[draft->hash % BT_ROW_CHAINS];
	__u32 at = sheet->row_words;

	draft->next = *chain;
	draft->is_signed = addend->is_signed;
	draft->time_ns = addend->time_ns ?: bpf_ktime_get_ns();
	draft->count = draft->nr_values = draft->sum_low = draft->sum_high = draft->max = 0;
	draft->min = ~0ULL;
	*chain = at + 1;
	sheet->row_words += BT_ROW_WORDS + draft->key_words;
	return at;
}

static __always_inline void add_to_draft(struct bt_sheet *sheet, const struct addend *addend)
{
	struct bt_row *draft, *row;
	bool is_negative;
	__u32 at;

	draft = row_at(sheet, READ_ONCE(sheet->row_words));
	at = find_row(sheet, draft);
	/* Through memory, which the verifier does not follow, all paths meet again. */
	READ_ONCE(draft->next) = at;
	if ((__s32)READ_ONCE(draft->next) < 0 ||
	    !has_same_key(row_at(sheet, READ_ONCE(draft->next)), draft))
		at = keep_draft(sheet, draft, addend);
	else
		at = READ_ONCE(draft->next);
	row = row_at(sheet, at);
	row->count++;
	if (config.shortcuts.keeps_latest)
		row->time_ns = addend->time_ns;
	if (!config.shortcuts.has_buckets || !addend->has_value)
		return;
	add_value(row, addend);
	is_negative = addend->is_signed && (__s64)addend->value < 0;
	count_in_bucket(sheet, draft->hash, at,
			bt_bucket(is_negative ? -addend->value : addend->value, is_negative));
}

/* The time is read inside the claim, so an interval is whole once each sheet has been emptied. */
static __always_inline __u64 find_interval(struct addend *addend)
{
	__u64 length_ns = config.shortcuts.interval_ns;

	if (length_ns || config.shortcuts.keeps_latest)
		addend->time_ns = bpf_ktime_get_ns();
	return length_ns ? addend->time_ns - (addend->time_ns - state.from_ns) % length_ns : 0;
}

/* Adds the pad's latest begin to the draft's key, and takes the value from it if it is there. */
VERIFIED_ONCE int add_begin_to_draft(struct bt_sheet *sheet, struct bt_pad *pad,
				     struct addend *addend)
{
	const struct bt_shortcut *shortcut;
	struct bt_begin *begin;
	struct bt_row *draft;

	if (!config.shortcuts.sums || !config.shortcuts.holds || !sheet || !pad)
		return 0;
	begin = begin_at(pad, pad->top);
	shortcut = element(&shortcuts, record_of(begin)->site);
	if (!shortcut)
		return 0;
	if (addend) {
		addend->has_value = read_place(&shortcut->value, record_of(begin),
					       &(struct span_times){}, &addend->value);
		addend->is_signed = shortcut->value.is_signed;
	}
	draft = row_at(sheet, READ_ONCE(sheet->row_words));
	draft->begin_words = begin->words;
	extend_key(draft, begin->record, begin->words, shortcut, 0);
	return 0;
}

/*
 * Sums the record in scratch space: a hit, or with a pad the end of a span. Returns whether it
 * did.
 */
VERIFIED_ONCE int sum_record(const struct hit *hit, struct bt_pad *pad,
			     const struct span_times *times)
{
	const struct bt_shortcut *shortcut;
	struct addend addend = {};
	struct bt_sheet *sheet;
	struct scratch *space;
	struct bt_row *draft;

	if (!config.shortcuts.sums || !hit || !times)
		return false;
	shortcut = element(&shortcuts, hit->site);
	space = scratch_of(hit);
	if (!shortcut || !space || hit->size > config.shortcuts.max_words * sizeof(__u64))
		return false;
	sheet = claim_sheet(hit->cpu);
	if (!sheet)
		return false;
	/* Another may have filled it between our look and our claim. */
	if (READ_ONCE(sheet->is_full)) {
		release_sheet(sheet);
		return false;
	}
	addend.has_value =
		read_place(&shortcut->value, (void *)space->record, times, &addend.value);
	addend.is_signed = shortcut->value.is_signed;
	draft = row_at(sheet, sheet->row_words);
	start_key(draft);
	extend_key(draft, space->record, READ_ONCE(hit->size) / sizeof(__u64), shortcut,
		   find_interval(&addend));
	if (config.shortcuts.holds && pad)
		add_begin_to_draft(sheet, pad, shortcut->value.source == BT_BEGIN ? &addend : NULL);
	add_to_draft(sheet, &addend);
	release_sheet(sheet);
	return true;
}

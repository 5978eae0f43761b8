// SPDX-License-Identifier: MIT
#include "host/bpf/sheets.h"

#include "base/mem.h"
#include "model/summary.h"

enum step {
	STEP_NAME,
	STEP_BEGIN,
	STEP_EVENT,
	NR_STEPS,
};

struct taken_row {
	uint64_t time_ns;
	size_t at; /* in `words` */
};

struct sheets {
	struct tracer *tracer;
	struct unpacker *unpacker;
	/* Copies of sheets. Each row's `next` leads to its cells, and theirs to each other. */
	struct buf words;
	struct taken_row *rows;
	size_t nr_rows;
	size_t nr_steps; /* that have been taken through those */
	struct summary summary;
	struct record record;
	uint64_t emptied_ns[]; /* for each */
};

struct sheets *sheets_open(struct tracer *tracer, struct unpacker *unpacker)
{
	struct sheets *sheets;

	if (!tracer->nr_sheets)
		return NULL;
	sheets = xcalloc(1, sizeof(*sheets) + tracer->nr_sheets * sizeof(*sheets->emptied_ns));
	sheets->tracer = tracer;
	sheets->unpacker = unpacker;
	return sheets;
}

void sheets_close(struct sheets *sheets)
{
	if (!sheets)
		return;
	buf_free(&sheets->words);
	free(sheets->rows);
	summary_free(&sheets->summary);
	free(sheets);
}

static void *word_at(const struct sheets *sheets, size_t at)
{
	return sheets->words.data + at * sizeof(__u64);
}

static size_t nr_words(const struct sheets *sheets)
{
	return sheets->words.len / sizeof(__u64);
}

/* For a copy whose rows start at `first`, and whose cells run from `cells` to the end. */
static void index_copy(struct sheets *sheets, size_t first, size_t cells)
{
	for (size_t at = first; at < cells;) {
		struct bt_row *row = word_at(sheets, at);

		*ARRAY_PUSH(sheets->rows, sheets->nr_rows) = (struct taken_row){ row->time_ns, at };
		row->next = 0;
		at += BT_ROW_WORDS + row->key_words;
	}
	for (size_t at = cells; at < nr_words(sheets); at += BT_CELL_WORDS) {
		struct bt_cell *cell = word_at(sheets, at);
		struct bt_row *row = word_at(sheets, first + cell->row);

		cell->next = row->next;
		row->next = at;
	}
}

/* Fails while a program has it. */
static bool empty(struct sheets *sheets, struct bt_sheet *sheet)
{
	size_t first = nr_words(sheets), cells;
	__u64 unclaimed = 0;

	if (!__atomic_compare_exchange_n(&sheet->claimed, &unclaimed, 1, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_RELAXED))
		return false;
	cells = first + sheet->row_words;
	if (sheet->row_words) {
		buf_add(&sheets->words, sheet->words, sheet->row_words * sizeof(__u64));
		buf_add(&sheets->words, sheet->words + BT_SHEET_WORDS - sheet->cell_words,
			sheet->cell_words * sizeof(__u64));
		memset(&sheet->row_words, 0,
		       offsetof(struct bt_sheet, words) - offsetof(struct bt_sheet, row_words));
	}
	__atomic_store_n(&sheet->claimed, 0, __ATOMIC_RELEASE);
	index_copy(sheets, first, cells);
	return true;
}

static int by_time(const void *left, const void *right)
{
	const struct taken_row *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->at, b->at);
}

/* Taken together and sorted, rows meet --max-keys and name threads as their events would have. */
void sheets_collect(struct sheets *sheets, uint64_t due_ns)
{
	const struct tracer *tracer = sheets->tracer;
	uint64_t now_ns = tracer_now(tracer);

	if (sheets->nr_steps == sheets->nr_rows * NR_STEPS)
		sheets->nr_steps = sheets->nr_rows = sheets->words.len = 0;
	for (size_t i = 0; i < tracer->nr_sheets; i++)
		if (__atomic_load_n(&tracer->sheets[i].is_full, __ATOMIC_RELAXED))
			due_ns = UINT64_MAX;
	for (size_t i = 0; i < tracer->nr_sheets; i++)
		if (sheets->emptied_ns[i] < due_ns && empty(sheets, &tracer->sheets[i]))
			sheets->emptied_ns[i] = now_ns;
	if (sheets->nr_rows)
		qsort(sheets->rows, sheets->nr_rows, sizeof(*sheets->rows), by_time);
}

uint64_t sheets_complete_ns(const struct sheets *sheets)
{
	uint64_t least_ns = UINT64_MAX;

	for (size_t i = 0; i < sheets->tracer->nr_sheets; i++)
		least_ns = MIN(least_ns, sheets->emptied_ns[i]);
	return least_ns;
}

static int by_index(const void *left, const void *right)
{
	return COMPARE(((const struct bucket *)left)->index, ((const struct bucket *)right)->index);
}

static void summarize(struct sheets *sheets, const struct bt_row *row)
{
	struct summary *summary = &sheets->summary;
	__int128 bias = row->is_signed ? BT_SIGN_BIAS : 0;

	*summary = (struct summary){
		.count = row->count,
		.nr_values = row->nr_values,
		.sum = ((unsigned __int128)row->sum_high << 64 | row->sum_low) -
		       (unsigned __int128)bias * row->nr_values,
		.min = row->min - bias,
		.max = row->max - bias,
		.buckets = summary->buckets,
	};
	for (size_t at = row->next; at;) {
		const struct bt_cell *cell = word_at(sheets, at);

		*ARRAY_PUSH(summary->buckets, summary->nr_buckets) =
			(struct bucket){ cell->bucket, cell->count };
		at = cell->next;
	}
	if (summary->nr_buckets)
		qsort(summary->buckets, summary->nr_buckets, sizeof(*summary->buckets), by_index);
}

static bool unpack(struct sheets *sheets, const __u64 *words, size_t count)
{
	if (!unpacker_unpack(sheets->unpacker, (const void *)words, count * sizeof(*words)))
		return false;
	sheets->record = sheets->unpacker->record;
	sheets->record.late = NULL;
	sheets->record.summed = &sheets->summary;
	return true;
}

/* Returns whether this step of the row has a record. */
static bool take_step(struct sheets *sheets, const struct bt_row *row, enum step step)
{
	bool has_name = sheets->tracer->plan.config.shortcuts.names_processes;
	const __u64 *event = row->key + has_name * COMM_SIZE / sizeof(__u64);
	const __u64 *begin = row->key + row->key_words - row->begin_words;
	uint32_t pid = ((const struct bt_record *)event)->pid;

	if (step == STEP_BEGIN)
		return row->begin_words && unpack(sheets, begin, row->begin_words);
	if (step == STEP_EVENT)
		return unpack(sheets, event, begin - event);
	summarize(sheets, row);
	if (has_name) {
		sheets->record = (struct record){ RECORD_COMM, .pid = pid, .tid = pid };
		memcpy(sheets->record.comm, row->key, COMM_SIZE);
	}
	return has_name;
}

struct record *sheets_next(struct sheets *sheets)
{
	while (sheets->nr_steps < sheets->nr_rows * NR_STEPS) {
		const struct taken_row *taken = &sheets->rows[sheets->nr_steps / NR_STEPS];

		if (take_step(sheets, word_at(sheets, taken->at), sheets->nr_steps++ % NR_STEPS)) {
			sheets->record.time_ns = taken->time_ns;
			return &sheets->record;
		}
	}
	return NULL;
}

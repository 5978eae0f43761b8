/* SPDX-License-Identifier: MIT */
/* What the programs of bpf/shortcuts.h share with user space. A part of tracer_abi.h. */
#pragma once

struct bt_shortcut_config {
	bool holds;	      /* begins */
	bool holds_calls;     /* among them */
	bool drops;	      /* some spans, which no record then tells of */
	bool tells_names;     /* even so, each name that a thread has at a begin gets a record */
	bool sums;	      /* in sheets */
	bool has_buckets;     /* some site has a value */
	bool keeps_latest;    /* a row has the time of its last event, not of its first */
	bool names_processes; /* a row's key starts with the name of the main thread */
	__u32 most_tests;     /* in a span's filter */
	__u32 max_words;      /* of a record that is held or summed */
	__u32 nr_sheets;
	__u64 slower_ns;
	__u64 interval_ns; /* from bt_state.from_ns */
};

enum bt_source {
	BT_NOWHERE,
	BT_RECORD_NUMBER,
	BT_RECORD_TEXT,
	BT_RECORD_COMM,
	BT_BEGIN, /* its site knows where */
	BT_DURATION,
	BT_SELF,
};

/* Where a field is, once its record has been built. */
struct bt_place {
	__u8 source;
	__u8 size;
	bool is_signed;
	bool is_string;	  /* it ends at a NUL */
	bool is_result;	  /* of a system call, which has none if it is to be restarted */
	bool is_errno;	  /* the number is such a result, and its error is wanted */
	__u16 at;	  /* in bytes; for BT_RECORD_TEXT, the argument */
	__u16 unreadable; /* its bit in the record's, if it has one */
};

enum bt_part {
	BT_NO_PART,
	BT_BEGINS,
	BT_ENDS,
	BT_GIVES, /* what later begins carry, and earlier ones must not */
};

#define BT_MASKED_WORDS 48

/* Beside each site. */
struct bt_shortcut {
	__u8 part;
	bool by_call;
	bool is_summed;
	bool has_told; /* user space has had a record of it */
	__u32 family;  /* differs where `by_call` does */
	__u32 filter;  /* of the spans that it ends, or BT_NO_FILTER */
	struct bt_place value;
	struct bt_place subjects[BT_MAX_TESTS];
	__u64 key_mask[BT_MASKED_WORDS]; /* of a record's first words; all the rest are key */
};

/* Pads */

struct bt_begin {
	__u64 spared_ns; /* the pad's, when it began */
	__u32 passed;	 /* a bit for each test of the span's filter */
	__u16 below;	 /* where the one before it starts */
	__u16 words;
	__u64 record[]; /* its time is 0 once it has been released */
};

#define BT_BEGIN_WORDS (sizeof(struct bt_begin) / sizeof(__u64))
/* With the map's own share, a pad takes two pages. */
#define BT_PAD_WORDS 1000

/* The begins that a thread has open and that user space has not seen, the oldest first. */
struct bt_pad {
	__u64 spared_ns; /* the time that the thread has spent in spans that got no record */
	__u32 used;
	__u32 top;
	__u64 told_name[BT_COMM_SIZE / sizeof(__u64)];
	__u64 words[BT_PAD_WORDS];
};

/* Sheets */

/* Signed values have this added, so that all compare and add up as unsigned ones. */
#define BT_SIGN_BIAS (1ULL << 63)

/*
 * Its key is a record, and for a span then that of the begin, with zeros for all that the table
 * does not ask for. The first record's time is the start of the interval.
 */
struct bt_row {
	__u32 next; /* in its chain */
	__u32 hash;
	__u16 key_words;
	__u16 begin_words; /* the last of those */
	bool is_signed;
	__u64 time_ns;
	__u64 count;
	__u64 nr_values;
	__u64 sum_low;
	__u64 sum_high;
	__u64 min;
	__u64 max;
	__u64 key[];
};

struct bt_cell {
	__u32 next;
	__u32 row;
	__s64 bucket;
	__u64 count;
};

#define BT_ROW_WORDS (sizeof(struct bt_row) / sizeof(__u64))
#define BT_CELL_WORDS (sizeof(struct bt_cell) / sizeof(__u64))
#define BT_ROW_CHAINS 8192
#define BT_CELL_CHAINS 16384
#define BT_SHEET_WORDS 118776

/*
 * A part of a table, of a megabyte. Whoever has claimed it, a program or user space, has it alone.
 * Rows fill `words` from the start, and cells from the end. A link is one more than a position.
 */
struct bt_sheet {
	__u64 claimed;
	__u32 row_words;
	__u32 cell_words;
	bool is_full;
	__u32 rows[BT_ROW_CHAINS] __attribute__((aligned(64)));
	__u32 cells[BT_CELL_CHAINS];
	__u64 words[BT_SHEET_WORDS];
};

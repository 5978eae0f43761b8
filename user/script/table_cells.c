// SPDX-License-Identifier: MIT
#include "script/table_cells.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "script/json.h"

#define BAR_WIDTH 40

bool cell_next_function(const struct value *stack, const char **name)
{
	const char *end;

	if (stack->type != VALUE_STR || !stack->len || stack->bytes[stack->len - 1])
		return false;
	end = stack->bytes + stack->len;
	*name = *name ? *name + strlen(*name) + 1 : stack->bytes;
	return *name < end;
}

static bool reads(const struct value *value, const char *text)
{
	return value->type == VALUE_STR && value->len == strlen(text) &&
	       !memcmp(value->bytes, text, value->len);
}

void cell_key(const struct table_key *key, const struct value *value, struct buf *out)
{
	const char *name = NULL;

	if (key->is_stack && cell_next_function(value, &name)) {
		buf_str(out, name);
		while (cell_next_function(value, &name))
			buf_printf(out, ";%s", name);
	} else if (reads(value, OTHER_KEY) || (reads(value, "?") && !key->is_shaped)) {
		/* A program's own text must not pass for one of our marks. */
		buf_printf(out, "\\x%02x%.*s", *value->bytes, (int)value->len - 1,
			   value->bytes + 1);
	} else {
		value_format(value, out);
	}
	if (value->state == VALUE_CUT)
		buf_str(out, "...");
}

void cell_interval(const struct table_page *page, struct buf *out)
{
	uint64_t ms = howmany(page->end_ns, NSEC_PER_MSEC);

	buf_printf(out, "%" PRIu64 ".%03" PRIu64, ms / 1000, ms % 1000);
}

static void add_number(struct amount amount, const char *none, struct buf *out)
{
	if (amount.kind && isfinite(amount.real))
		amount_format(amount, out);
	else
		buf_str(out, none);
}

void cell_amount(const struct measure *measure, struct amount amount, const char *none,
		 struct buf *out)
{
	if (amount.kind && (measure->kind == MEASURE_PERCENT || measure->kind == MEASURE_RATIO))
		buf_fixed(out, amount.real, 6);
	else
		add_number(amount, none, out);
}

void cell_buckets(const struct summary *summary, bool is_time, struct buf *out)
{
	struct octave octave;

	buf_char(out, '[');
	for (size_t position = 0; summary_next_octave(summary, &position, &octave);) {
		buf_str(out, is_time ? "{\"from_ns\":" : "{\"from\":");
		add_number(octave_first(octave.index, summary->real_sum), "null", out);
		buf_str(out, is_time ? ",\"below_ns\":" : ",\"below\":");
		add_number(octave_limit(octave.index, summary->real_sum), "null", out);
		buf_printf(out, ",\"count\":%" PRIu64 "},", octave.count);
	}
	json_close(']', out);
}

void cell_bar(const struct summary *summary, uint64_t count, struct buf *out)
{
	uint64_t tallest = 1;
	struct octave octave;

	if (!count)
		return;
	for (size_t position = 0; summary_next_octave(summary, &position, &octave);)
		tallest = MAX(tallest, octave.count);
	buf_char(out, ' ');
	buf_fill(out, '#', howmany(count * BAR_WIDTH, tallest));
}

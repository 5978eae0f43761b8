// SPDX-License-Identifier: MIT
#include "stat/format.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"

#define MAX_DECIMALS 18

bool shows_all(const struct columns *columns UNUSED, const struct ratio *ratio UNUSED)
{
	return true;
}

bool shows_supported_but_rates(const struct columns *columns, const struct ratio *ratio)
{
	if (ratio->style == RATIO_OWN)
		return true;
	return ratio->style != RATIO_RATE && columns->items[ratio->numerator].supported &&
	       (ratio->denominator == NO_COLUMN || columns->items[ratio->denominator].supported);
}

bool shows_hardware_metrics(const struct columns *columns, const struct ratio *ratio)
{
	return ratio->style == RATIO_OWN ||
	       (shows_supported_but_rates(columns, ratio) && ratio->denominator != NO_COLUMN);
}

const char *missing_count_text(enum cell_state state)
{
	return state == CELL_NOT_COUNTED ? "<not counted>" : "<not supported>";
}

const char *verdict_text(enum verdict verdict)
{
	static const char *const words[] = {
		[VERDICT_NONE] = "",
		[VERDICT_NOISE] = "within noise",
		[VERDICT_LOWER] = "lower",
		[VERDICT_HIGHER] = "higher",
	};

	return words[verdict];
}

int metric_decimals(const struct metric *metric)
{
	enum ratio_style style = metric->ratio->style;
	double size = fabs(metric->value);

	if (style == RATIO_OWN && size > 0 && size < 0.1)
		return (int)fmin(2 - floor(log10(size)), MAX_DECIMALS);
	return style == RATIO_COARSE || style == RATIO_PERCENT ? 2 : 3;
}

struct metric_line further_metric(const struct count_line *line, size_t index)
{
	return (struct metric_line){
		.name = line->name,
		.nr_cpus = line->cell.nr_cpus,
		.metric = line->metrics[index],
		.noise = NAN,
		.change = NO_CHANGE,
	};
}

const char *metric_with_prefix(const struct metric *metric, double *value)
{
	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t step = 0;

	*value = metric->value;
	if (metric->ratio->style != RATIO_RATE)
		return metric->ratio->unit;
	for (; *value > 1000 && step + 1 < ARRAY_SIZE(rates); step++)
		*value /= 1000;
	return rates[step];
}

void put_seconds(struct buf *out, uint64_t ns, size_t width)
{
	buf_u64_padded(out, ns / NSEC_PER_SEC, width, ' ');
	buf_char(out, '.');
	buf_u64_padded(out, ns % NSEC_PER_SEC, 9, '0');
}

void join_row_name(const struct row_name *name, char joined[LABEL_SIZE])
{
	if (name->has_id)
		snprintf(joined, LABEL_SIZE, "%s-%u", name->text, name->id);
	else
		snprintf(joined, LABEL_SIZE, "%s", name->text);
}

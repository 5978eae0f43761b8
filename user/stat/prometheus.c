// SPDX-License-Identifier: MIT
#include "stat/prometheus.h"

#include <math.h>

#include "base/mem.h"
#include "stat/own_metrics.h"

#define METRIC_FAMILY "btstat_metric"

struct exported_row {
	char *labels;
	uint64_t seen_ns;
	/* With --metric: the counts of the latest interval, and the values that they give. */
	struct tally_row *latest;
	double *metrics;
	struct total {
		uint64_t value;
		bool is_known;
	} totals[];
};

struct exporter {
	const struct shape *shape;
	const struct exposition *file;
	struct strmap rows; /* by labels */
	bool *withheld;	    /* for each column: its totals have a gap, so its series are gone */
	uint64_t now_ns;
};

struct exporter *exporter_new(const struct shape *shape, const struct exposition *file)
{
	struct exporter *exporter = xcalloc(1, sizeof(*exporter));

	exporter->shape = shape;
	exporter->file = file;
	exporter->withheld = xcalloc(shape->columns.count, sizeof(*exporter->withheld));
	return exporter;
}

static void free_row(void *pointer)
{
	struct exported_row *row = pointer;

	free(row->labels);
	free(row->latest);
	free(row->metrics);
	free(row);
}

void exporter_free(struct exporter *exporter)
{
	if (!exporter)
		return;
	strmap_free(&exporter->rows, free_row);
	free(exporter->withheld);
	free(exporter);
}

static void put_label(struct buf *out, const char *name, const char *value)
{
	exposition_label(out, name, value, strlen(value));
}

static const char *label_of(enum grouping grouping)
{
	return groups_threads(grouping) ? "comm" : grouping_info(grouping)->key;
}

static void put_labels(struct buf *out, const struct shape *shape, const struct row_name *name)
{
	enum grouping grouping = shape->grouping;

	if (grouping != BY_TARGET)
		put_label(out, label_of(grouping),
			  name->text + (grouping == BY_CPU ? strlen("CPU") : 0));
	if (name->has_id)
		buf_printf(out, ",pid=\"%u\"", name->pid);
	if (name->has_id && grouping == BY_THREAD)
		buf_printf(out, ",tid=\"%u\"", name->id);
	if (shape->columns.has_cgroups)
		put_label(out, "cgroup", name->cgroup);
}

int exporter_check_labels(const struct exposition *file, enum grouping grouping, struct error *err)
{
	const char *const ours[] = { "event", "pid", "tid", "cgroup", label_of(grouping) };

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (ours[i] && exposition_reserve(file, ours[i], err))
			return -1;
	return 0;
}

static void drop_stale_rows(struct exporter *exporter)
{
	struct strmap kept = { 0 };

	for (size_t i = 0; i < exporter->rows.count; i++) {
		struct exported_row *row = exporter->rows.entries[i]->value;

		if (exporter->now_ns - row->seen_ns >= STALE_ROW_NS)
			free_row(row);
		else
			strmap_add(&kept, row->labels, strlen(row->labels))->value = row;
	}
	strmap_free(&exporter->rows, NULL);
	exporter->rows = kept;
}

static struct exported_row *find_row(struct exporter *exporter, const struct tally_row *source)
{
	const struct shape *shape = exporter->shape;
	struct row_name name = row_name(shape, source);
	struct buf labels AUTO(buf_free) = { 0 };
	struct strmap_entry *entry;
	struct exported_row *row;

	put_labels(&labels, shape, &name);
	if (source->kind == ROW_THREADS && exporter->rows.count >= MAX_EXPORTED_ROWS &&
	    !strmap_find(&exporter->rows, labels.data, labels.len)) {
		labels.len = 0;
		put_labels(&labels, shape,
			   &(struct row_name){ .text = "[other]", .cgroup = name.cgroup });
	}
	entry = strmap_add(&exporter->rows, buf_string(&labels), labels.len);
	if (entry->value)
		return entry->value;
	row = xcalloc(1, sizeof(*row) + shape->columns.count * sizeof(*row->totals));
	row->labels = xstrdup(entry->key);
	if (shape->nr_own) {
		row->latest = tally_row_new(shape, source->kind);
		row->latest->id = source->id;
		row->metrics = xcalloc(shape->nr_own, sizeof(*row->metrics));
	}
	return entry->value = row;
}

/* A row that was idle has zeros, so that no value of an earlier interval lingers. */
static void settle_metrics(struct exporter *exporter, const struct tally *interval)
{
	const struct shape *shape = exporter->shape;

	for (size_t i = 0; shape->nr_own && i < exporter->rows.count; i++) {
		struct exported_row *row = exporter->rows.entries[i]->value;

		for (size_t metric = 0; metric < shape->nr_own; metric++)
			row->metrics[metric] = own_value(interval, row->latest, metric);
		row->latest->withheld = false;
		memset(row->latest->counts, 0, shape->columns.count * sizeof(*row->latest->counts));
	}
}

void exporter_add(struct exporter *exporter, const struct tally *interval)
{
	const struct shape *shape = exporter->shape;
	struct ranking ranking AUTO(ranking_free);

	exporter->now_ns += interval->length_ns;
	for (size_t i = 0; i < shape->columns.count; i++)
		exporter->withheld[i] |= interval->withheld[i];
	if (exporter->rows.count >= MAX_EXPORTED_ROWS)
		drop_stale_rows(exporter);
	/* The busiest are the first to get rows of their own. */
	ranking_init(&ranking, interval, shape->columns.count ? 0 : NO_COLUMN, 0);
	for (size_t i = 0; i < ranking.count; i++) {
		const struct tally_row *source = ranking.rows[i];
		struct exported_row *row = find_row(exporter, source);

		row->seen_ns = exporter->now_ns;
		if (row->latest)
			tally_row_merge(row->latest, source, shape->columns.count);
		for (size_t column = 0; column < shape->columns.count; column++) {
			if (cell_at(interval, source, column).state != CELL_COUNTED)
				continue;
			row->totals[column].value += count_value(shape, &source->counts[column]);
			row->totals[column].is_known = true;
		}
	}
	settle_metrics(exporter, interval);
}

static void start_series(const struct exporter *exporter, const char *family, const char *label,
			 const char *value, const struct exported_row *row, struct buf *out)
{
	struct buf labels AUTO(buf_free) = { 0 };

	put_label(&labels, label, value);
	buf_str(&labels, row->labels);
	exposition_own_labels(exporter->file, &labels);
	exposition_series(out, family, buf_string(&labels));
}

static void put_series(const struct exporter *exporter, const char *family, size_t index,
		       struct buf *out)
{
	const struct column *column = &exporter->shape->columns.items[index];

	for (size_t i = 0; i < exporter->rows.count; i++) {
		const struct exported_row *row = exporter->rows.entries[i]->value;
		uint64_t value = row->totals[index].value;

		if (!row->totals[index].is_known || exporter->withheld[index])
			continue;
		start_series(exporter, family, "event", column->heading, row, out);
		if (event_counts_ns(column->event))
			buf_printf(out, "%.9f", (double)value / NSEC_PER_SEC);
		else if (column->event->scale != 1)
			buf_printf(out, "%.9f", value * column->event->scale);
		else
			buf_u64(out, value);
		buf_char(out, '\n');
	}
}

static void put_metric(const struct exporter *exporter, size_t index, struct buf *out)
{
	const char *name = exporter->shape->own[index].formula->name;

	for (size_t i = 0; i < exporter->rows.count; i++) {
		const struct exported_row *row = exporter->rows.entries[i]->value;

		if (isnan(row->metrics[index]))
			continue;
		start_series(exporter, METRIC_FAMILY, "metric", name, row, out);
		buf_printf(out, "%.15g\n", row->metrics[index]);
	}
}

void exporter_text(const struct exporter *exporter, struct buf *out)
{
	static const struct {
		const char *name;
		const char *help;
		bool is_time;
	} families[] = {
		{ "btstat_events_total", "Events counted by btstat.", false },
		{ "btstat_seconds_total", "Time counted by btstat.", true },
	};
	const struct columns *columns = &exporter->shape->columns;

	for (size_t family = 0; family < ARRAY_SIZE(families); family++) {
		const char *name = families[family].name;

		exposition_family(out, name, "counter", families[family].help);
		for (size_t i = 0; i < columns->count; i++)
			if (event_counts_ns(columns->items[i].event) == families[family].is_time)
				put_series(exporter, name, i, out);
	}
	if (exporter->shape->nr_own)
		exposition_family(out, METRIC_FAMILY, "gauge",
				  "A --metric, in the latest interval.");
	for (size_t i = 0; i < exporter->shape->nr_own; i++)
		put_metric(exporter, i, out);
}

// SPDX-License-Identifier: MIT
#include "stat/prometheus.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/output.h"

/* Once the rows are all taken, one that has been still for this long gives way to a new one. */
#define STALE_NS (300 * NSEC_PER_SEC)

struct exported_row {
	char *labels;
	uint64_t seen_ns;
	struct total {
		uint64_t value;
		bool is_known;
	} totals[];
};

struct exporter {
	const struct shape *shape;
	struct strmap rows; /* by labels */
	bool *withheld;	    /* for each column: its totals have a gap, so its series are gone */
	uint64_t now_ns;
};

struct exporter *exporter_new(const struct shape *shape)
{
	struct exporter *exporter = xcalloc(1, sizeof(*exporter));

	exporter->shape = shape;
	exporter->withheld = xcalloc(shape->columns.count, sizeof(*exporter->withheld));
	return exporter;
}

static void free_row(void *pointer)
{
	struct exported_row *row = pointer;

	free(row->labels);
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

/* The format knows only the escapes \\, \" and \n, so ours are escaped once more. */
static void put_label_value(struct buf *out, const char *value)
{
	struct buf text AUTO(buf_free) = { 0 };

	escape_text(&text, value, strlen(value));
	escape_quoted(out, buf_string(&text), text.len);
}

static void put_labels(struct buf *out, const struct shape *shape, const struct row_name *name)
{
	enum grouping grouping = shape->grouping;

	if (grouping != BY_TARGET) {
		buf_printf(out, ",%s=",
			   groups_threads(grouping) ? "comm" : grouping_info(grouping)->key);
		put_label_value(out, name->text + (grouping == BY_CPU ? strlen("CPU") : 0));
	}
	if (name->has_id)
		buf_printf(out, ",pid=\"%u\"", name->pid);
	if (name->has_id && grouping == BY_THREAD)
		buf_printf(out, ",tid=\"%u\"", name->id);
	if (shape->columns.has_cgroups) {
		buf_str(out, ",cgroup=");
		put_label_value(out, name->cgroup);
	}
}

static void drop_stale_rows(struct exporter *exporter)
{
	struct strmap kept = { 0 };

	for (size_t i = 0; i < exporter->rows.count; i++) {
		struct exported_row *row = exporter->rows.entries[i]->value;

		if (exporter->now_ns - row->seen_ns >= STALE_NS)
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
	return entry->value = row;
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
		for (size_t column = 0; column < shape->columns.count; column++) {
			if (cell_at(interval, source, column).state != CELL_COUNTED)
				continue;
			row->totals[column].value += count_value(shape, &source->counts[column]);
			row->totals[column].is_known = true;
		}
	}
}

static bool counts_nanoseconds(const struct event *event)
{
	return event_is_clock(event) || event_is_tool_time(event) ||
	       event->kind == EVENT_RUNQ_WAIT || event->kind == EVENT_BLOCKED_TIME;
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
		buf_printf(out, "%s{event=", family);
		put_label_value(out, column->heading);
		buf_printf(out, "%s} ", row->labels);
		if (counts_nanoseconds(column->event))
			buf_printf(out, "%.9f", (double)value / NSEC_PER_SEC);
		else if (column->event->scale != 1)
			buf_printf(out, "%.9f", value * column->event->scale);
		else
			buf_u64(out, value);
		buf_char(out, '\n');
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

		buf_printf(out, "# HELP %s %s\n# TYPE %s counter\n", name, families[family].help,
			   name);
		for (size_t i = 0; i < columns->count; i++)
			if (counts_nanoseconds(columns->items[i].event) == families[family].is_time)
				put_series(exporter, name, i, out);
	}
}

static int check_replaceable(const char *path, struct error *err)
{
	struct stat existing;

	if (!lstat(path, &existing) && !S_ISREG(existing.st_mode))
		return fail(err, "cannot replace %s, which is not a regular file; name another",
			    path);
	return 0;
}

int exporter_check(const char *path, struct error *err)
{
	int code;

	if (check_replaceable(path, err))
		return -1;
	code = try_creating(path);
	return code ? fail_errno(err, code, "cannot write to %s", path) : 0;
}

int exporter_write(const struct exporter *exporter, const char *path, struct error *err)
{
	/* The collector reads only names that end in .prom. */
	char *temporary AUTO_FREE = xasprintf("%s.XXXXXX", path);
	struct output output;
	mode_t mask = umask(0);

	umask(mask);
	if (check_replaceable(path, err))
		return -1;
	output = output_to_fd(mkostemp(temporary, O_CLOEXEC), path);
	if (output.fd < 0)
		return fail_errno(err, errno, "cannot write to %s", path);
	output.owns_fd = true;
	fchmod(output.fd, 0666 & ~mask);
	exporter_text(exporter, &output.buf);
	if (!output_close(&output, err)) {
		if (!rename(temporary, path))
			return 0;
		error_set(err, STATUS_FAILED, errno, "cannot replace %s", path);
	}
	unlink(temporary);
	return -1;
}

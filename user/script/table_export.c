// SPDX-License-Identifier: MIT
#include "script/table_export.h"

#include <ctype.h>

#include "base/mem.h"
#include "script/table_cells.h"
#include "script/table_series.h"

struct table_export {
	struct stage stage;
	const struct exposition *file;
	struct table_totals totals;
	struct strmap label_names; /* one for each key */
	bool is_written;	   /* as it stands */
	bool has_run;
	struct value *keys;
	struct buf names;
	struct buf text;
	struct buf labels;
};

static void free_series(void *series)
{
	row_free(((struct series *)series)->totals);
	free(series);
}

static void drop_stale(struct strmap *all, uint64_t now_ns)
{
	struct strmap kept = { 0 };

	for (size_t i = 0; i < all->count; i++) {
		const struct strmap_entry *entry = all->entries[i];
		struct series *series = entry->value;

		if (now_ns - series->seen_ns >= STALE_ROW_NS)
			free_series(series);
		else
			strmap_add(&kept, entry->key, entry->len)->value = series;
	}
	strmap_free(all, NULL);
	*all = kept;
}

/* `row` is NULL for [other]. */
static void make_labels(struct table_export *self, const struct table_row *row)
{
	const struct table_keys *keys = &self->totals.columns->keys;

	self->labels.len = 0;
	if (row)
		table_keys_read(keys, row, self->keys, &self->names);
	for (size_t i = 0; i < keys->count; i++) {
		self->text.len = 0;
		if (row)
			cell_key(&keys->items[i], &self->keys[i], &self->text);
		else
			buf_str(&self->text, OTHER_KEY);
		exposition_label(&self->labels, self->label_names.entries[i]->key,
				 buf_string(&self->text), self->text.len);
	}
	buf_append(&self->labels, &self->totals.own_labels);
	buf_string(&self->labels);
}

static void add_row(struct table_export *self, const struct table_row *row, uint64_t now_ns)
{
	struct strmap *all = &self->totals.series;
	size_t nr_sides = self->totals.columns->nr_sides;
	struct strmap_entry *entry;
	struct series *series;

	make_labels(self, row->key.bytes ? row : NULL);
	if (all->count >= MAX_EXPORTED_ROWS &&
	    !strmap_find(all, self->labels.data, self->labels.len))
		make_labels(self, NULL);
	entry = strmap_add(all, self->labels.data, self->labels.len);
	if (!entry->value)
		entry->value = xmemdup(&(struct series){ row_new(nr_sides) }, sizeof(*series));
	series = entry->value;
	series->seen_ns = now_ns;
	row_merge(series->totals, row, nr_sides);
}

/* The first rows are the first to get series of their own. */
static void add_page(struct table_export *self, const struct table_page *page)
{
	if (self->totals.series.count >= MAX_EXPORTED_ROWS)
		drop_stale(&self->totals.series, page->end_ns);
	for (size_t i = 0; i < page->nr_rows; i++)
		add_row(self, page->rows[i], page->end_ns);
	if (page->overflow)
		add_row(self, page->overflow, page->end_ns);
	self->totals.nr_lost += page->nr_lost;
	self->is_written = false;
	self->has_run = true;
}

static int export_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct table_export *self = container_of(sink, struct table_export, stage.sink);

	if (record->kind == RECORD_TABLE)
		add_page(self, record->page);
	return stage_pass(&self->stage, record, err);
}

static int write_file(struct table_export *self, struct error *err)
{
	if (self->is_written || !self->has_run)
		return 0;
	self->is_written = true;
	self->text.len = 0;
	series_format(&self->totals, &self->text);
	return exposition_write(self->file, &self->text, err);
}

static int export_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct table_export *self = container_of(sink, struct table_export, stage.sink);

	self->has_run = true;
	return write_file(self, err) ?: stage_flush(sink, complete_ns, err);
}

static void export_free(struct table_export *self)
{
	strmap_free(&self->totals.series, free_series);
	strmap_free(&self->label_names, NULL);
	buf_free(&self->totals.own_labels);
	buf_free(&self->names);
	buf_free(&self->text);
	buf_free(&self->labels);
	free(self->keys);
	free(self);
}

static int export_close(struct record_sink *sink, struct error *err)
{
	struct table_export *self = container_of(sink, struct table_export, stage.sink);
	struct error later;
	int failed = write_file(self, err);

	failed |= stage_close_next(&self->stage, failed ? &later : err);
	export_free(self);
	return failed;
}

static bool is_free(const struct table_export *self, const char *name)
{
	return !isdigit((unsigned char)*name) && strncmp(name, "__", 2) != 0 &&
	       strcmp(name, BUCKET_LABEL) != 0 && strcmp(name, COUNTER_LABEL) != 0 &&
	       !strmap_find(&self->label_names, name, strlen(name));
}

static int name_labels(struct table_export *self, struct error *err)
{
	const struct table_keys *keys = &self->totals.columns->keys;

	for (size_t i = 0; i < keys->count; i++) {
		char *name AUTO_FREE = series_name(keys->items[i].name);

		while (!is_free(self, name)) {
			char *shorter AUTO_FREE = name;

			name = xasprintf("key_%s", shorter);
		}
		strmap_add(&self->label_names, name, strlen(name));
		if (exposition_reserve(self->file, name, err))
			return -1;
	}
	exposition_own_labels(self->file, &self->totals.own_labels);
	return exposition_reserve(self->file, BUCKET_LABEL, err)
		       ?: exposition_reserve(self->file, COUNTER_LABEL, err);
}

int table_export_append(struct chain *chain, const struct exposition *file, struct error *err)
{
	struct table_export *self;

	if (!file->path)
		return 0;
	self = xcalloc(1, sizeof(*self));
	*self = (struct table_export){
		.stage.sink = { export_write, export_flush, export_close },
		.file = file,
		.totals.columns = chain->info->table,
		.keys = xcalloc(chain->info->table->keys.count, sizeof(*self->keys)),
	};
	if (name_labels(self, err) || exposition_check(file, err)) {
		export_free(self);
		return -1;
	}
	chain_append(chain, &self->stage, chain->info);
	return 0;
}

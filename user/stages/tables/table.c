// SPDX-License-Identifier: MIT
#include "stages/tables/table.h"

#include "base/mem.h"

struct table_row *row_new(size_t nr_sides)
{
	return xcalloc(1, sizeof(struct table_row) + nr_sides * sizeof(struct side_sum));
}

void row_merge(struct table_row *row, const struct table_row *more, size_t nr_sides)
{
	summary_merge(&row->summary, &more->summary);
	why_merge(&row->why, &more->why, NULL);
	for (size_t i = 0; i < nr_sides; i++) {
		row->sides[i].sum += more->sides[i].sum;
		row->sides[i].count += more->sides[i].count;
	}
}

void row_free(void *row)
{
	if (!row)
		return;
	summary_free(&((struct table_row *)row)->summary);
	why_free(&((struct table_row *)row)->why);
	free(row);
}

struct table_row *table_row(struct table *table, struct key key)
{
	struct strmap_entry *entry = strmap_find(&table->rows, key.bytes, key.size);
	struct table_row *row;

	if (entry)
		return entry->value;
	if (table->rows.count >= table->max_keys || table->key_bytes >= MAX_KEY_BYTES) {
		table->other = table->other ?: row_new(table->nr_sides);
		return table->other;
	}
	entry = strmap_add(&table->rows, key.bytes, key.size);
	entry->value = row = row_new(table->nr_sides);
	row->key = (struct key){ entry->key, entry->len };
	table->key_bytes += key.size;
	return row;
}

void table_add_why(struct table *table, struct table_row *row, const struct why *why)
{
	size_t room = MAX_WHY_BYTES - table->why_bytes;

	why_merge(&row->why, why, &room);
	table->why_bytes = MAX_WHY_BYTES - room;
}

void table_free(struct table *table)
{
	strmap_free(&table->rows, row_free);
	row_free(table->other);
}

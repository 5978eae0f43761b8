// SPDX-License-Identifier: MIT
#include "stages/tables/labels.h"

#include "base/mem.h"
#include "model/summary.h"

struct labels {
	struct stage stage;
	struct stream_info info;
	struct profile_columns columns;
	struct value *values;
	struct buf text;
};

static int labels_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct labels *self = container_of(sink, struct labels, stage.sink);
	struct record copy = *record;
	struct value weight;

	table_keys_see(&self->columns.keys, record);
	if (record->kind != RECORD_EVENT)
		return stage_pass(&self->stage, record, err);
	weight = table_value_read(&self->columns.value, record);
	if (!value_can_be_summed(&weight))
		weight = (struct value){ .u = !self->columns.value.name };
	table_keys_of(&self->columns.keys, record, self->values, &self->text);
	copy.weight = &weight;
	copy.labels = self->values;
	return stage_pass(&self->stage, &copy, err);
}

static int labels_close(struct record_sink *sink, struct error *err)
{
	struct labels *self AUTO_FREE = container_of(sink, struct labels, stage.sink);
	int result = stage_close_next(&self->stage, err);

	table_keys_unbind(&self->columns.keys);
	table_value_unbind(&self->columns.value);
	buf_free(&self->text);
	free(self->values);
	return result;
}

int labels_append(struct chain *chain, const struct table_options *options, struct error *err)
{
	const struct stream_info *info = chain->info;
	struct labels *self = xcalloc(1, sizeof(*self));

	self->stage.sink = (struct record_sink){ labels_write, stage_flush, labels_close };
	self->info = *info;
	self->info.profile = &self->columns;
	chain_append(chain, &self->stage, &self->info);
	if (table_keys_bind(&self->columns.keys, info, &options->keys, err))
		return -1;
	self->values = xcalloc(self->columns.keys.count, sizeof(*self->values));
	return table_value_bind(&self->columns.value, info, options->value, err);
}

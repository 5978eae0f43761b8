// SPDX-License-Identifier: MIT
#include "stages/tables/weights.h"

#include <inttypes.h>

#include "base/mem.h"
#include "model/summary.h"
#include "stages/tables/table_value.h"

struct weights {
	struct stage stage;
	struct table_value value;
	uint64_t nr_dropped;
};

static int weights_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct weights *self = container_of(sink, struct weights, stage.sink);
	struct record copy = *record;
	struct value weight;

	if (record->kind != RECORD_EVENT)
		return stage_pass(&self->stage, record, err);
	weight = table_value_read(&self->value, record);
	if (!value_can_be_summed(&weight)) {
		self->nr_dropped++;
		return SINK_OPEN;
	}
	copy.weight = &weight;
	return stage_pass(&self->stage, &copy, err);
}

static int weights_close(struct record_sink *sink, struct error *err)
{
	struct weights *self AUTO_FREE = container_of(sink, struct weights, stage.sink);
	int result = stage_close_next(&self->stage, err);

	if (self->nr_dropped)
		note("left out %" PRIu64 " events that had no number for %s", self->nr_dropped,
		     self->value.name);
	table_value_unbind(&self->value);
	return result;
}

int weights_append(struct chain *chain, const char *name, struct error *err)
{
	struct weights weights = { .stage.sink = { weights_write, stage_flush, weights_close } };
	struct weights *self;

	if (!name)
		return 0;
	if (table_value_bind(&weights.value, chain->info, name, err)) {
		table_value_unbind(&weights.value);
		return -1;
	}
	self = xmemdup(&weights, sizeof(weights));
	chain_append(chain, &self->stage, chain->info);
	return 0;
}

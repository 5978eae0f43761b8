// SPDX-License-Identifier: MIT
#include "stages/kept_values.h"

#include "model/field.h"
#include "model/left_out.h"
#include "model/wait.h"

/* Past this, one cut stands for them all. */
#define MAX_KEPT_VALUES 262144

/* Its fields, and then its goroutine. */
static size_t count_values(const struct record *record)
{
	const struct stream_event *event = record->event;

	return event->kind == STREAM_SAMPLE || event_is_wait(event) ? 0 : event->nr_fields + 1;
}

/* 0 for one that can be no key. */
static uint64_t hash_at(const struct record *record, size_t index)
{
	struct value value;

	if (index == record->event->nr_fields)
		return goroutine_hash(record);
	value = record_field(record, index);
	return value.state == VALUE_OK ? value_hash(&value) : 0;
}

void kept_values_add(struct kept_values *kept, const struct record *event)
{
	if (kept->hashes.count > MAX_KEPT_VALUES) {
		kept_values_free(kept);
		kept->has_forgotten = true;
	}
	for (size_t i = 0; !kept->has_forgotten && i < count_values(event); i++) {
		uint64_t hash = hash_at(event, i);

		if (hash)
			idmap_put(&kept->hashes, hash, kept);
	}
}

int kept_values_cut(struct kept_values *kept, const struct record *event, struct stage *stage,
		    struct error *err)
{
	struct record cut = cut_before(event, true);
	int state = SINK_OPEN;

	if (kept->has_forgotten && count_values(event)) {
		kept->has_forgotten = false;
		return stage_pass(stage, &cut, err);
	}
	for (size_t i = 0; state == SINK_OPEN && i < count_values(event); i++) {
		cut.shared_value = hash_at(event, i);
		if (idmap_remove(&kept->hashes, cut.shared_value))
			state = stage_pass(stage, &cut, err);
	}
	return state;
}

void kept_values_free(struct kept_values *kept)
{
	idmap_free(&kept->hashes, NULL);
}

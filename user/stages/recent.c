// SPDX-License-Identifier: MIT
#include "stages/recent.h"

#include "base/mem.h"

static void free_entries(const struct recent *recent, struct idmap *entries)
{
	size_t position = 0;

	for (struct idmap_entry *entry;
	     recent->release && (entry = idmap_next(entries, &position));)
		recent->release(((struct recent_entry *)entry->value)->data, recent->data_size);
	idmap_free(entries, free);
}

static void forget_old(struct recent *recent)
{
	size_t position = 0;

	for (struct idmap_entry *entry; (entry = idmap_next(&recent->old, &position));)
		recent->forgotten += !((struct recent_entry *)entry->value)->finished;
	free_entries(recent, &recent->old);
	recent->old = recent->young;
	recent->young = (struct idmap){ 0 };
}

struct recent_entry *recent_use(struct recent *recent, uint64_t key)
{
	struct recent_entry *entry = idmap_get(&recent->young, key);

	if (entry)
		return entry;
	entry = idmap_remove(&recent->old, key);
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry) + recent->data_size);
		entry->is_new = true;
	}
	if (recent->young.count == RECENT_LIMIT)
		forget_old(recent);
	idmap_put(&recent->young, key, entry);
	return entry;
}

void recent_finish(struct recent *recent, uint64_t key)
{
	struct recent_entry *entry = idmap_get(&recent->young, key) ?: idmap_get(&recent->old, key);

	if (entry)
		entry->finished = true;
}

void recent_free(struct recent *recent)
{
	free_entries(recent, &recent->young);
	free_entries(recent, &recent->old);
}

// SPDX-License-Identifier: MIT
#include "stages/dropped_calls.h"

/* Only calls that never return pile up, and only at stack pointers that are not used again. */
#define MAX_DROPPED_CALLS 262144

void dropped_calls_see(struct dropped_calls *dropped, struct record *record, bool passed)
{
	const uint64_t call[] = { (uintptr_t)record->host, record->pid, record->entry_sp,
				  record->ip.ip };
	bool is_return = record->event->kind == STREAM_RETURN_PROBE;
	uint64_t key;

	if (!record->entry_sp || (passed && !dropped->calls.count))
		return;
	key = hash_bytes(call, sizeof(call));
	if (is_return || passed) {
		if (idmap_remove(&dropped->calls, key) && is_return)
			record->entry_sp = CALL_WAS_DROPPED;
		return;
	}
	if (dropped->calls.count == MAX_DROPPED_CALLS)
		dropped_calls_free(dropped);
	idmap_put(&dropped->calls, key, dropped);
}

void dropped_calls_free(struct dropped_calls *dropped)
{
	idmap_free(&dropped->calls, NULL);
}

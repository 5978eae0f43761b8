// SPDX-License-Identifier: MIT
#include "script/timeline.h"

#include "model/look.h"
#include "model/wait.h"

/* No kernel gives out an id this high. */
#define IDS_PER_HOST (UINT64_C(1) << 22)

uint64_t timeline_id(const struct layout *layout, const struct record *record, uint32_t id)
{
	return id + (record->host ? (record->host - layout->info->hosts) * IDS_PER_HOST : 0);
}

void timeline_thread_name(const struct layout *layout, const struct record *record,
			  const char *comm, size_t len, struct buf *out)
{
	if (layout->info->nr_hosts > 1)
		buf_printf(out, "%s:", host_name(record));
	buf_add(out, comm, len);
}

void timeline_slice_name(const struct line *line, struct buf *out)
{
	const struct field_ref *field = &line->event->slice_name;
	const struct record *record = line->record;
	size_t start = out->len;

	if (field->about.name) {
		struct value value = field_read(field, record);
		char room[SHOWN_ROOM];

		value = field_shown(&field->about, &value, room);
		if (value_is_known(&value))
			value_format(&value, out);
	}
	if (out->len == start)
		buf_str(out, event_is_wait(record->event) ? wait_word(record->event)
							  : record_title(record)->name);
}

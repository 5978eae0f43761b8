// SPDX-License-Identifier: MIT
#include "host/bpf/pads.h"

#include <bpf/bpf.h>

#include "host/bpf/tracer_load.h"

static bool read_next_pad(struct pad_reader *reader, const struct tracer *tracer)
{
	int fd = bpf_map__fd(tracer->object->maps.pads);

	if (bpf_map_get_next_key(fd, reader->task ? &reader->task : NULL, &reader->task) ||
	    bpf_map_lookup_elem(fd, &reader->task, &reader->pad))
		return false;
	reader->at = 0;
	return true;
}

static bool unpack_next_begin(struct pad_reader *reader, struct unpacker *unpacker)
{
	const struct bt_begin *begin = (const void *)&reader->pad.words[reader->at];
	const struct bt_record *record = (const void *)begin->record;

	reader->at += BT_BEGIN_WORDS + begin->words;
	return reader->at <= reader->pad.used && record->time_ns &&
	       unpacker_unpack(unpacker, record, begin->words * sizeof(__u64));
}

bool pads_next(struct pad_reader *reader, const struct tracer *tracer, struct unpacker *unpacker)
{
	do {
		while (reader->at < reader->pad.used)
			if (unpack_next_begin(reader, unpacker))
				return true;
	} while (tracer->plan.config.shortcuts.holds && read_next_pad(reader, tracer));
	return false;
}

/* SPDX-License-Identifier: MIT */
/* Bytes as the input of a reader, and what it gives as text that tests can compare. */
#pragma once

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/mem.h"
#include "recording/input.h"
#include "recording/reading.h"
#include "symbols/opener.h"

/* With `as_pipe` the reader takes them for a pipe's, and does not seek. */
static inline void open_bytes(struct input *input, const void *bytes, size_t size, bool as_pipe)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	char *path AUTO_FREE = xasprintf("/proc/self/fd/%d", fd);
	struct error err;

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || input_open(input, path, &err))
		abort();
	close(fd);
	input->name = "input";
	input->is_file = !as_pipe;
}

static inline int open_no_mapping(struct file_opener *opener UNUSED,
				  const struct mapping *mapping UNUSED)
{
	return -1;
}

static inline int open_no_path(struct file_opener *opener UNUSED, uint32_t pid UNUSED,
			       const char *path UNUSED)
{
	return -1;
}

static inline int open_no_map(struct file_opener *opener UNUSED, struct perf_map_home *home UNUSED)
{
	return -1;
}

static inline struct file_opener *no_files(void)
{
	static struct file_opener opener = { open_no_mapping, open_no_path, open_no_map, NULL };

	return &opener;
}

static inline void dump_frame(struct buf *out, const struct frame *frame)
{
	buf_printf(out, " [%" PRIx64 " %s+%" PRIu64 " %s %s %d]", frame->ip, frame->sym ?: "-",
		   frame->offset, frame->dso ?: "-", frame->srcline ?: "-", frame->inlined);
}

static inline void dump_event(struct buf *out, const struct stream_info *info,
			      const struct record *record)
{
	buf_printf(out, " %s", record->event->name);
	for (size_t i = 0; i < event_nr_args(record->event); i++) {
		const struct value *value = &record->args[i];

		buf_printf(out, " %s:%d.%d.%u=", record->event->fields[i].name, value->type,
			   value->state, value->len);
		value_format(value, out);
	}
	dump_frame(out, record_location(record));
	buf_printf(out,
		   " caller=%" PRIx64 " period=%" PRIu64 " addr=%" PRIx64 " raw=", record->caller,
		   record->period, record->addr);
	for (size_t i = 0; i < record->raw_size; i++)
		buf_hex(out, ((const uint8_t *)record->raw)[i]);
	if (record->entry_sp)
		buf_printf(out, " sp=%" PRIx64, record->entry_sp);
	for (size_t i = 0; i < record_stack(record).depth; i++)
		dump_frame(out, &record_stack(record).frames[i]);
	for (size_t i = 0; record->counters && i < info->nr_counters; i++)
		buf_printf(out, " %s=%" PRIu64 "/%" PRIu64 "/%" PRIu64, info->counters[i].name,
			   record->counters[i].value, record->counters[i].enabled,
			   record->counters[i].running);
}

/* One line with every field. */
static inline void dump_record(struct buf *out, const struct stream_info *info,
			       const struct record *record)
{
	static const char *const kinds[] = { "event", "lost", "fork", "comm", "exit", "cut" };

	buf_printf(out, "%" PRIu64 " %s %s %u/%u@%u %s", record->time_ns, record->host->name ?: "-",
		   record->comm, record->pid, record->tid, record->cpu, kinds[record->kind]);
	if (record->kind == RECORD_EVENT)
		dump_event(out, info, record);
	else
		buf_printf(out, " %" PRIu64 " %u/%u %d", record->lost, record->parent_pid,
			   record->parent_tid, record->by_exec || record->of_one_thread);
	buf_char(out, '\n');
}

static inline void dump_info(struct buf *out, const struct stream_info *info)
{
	for (const struct stream_host *host = info->hosts; host < info->hosts + info->nr_hosts;
	     host++)
		buf_printf(out, "%s|%s|%s|%d|%" PRId64 "\n", host->name ?: "-", host->kernel ?: "-",
			   host->command_line ?: "-", host->has_wall_offset, host->wall_offset_ns);
	for (size_t i = 0; i < info->nr_events; i++) {
		const struct stream_event *event = &info->events[i];

		buf_printf(out, "%zu|%s|%d|%u|%zu|%s\n", event->index, event->name, event->kind,
			   event->parts, event_nr_args(event), event->format ?: "-");
	}
	for (size_t i = 0; i < info->nr_counters; i++)
		buf_printf(out, "%s|%d\n", info->counters[i].name, info->counters[i].is_time);
}

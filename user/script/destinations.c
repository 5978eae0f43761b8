// SPDX-License-Identifier: MIT
#include "script/destinations.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/hashmap.h"
#include "base/mem.h"
#include "base/output.h"
#include "script/formats.h"
#include "stages/tables/table_columns.h"

struct destination {
	struct output output;
	struct printer *printer;
};

struct destinations {
	struct strmap by_path; /* events that share a name share a file */
	struct destination **by_event;
	bool has_begun; /* there was an event or a flush, so the files are to be written */
};

static struct printer *start_printer(const struct layout *layout, struct buf *out)
{
	const struct table_columns *table = layout->info->table;

	if (!table)
		return formats[layout->style->format].start(layout, out);
	if (table->options->is_bare_histogram)
		return histogram_start(layout, out);
	return (layout->style->format == FORMAT_TEXT ? table_text_start : table_data_start)(layout,
											    out);
}

static struct destination *open_path(struct destinations *all, const struct layout *layout,
				     const char *path, struct error *err)
{
	struct strmap_entry *entry = strmap_add(&all->by_path, path, strlen(path));
	struct destination *destination;
	struct output output;

	if (entry->value || output_reserve(&output, entry->key, O_TRUNC, err))
		return entry->value;
	if (format_can(layout->style, IS_BINARY) && isatty(output.fd)) {
		output_close(&output, err);
		error_set(err, STATUS_USAGE, 0, "--format %s is not text; give -o FILE, or a pipe",
			  formats[layout->style->format].name);
		return NULL;
	}
	destination = xcalloc(1, sizeof(*destination));
	destination->output = output;
	destination->printer = start_printer(layout, &destination->output.buf);
	entry->value = destination;
	return destination;
}

static char *dump_path(const char *path, const char *event)
{
	char *dump = xasprintf("%s.%s.dump", path, event);

	for (char *at = dump + strlen(path); (at = strchr(at, '/'));)
		*at = '_';
	return dump;
}

struct destinations *destinations_open(const struct layout *layout, const char *path,
				       bool per_event, struct error *err)
{
	struct destinations *all = xcalloc(1, sizeof(*all));
	bool opened = per_event || open_path(all, layout, path, err);

	all->by_event = xcalloc(layout->info->nr_events, sizeof(*all->by_event));
	for (size_t i = 0; opened && i < layout->info->nr_events; i++) {
		char *dump AUTO_FREE =
			per_event ? dump_path(path, layout->info->events[i].name) : NULL;

		all->by_event[i] = open_path(all, layout, dump ?: path, err);
		opened = all->by_event[i];
	}
	if (opened)
		return all;
	destinations_close(all, &(struct error){ 0 });
	return NULL;
}

static int print_to(struct destination *destination, const struct line *line, struct error *err)
{
	destination->printer->print(destination->printer, line, &destination->output.buf);
	if (output_flush_if_full(&destination->output, err))
		return -1;
	return destination->output.reader_left ? SINK_DONE : SINK_OPEN;
}

int destinations_print(struct destinations *all, const struct line *line, struct error *err)
{
	int state = SINK_OPEN;

	all->has_begun |= line->event || line->record->page;
	if (line->event)
		return print_to(all->by_event[line->record->event->index], line, err);
	for (size_t i = 0; state == SINK_OPEN && i < all->by_path.count; i++)
		state = print_to(all->by_path.entries[i]->value, line, err);
	return state;
}

int destinations_flush(struct destinations *all, struct error *err)
{
	all->has_begun = true;
	for (size_t i = 0; i < all->by_path.count; i++) {
		struct destination *destination = all->by_path.entries[i]->value;

		if (destination->printer->flush)
			destination->printer->flush(destination->printer, &destination->output.buf);
		if (output_flush(&destination->output, err))
			return -1;
		if (destination->output.reader_left)
			return SINK_DONE;
	}
	return SINK_OPEN;
}

int destinations_close(struct destinations *all, struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < all->by_path.count; i++) {
		struct destination *destination = all->by_path.entries[i]->value;

		if (!destination)
			continue;
		destination->printer->finish(destination->printer, &destination->output.buf);
		if (all->has_begun && output_flush(&destination->output, err))
			result = -1;
		if (output_close(&destination->output, err))
			result = -1;
	}
	strmap_free(&all->by_path, free);
	free(all->by_event);
	free(all);
	return result;
}

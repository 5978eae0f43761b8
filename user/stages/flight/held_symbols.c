// SPDX-License-Identifier: MIT
#include "stages/flight/held_symbols.h"

#include "base/cursor.h"
#include "base/mem.h"
#include "model/tracepoint.h"

/* Far more than a kernel has of the functions and call sites that tracepoints print. */
#define MAX_HELD_SYMBOLS 262144

struct symbol_key {
	const struct stream_host *host;
	uint64_t address;
};

struct symbol {
	uint64_t offset;
	char name[];
};

static const char *look_up(void *context, uint64_t address, uint64_t *offset)
{
	const struct held_symbols *symbols = context;
	const struct kernel_names *source = symbols->info->kernel_names;
	const struct symbol_key key = { symbols->host, address };
	const struct strmap_entry *entry;
	const struct symbol *symbol;

	if (!symbols->host)
		return source->look_up(source->context, address, offset);
	entry = strmap_find(&symbols->known, &key, sizeof(key));
	if (!entry)
		return NULL;
	symbol = entry->value;
	*offset = symbol->offset;
	return symbol->name;
}

void held_symbols_init(struct held_symbols *symbols, const struct stream_info *info)
{
	*symbols = (struct held_symbols){ { look_up, symbols },
					  info,
					  xcalloc(info->nr_events, sizeof(bool)) };
	for (size_t i = 0; i < info->nr_events; i++)
		symbols->prints_names[i] = info->events[i].tracepoint &&
					   format_names_addresses(info->events[i].format);
}

void held_symbols_free(struct held_symbols *symbols)
{
	free(symbols->prints_names);
	strmap_free(&symbols->known, free);
}

void held_symbols_learn(struct held_symbols *symbols, const struct record *record)
{
	const struct kernel_names *source = symbols->info->kernel_names;
	struct cursor raw;

	if (!symbols->prints_names[record->event->index])
		return;
	raw = cursor_over(record->raw, record->raw_size);
	while (raw.left >= sizeof(uint64_t) && symbols->known.count < MAX_HELD_SYMBOLS) {
		const struct symbol_key key = { record->host, cursor_u64(&raw) };
		struct symbol *symbol;
		const char *name;
		uint64_t offset;

		if (strmap_find(&symbols->known, &key, sizeof(key)))
			continue;
		name = source->look_up(source->context, key.address, &offset);
		if (!name)
			continue;
		symbol = xcalloc(1, sizeof(*symbol) + strlen(name) + 1);
		symbol->offset = offset;
		memcpy(symbol->name, name, strlen(name));
		strmap_add(&symbols->known, &key, sizeof(key))->value = symbol;
	}
}

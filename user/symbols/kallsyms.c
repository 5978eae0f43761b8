// SPDX-License-Identifier: MIT
#include "symbols/kallsyms.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"

#define MAX_TEXT_SIZE (256 << 20)
#define MAX_LINE_SIZE 1024
#define READ_SIZE 16384 /* stdio would read a file in /proc by the kilobyte */
#define LAST_SYMBOL_SIZE 4096

struct kallsyms_entry {
	uint64_t address;
	uint32_t name;	 /* offsets in `text`, */
	uint32_t module; /* where 0 is none */
};

static uint32_t add_text(struct kallsyms *kallsyms, const char *text)
{
	uint32_t offset = kallsyms->text.len;

	buf_add(&kallsyms->text, text, strlen(text) + 1);
	return offset;
}

static void add_entry(struct kallsyms *kallsyms, uint64_t address, const char *name,
		      const char *module)
{
	uint32_t previous = kallsyms->count ? kallsyms->entries[kallsyms->count - 1].module : 0;
	struct kallsyms_entry *entry = ARRAY_PUSH(kallsyms->entries, kallsyms->count);

	entry->address = address;
	entry->name = add_text(kallsyms, name);
	if (!strcmp(module, kallsyms->text.data + previous))
		entry->module = previous;
	else if (*module)
		entry->module = add_text(kallsyms, module);
}

/* strtoull() would take longer than all else that is done with a line. */
static uint64_t take_address(char **text)
{
	uint64_t address = 0;

	for (; isxdigit((unsigned char)**text); ++*text)
		address = address << 4 | ((**text & 0xf) + 9 * (**text >> 6));
	return address;
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
bool kallsyms_split(char *text, struct kallsyms_line *line)
{
	line->address = take_address(&text);
	if (text[0] != ' ' || !text[1] || text[2] != ' ')
		return false;
	line->is_function = strchr("tTwW", text[1]) && text[3] != '$';
	line->module = text + 3;
	*strchrnul(line->module, '\n') = '\0';
	line->name = strsep(&line->module, "\t");
	return true;
}

static void read_line(struct kallsyms *kallsyms, char *text, const char *anchor,
		      uint64_t anchor_address)
{
	struct kallsyms_line line;

	if (!kallsyms_split(text, &line) || !line.address)
		return;
	if (anchor_address && !line.module && !strcmp(line.name, anchor))
		kallsyms->shift = line.address - anchor_address;
	if (line.name[0] == '_' && !line.module && !strcmp(line.name, "_etext"))
		kallsyms->text_end = line.address;
	if (line.name[0] == '_' && !line.module && !strcmp(line.name, "_edata"))
		kallsyms->data_end = line.address;
	if (line.is_function)
		add_entry(kallsyms, line.address, line.name, line.module ?: "");
}

/* Aliases stay in the order of the file, so that a search finds the last, as perf does. */
static int compare_entries(const void *left, const void *right)
{
	const struct kallsyms_entry *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->name, b->name);
}

/* The kernel's own symbols come first, in order. Most lie below all others, and can stay. */
static void sort_entries(struct kallsyms_entry *entries, size_t count)
{
	size_t settled = 1;

	while (settled < count && entries[settled - 1].address <= entries[settled].address)
		settled++;
	if (settled >= count)
		return;
	for (size_t i = settled; i < count; i++)
		while (settled && entries[settled - 1].address > entries[i].address)
			settled--;
	qsort(entries + settled, count - settled, sizeof(*entries), compare_entries);
}

void kallsyms_load(struct kallsyms *kallsyms, int fd, const char *anchor, uint64_t anchor_address)
{
	FILE *file = fdopen(fd, "r");
	char line[MAX_LINE_SIZE];
	char block[READ_SIZE];

	if (!file) {
		close(fd);
		return;
	}
	setbuffer(file, block, sizeof(block));
	add_text(kallsyms, "");
	while (kallsyms->text.len < MAX_TEXT_SIZE && fgets(line, sizeof(line), file) && *line)
		read_line(kallsyms, line, anchor, anchor_address);
	fclose(file);
	sort_entries(kallsyms->entries, kallsyms->count);
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	free(kallsyms->entries);
	buf_free(&kallsyms->text);
	*kallsyms = (struct kallsyms){};
}

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kernel_symbol *symbol)
{
	size_t low = 0, high = kallsyms->count;
	const struct kallsyms_entry *entry;
	bool is_last;

	address += kallsyms->shift;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (kallsyms->entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	entry = &kallsyms->entries[low - 1];
	/* No sizes are given, and what follows a module's last symbol may be anything. */
	is_last = low == kallsyms->count || entry[1].module != entry->module;
	if (is_last && address - entry->address >= LAST_SYMBOL_SIZE)
		return false;
	/* Each boot puts modules in new places. */
	if (entry->module && kallsyms->shift)
		return false;
	*symbol = (struct kernel_symbol){
		.name = kallsyms->text.data + entry->name,
		.module = entry->module ? kallsyms->text.data + entry->module : NULL,
		.offset = address - entry->address,
	};
	return true;
}

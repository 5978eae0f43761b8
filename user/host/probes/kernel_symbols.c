// SPDX-License-Identifier: MIT
#include "host/probes/kernel_symbols.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/tracefs.h"
#include "symbols/kallsyms.h"

/* BPF programs and the kernel's own trampolines are listed as if they were modules. */
static bool is_generated(const char *module)
{
	return !strcmp(module, "[bpf]") || !strncmp(module, "[__builtin_", strlen("[__builtin_"));
}

static void add_symbol(struct kernel_symbols *symbols, const struct kallsyms_line *line)
{
	if (line->module) {
		if (is_generated(line->module))
			return;
		*strchrnul(line->module, ']') = '\0';
	}
	*ARRAY_PUSH(symbols->items, symbols->count) =
		(struct kernel_name){ line->address, line->name,
				      line->module ? line->module + 1 : NULL, line->is_function };
}

int kernel_symbols_load(struct kernel_symbols *symbols, struct error *err)
{
	struct kallsyms_line line;

	if (symbols->text)
		return 0;
	symbols->text = read_text_at(AT_FDCWD, "/proc/kallsyms");
	if (!symbols->text)
		return fail_errno(err, errno, "cannot read the kernel's names from /proc/kallsyms");
	for (char *rest = symbols->text; rest;)
		if (kallsyms_split(strsep(&rest, "\n"), &line))
			add_symbol(symbols, &line);
	return 0;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	free(symbols->text);
	free(symbols->items);
	strmap_free(&symbols->traceable, NULL);
	kernel_types_free(&symbols->types);
}

static void read_traceable(struct strmap *traceable)
{
	int events AUTO_CLOSE = tracefs_open("", &(struct error){ 0 });
	char *text AUTO_FREE = read_text_at(events, "../available_filter_functions");

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		strmap_add(traceable, line, strcspn(line, " "));
	}
}

bool kernel_symbols_may_trace(struct kernel_symbols *symbols, const char *name)
{
	if (!symbols->knows_traceable)
		read_traceable(&symbols->traceable);
	symbols->knows_traceable = true;
	return !symbols->traceable.count || strmap_find(&symbols->traceable, name, strlen(name));
}

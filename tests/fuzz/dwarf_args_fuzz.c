// SPDX-License-Identifier: MIT
/* Takes the input for a probed file, and works out arguments by name all over its functions. */
#include "base/mem.h"
#include "elf_input.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "types/bind.h"
#include "types/dwarf_scope.h"

#define MAX_FUNCTIONS 4

/* The names are those of the seeds. */
#define LISTS                                                                                    \
	"uprobe:f:f(*), uprobe:f:f(req->next->name, req->grid[1][2], req->flag, req->state),"    \
	"uprobe:f:f(pair.b, config.limit, local=total, retval->id), uprobe:f:f(req->hidden->x)," \
	"uprobe:f:f(((request_t *)arg1)->id, arg1->nothing)"

static int open_no_file(UNUSED struct file_opener *opener, UNUSED uint32_t pid,
			UNUSED const char *path)
{
	return -1;
}

static int open_scope(void *scopes, const struct probe *probe, const struct probe_site *site,
		      struct scope *scope, UNUSED struct error *err)
{
	struct buf signature AUTO(buf_free) = { 0 };

	dwarf_scope(scopes, probe->kind, site, scope);
	if (scope->function)
		scope_declare(scope, &signature);
	return 1;
}

static void try_site(struct dwarf_scopes *scopes, enum probe_kind kind, struct probe_site site)
{
	struct probe probe = { .kind = kind, .sites = &site, .nr_sites = 1 };
	static struct event_specs specs;
	struct error err;
	size_t place;

	if (!specs.count && event_specs_parse(&specs, LISTS, &err))
		abort();
	site.nr_args = 1;
	for (size_t i = 0; i < specs.count; i++) {
		struct event event AUTO(event_release) = { .name = xstrdup("f"), .probe = &probe };

		if (!event_set_probe_args(&event, &specs.items[i], &err))
			event_bind_args(&event, &specs.items[i], open_scope, scopes, &place, &err);
	}
}

static void try_functions(struct elf_file *file, struct dwarf_scopes *scopes)
{
	for (size_t i = 0, tried = 0; i < file->nr_symbols && tried < MAX_FUNCTIONS; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];
		uint64_t offset;

		if (symbol->type != STT_FUNC ||
		    !elf_file_offset_of(file, symbol->address, PF_X, &offset))
			continue;
		tried++;
		try_site(scopes, PROBE_FUNCTION, (struct probe_site){ .offset = offset });
		try_site(scopes, PROBE_FUNCTION,
			 (struct probe_site){ .offset = offset, .place = PLACE_CLONE });
		try_site(scopes, PROBE_FUNCTION,
			 (struct probe_site){ .offset = offset + symbol->size / 2,
					      .place = PLACE_INNER });
		try_site(scopes, PROBE_RETURN,
			 (struct probe_site){ .offset = offset, .role = SITE_RETURN });
	}
}

static void check_file(struct elf_file *file)
{
	struct file_opener opener = { .open_path = open_no_file };
	struct debug_search search = { &opener, .path = "/input" };
	struct debug_info *info = NULL;
	struct dwarf_scopes *scopes;
	struct error err;

	if (elf_file_is_native(file) && !elf_file_load_symbols(file, &err))
		info = debug_info_open(&search, file, DEBUG_ALL);
	if (info) {
		scopes = dwarf_scopes_new(file, info);
		try_functions(file, scopes);
		dwarf_scopes_free(scopes);
	}
	debug_info_close(info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return check_as_elf(data, size, check_file);
}

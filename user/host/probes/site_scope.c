// SPDX-License-Identifier: MIT
#include "host/probes/site_scope.h"

#include "base/mem.h"
#include "host/probes/binary.h"
#include "host/probes/kernel_symbols.h"

#define WITHOUT_TYPES "name arguments by position, and memory as in +8(arg1)"

/* BTF does not say which of two functions of one name it describes. */
static bool has_namesake(const struct probe *probe, const struct probe_site *site)
{
	for (const struct probe_site *other = probe->sites; other < probe->sites + probe->nr_sites;
	     other++)
		if (other != site && !strcmp(other->symbol, site->symbol))
			return true;
	return false;
}

static int open_in_kernel(struct kernel_types *types, const struct probe *probe,
			  const struct probe_site *site, struct scope *scope, struct error *err)
{
	char *function AUTO_FREE = xstrndup(site->symbol, strcspn(site->symbol, "."));

	if (!kernel_types_scope(types, site->module, has_namesake(probe, site) ? NULL : function,
				scope)) {
		error_set(err, STATUS_USAGE, 0, "%s has no BTF; " WITHOUT_TYPES,
			  site->module ?: "the kernel");
		return 0;
	}
	if (site->place == PLACE_ENTRY)
		return 1;
	scope->result.location.count = 0;
	for (size_t i = 0; i < scope->parameters.count; i++)
		scope->parameters.items[i].location.count = 0;
	return 1;
}

static int open_in_file(const struct probe *probe, const struct probe_site *site,
			struct scope *scope, struct error *err)
{
	struct binary *binary = binary_of(site->file);

	if (binary_load_debug_info(binary, err))
		return -1;
	if (!binary->debug_info) {
		error_set(err, STATUS_USAGE, 0,
			  "%s has no debug information; build it with -g, install its debug "
			  "symbols, or " WITHOUT_TYPES,
			  binary->file.path);
		return 0;
	}
	if (!binary->scopes)
		binary->scopes = dwarf_scopes_new(binary->elf, binary->debug_info);
	dwarf_scope(binary->scopes, probe->kind, site, scope);
	if (scope->function || !binary->problem.len)
		return 1;
	scope_free(scope);
	error_set(err, STATUS_USAGE, 0, "cannot use the debug information of %s: %s",
		  binary->file.path, buf_string(&binary->problem));
	return 0;
}

int site_scope_open(void *catalog, const struct probe *probe, const struct probe_site *site,
		    struct scope *scope, struct error *err)
{
	if (probe->origin == PROBE_IN_FILES)
		return open_in_file(probe, site, scope, err);
	if (probe->origin == PROBE_IN_KERNEL)
		return open_in_kernel(&probe_catalog_kernel(catalog)->types, probe, site, scope,
				      err);
	error_set(err, STATUS_USAGE, 0, "%s has no types; " WITHOUT_TYPES, probe->name);
	return 0;
}

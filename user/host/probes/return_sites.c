// SPDX-License-Identifier: MIT
#include "host/probes/return_sites.h"

#include "base/mem.h"
#include "code/unwinding.h"

void return_placer_free(struct return_placer *placer)
{
	free(placer->harm);
}

static char *harm_in(const struct binary_list *list)
{
	struct error ignored;

	for (size_t i = 0; i < list->count; i++) {
		struct binary *binary = list->items[i];
		const char *sign;

		binary_load_symbols(binary, &ignored);
		sign = unwinding_sign(binary->elf);
		if (sign)
			return xasprintf("%s, which %s", binary->file.path, sign);
	}
	return NULL;
}

/* Every static program has the function, whether it uses it or not. */
static bool calls_own_dlopen(const struct binary *binary)
{
	const struct elf_file *file = binary->elf;

	for (size_t i = 0; binary->file.is_program && i < file->nr_symbols; i++) {
		const struct region *region =
			strcmp(file->symbols[i].name, "dlopen")
				? NULL
				: code_map_find(binary->code, file->symbols[i].address);

		if (region && region->is_called)
			return true;
	}
	return false;
}

/* Another program is harmed only by a probe in a library, which it may share. */
static char *later_harm_in(const struct binary_list *list, const struct binary *probed)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *sign = later_code_sign(list->items[i]->elf, !probed->file.is_program);

		if (sign)
			return xasprintf("%s, which %s", list->items[i]->file.path, sign);
	}
	return calls_own_dlopen(probed) ? xasprintf("%s, which " CAN_LOAD, probed->file.path)
					: NULL;
}

static bool reaches_all_processes(const struct target *target)
{
	return target->kind == TARGET_SYSTEM || target->kind == TARGET_CGROUP ||
	       (target->kind != TARGET_NONE && target->probe_scope == PROBE_SCOPE_FILE);
}

static char *find_harm(struct target_files *files, struct binary *probed)
{
	struct binary_list beside = { 0 };
	char *harm;

	target_files_beside(files, probed, &beside);
	harm = harm_in(&beside);
	if (!harm && !probed->file.is_program && reaches_all_processes(files->target))
		harm = xstrdup("any process that has this library, and unwinds or switches stacks");
	harm = harm ?: later_harm_in(&beside, probed);
	free(beside.items);
	return harm;
}

static const char *harm_of(struct return_placer *placer)
{
	if (!placer->has_sought_harm && !placer->files->target->kernel_returns)
		placer->harm = find_harm(placer->files, placer->binary);
	placer->has_sought_harm = true;
	return placer->harm;
}

static char *place_in_kernel(struct return_placer *placer, const struct function *function,
			     enum doubt doubt, struct site_list *sites)
{
	if (doubt == DOUBT_NOT_CALLED)
		return xstrdup(NOT_CALLED);
	if (function->kernel_obstacle)
		return xstrdup(function->kernel_obstacle);
	if (harm_of(placer))
		return xasprintf(
			"has exits that cannot be found, as %s, and the kernel's return probe may break %s; use uprobe:, or take the risk with " KERNEL_RETURNS_FLAG,
			doubt_text(doubt), harm_of(placer));
	*ARRAY_PUSH(sites->items, sites->count) =
		(struct probe_site){ .role = SITE_KERNEL_RETURN, .offset = function->offset };
	return NULL;
}

char *place_return_probe(struct return_placer *placer, const struct function *function,
			 struct site_list *sites)
{
	enum doubt doubt = exits_find(placer->binary->code, function->symbol->address, sites);

	if (!doubt)
		return NULL;
	sites->count = 0;
	return place_in_kernel(placer, function, doubt, sites);
}

// SPDX-License-Identifier: MIT
#include "host/probes/kprobes.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/suggest.h"
#include "types/convention.h"

struct search {
	struct kernel_symbols *symbols;
	const struct probe_query *query;
	bool is_glob;
	struct strmap *found;
	const char *part;   /* of the function, which the compiler has split off; or NULL */
	const char *unsafe; /* a match that was left out; or NULL */
};

static bool matches_any(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(globs[i], name, 0))
			return true;
	return false;
}

/* A program that ran in one of these could wait for a ring's lock that its own CPU holds. */
static bool could_deadlock(const char *function)
{
	static const char *const locking[] = {
		"*_raw_spin_*",	 "*queued_spin_*", "*res_spin_*", "preempt_count_*",
		"*_pv_queued_*", "pv_hash*",	   "kvm_wait*",	  "kvm_kick_cpu*",
		"xen_qlock_*",	 "hv_qlock_*",
	};

	return matches_any(function, locking, ARRAY_SIZE(locking));
}

/* Labels and padding, and code that is jumped to. */
static bool is_never_called(const char *name)
{
	static const char *const labels[] = { "__pfx_*", "__cfi_*", "*.cold", "*.cold.*" };

	return matches_any(name, labels, ARRAY_SIZE(labels));
}

/* What a clone has in a register need not be what the function's caller passed. */
static void set_args(struct probe_site *site, enum probe_kind kind, bool is_known)
{
	site->nr_args = kind == PROBE_RETURN ? 1 : convention.nr_arguments;
	for (size_t i = 0; i < site->nr_args; i++) {
		site->args[i] = operand_at(
			kind == PROBE_RETURN ? convention.result : convention.arguments[i], 0);
		site->args[i].in_kernel = site->args[i].is_signed = true;
		if (!is_known)
			site->args[i].kind = OPERAND_UNAVAILABLE;
	}
}

static void add_site(struct search *search, const char *function, const struct kernel_name *symbol)
{
	enum probe_kind kind = search->query->kind;
	char *name AUTO_FREE = function_probe_name(kind, NULL, function);
	struct strmap_entry *entry = strmap_add(search->found, name, strlen(name));
	struct probe *probe = entry->value;
	struct probe_site *site;

	if (!probe) {
		probe = entry->value = xcalloc(1, sizeof(*probe));
		*probe = (struct probe){ .kind = kind,
					 .origin = PROBE_IN_KERNEL,
					 .name = xstrdup(name),
					 .is_from_glob = search->is_glob };
	}
	site = ARRAY_PUSH(probe->sites, probe->nr_sites);
	*site = (struct probe_site){
		.role = kind == PROBE_RETURN ? SITE_KERNEL_RETURN : SITE_HIT,
		.place = strchr(symbol->name, '.') ? PLACE_CLONE : PLACE_ENTRY,
		.address = symbol->address,
		.symbol = symbol->name,
		.module = symbol->module,
	};
	set_args(site, kind, !strcmp(function, symbol->name));
}

/* A glob matches symbols. A name also stands for its clones, such as NAME.isra.0. */
static void consider(struct search *search, const struct kernel_name *symbol)
{
	const char *wanted = search->query->name, *name = symbol->name;
	size_t len = strlen(wanted);

	if (search->is_glob ? fnmatch(wanted, name, 0)
			    : strncmp(name, wanted, len) != 0 || (name[len] && name[len] != '.'))
		return;
	if (is_never_called(name))
		return;
	if (could_deadlock(name))
		search->unsafe = name;
	else if (!search->is_glob && strstr(name + len, ".part."))
		search->part = name;
	else if (!search->is_glob || kernel_symbols_may_trace(search->symbols, name))
		add_site(search, search->is_glob ? name : wanted, symbol);
}

/* Without their addresses, namesakes cannot be told apart. */
static int check_namesakes(const struct probe *probe, struct error *err)
{
	for (size_t i = 0; !probe->sites->address && i < probe->nr_sites; i++)
		for (size_t j = 0; j < i; j++)
			if (!strcmp(probe->sites[i].symbol, probe->sites[j].symbol))
				return fail(
					err,
					"the kernel has several functions %s, and hides their addresses; "
					"that takes CAP_SYSLOG and kernel.kptr_restrict below 2",
					probe->sites[i].symbol);
	return 0;
}

/* An int fills only half of its register, so that -13 would read as 4294967283. */
static void type_result(struct kernel_types *types, struct probe *probe)
{
	struct scope scope AUTO(scope_free) = { 0 };
	struct probe_site *site = probe->sites;
	struct type type;

	if (probe->kind != PROBE_RETURN || probe->nr_sites > 1 ||
	    !kernel_types_scope(types, site->module, site->symbol, &scope) || !scope.function)
		return;
	type = type_resolve(scope.types, scope.result.type);
	if (type.kind == TYPE_VOID) {
		site->args->kind = OPERAND_UNAVAILABLE;
	} else if (type.kind == TYPE_INTEGER && type.size <= site->args->size) {
		site->args->size = type.size;
		site->args->is_signed = type.is_signed;
	} else if (type.kind == TYPE_ENUM) {
		site->args->size = type.size;
	}
}

static int fail_no_match(const struct search *search, struct error *err)
{
	const struct kernel_symbols *symbols = search->symbols;
	struct suggestions near = { .typed = search->query->name };

	if (search->unsafe)
		return fail_usage(
			err,
			"a probe on %s could hang the kernel, as BPF itself takes spin locks; "
			"use the tracepoints lock:contention_*",
			search->unsafe);
	if (search->part)
		return fail_usage(
			err,
			"the kernel has only %s, a part that not every call reaches; name that",
			search->part);
	for (size_t i = 0; !search->is_glob && i < symbols->count; i++)
		if (symbols->items[i].is_function)
			suggest_consider(&near, symbols->items[i].name);
	error_set(err, STATUS_USAGE, 0, "no function %.200s in the kernel", near.typed);
	return suggest_append(
		&near,
		"it may be inlined, or in a module that is not loaded; see --list 'kprobe:GLOB'",
		err);
}

int kprobes_find(struct kernel_symbols *symbols, const struct probe_query *query,
		 struct target_files *files, struct strmap *found, struct error *err)
{
	struct search search = { symbols, query, strpbrk(query->name, "*?["), found };

	if (access(KPROBE_PMU, F_OK))
		return fail(
			err,
			"this kernel has no kprobes; use a tracepoint (see --list), or boot one built with CONFIG_KPROBE_EVENTS");
	if (kernel_symbols_load(symbols, err))
		return -1;
	for (size_t i = 0; i < symbols->count; i++)
		if (symbols->items[i].is_function)
			consider(&search, &symbols->items[i]);
	if (!found->count)
		return fail_no_match(&search, err);
	for (size_t i = 0; i < found->count; i++) {
		if (check_namesakes(found->entries[i]->value, err))
			return -1;
		type_result(&symbols->types, found->entries[i]->value);
	}
	if (search.unsafe)
		target_files_warn(
			files,
			"left out %s and any other spin lock function that matches %s: a probe there could hang the kernel",
			search.unsafe, query->name);
	if (search.part)
		target_files_warn(
			files,
			"calls of %s may be missing: some callers have its start inlined, and go on to %s",
			query->name, search.part);
	return 0;
}

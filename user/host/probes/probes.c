// SPDX-License-Identifier: MIT
#include "host/probes/probes.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "base/suggest.h"
#include "host/probes/inner_places.h"
#include "host/probes/kprobes.h"
#include "host/probes/named_places.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/go_table.h"

#define NAME_THE_FILE "name the file that has the probe: usdt:PATH:PROVIDER:NAME"
#define IF_ELSEWHERE "if it runs another program or loads a library later, " NAME_THE_FILE

struct probe_catalog {
	struct target_files files;
	struct kernel_symbols kernel;
	struct strmap texts;
	struct probe **probes;
	size_t nr_probes;
};

/* One query, and the probes that it has found. */
struct search {
	struct probe_catalog *catalog;
	struct probe_query query;
	struct binary_list binaries; /* that have been searched */
	struct strmap found;	     /* by name */
};

struct probe_catalog *probe_catalog_new(const struct target *target)
{
	struct probe_catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->files.target = target;
	return catalog;
}

void probe_catalog_free(struct probe_catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->nr_probes; i++) {
		free(catalog->probes[i]->name);
		free(catalog->probes[i]->sites);
		free(catalog->probes[i]);
	}
	free(catalog->probes);
	target_files_free(&catalog->files);
	kernel_symbols_free(&catalog->kernel);
	strmap_free(&catalog->texts, NULL);
	free(catalog);
}

struct probe *probe_catalog_add(struct probe_catalog *catalog, const char *name)
{
	struct probe *probe = xcalloc(1, sizeof(*probe));

	probe->name = xstrdup(name);
	*ARRAY_PUSH(catalog->probes, catalog->nr_probes) = probe;
	return probe;
}

const char *probe_catalog_keep_text(struct probe_catalog *catalog, const char *text)
{
	return strmap_add(&catalog->texts, text, strlen(text))->key;
}

struct kernel_symbols *probe_catalog_kernel(struct probe_catalog *catalog)
{
	return &catalog->kernel;
}

void probe_catalog_warn(struct probe_catalog *catalog, const char *line)
{
	target_files_warn(&catalog->files, "%s", line);
}

const char *probe_catalog_warning(const struct probe_catalog *catalog, size_t *position)
{
	const struct strmap *warnings = &catalog->files.warnings;

	return *position < warnings->count ? warnings->entries[(*position)++]->key : NULL;
}

const char *probe_catalog_file_without_dwarf(const struct probe_catalog *catalog, size_t *position)
{
	const struct strmap *binaries = &catalog->files.by_inode;

	while (*position < binaries->count) {
		const struct binary *binary = binaries->entries[(*position)++]->value;

		if (binary && binary->has_sought_debug_info && !binary->debug_info &&
		    !binary->elf->go)
			return binary->file.path;
	}
	return NULL;
}

static void add_site(struct search *search, const char *name, const struct binary *binary,
		     struct probe_site site)
{
	struct strmap_entry *entry = strmap_add(&search->found, name, strlen(name));
	struct probe *probe = entry->value;

	if (!probe) {
		probe = entry->value = probe_catalog_add(search->catalog, name);
		probe->kind = search->query.kind;
	}
	site.file = &binary->file;
	*ARRAY_PUSH(probe->sites, probe->nr_sites) = site;
}

static int search_usdt_in(struct search *search, struct binary *binary, struct error *err)
{
	const struct probe_query *query = &search->query;

	/* One process's program may be another's library. */
	if (!binary_list_add(&search->binaries, binary))
		return 0;
	if (binary_load_usdt(binary, err))
		return -1;
	for (size_t i = 0; i < binary->usdt.count; i++) {
		const struct usdt_site *site = &binary->usdt.sites[i];

		if (!fnmatch(query->provider, site->provider, 0) &&
		    !fnmatch(query->name, site->name, 0)) {
			char *name AUTO_FREE = xasprintf("sdt_%s:%s", site->provider, site->name);

			add_site(search, name, binary, site->site);
			if (site->site.shadowed_at && !elf_file_protected_segment(binary->elf))
				target_files_warn(
					&search->catalog->files,
					"the kernel cannot raise the semaphores of %s, so their probes will stay silent; link it with -z separate-loadable-segments",
					binary->file.path);
		}
	}
	return 0;
}

static int search_usdt_in_all(struct search *search, const struct binary_list *list,
			      struct error *err)
{
	for (size_t i = 0; i < list->count; i++)
		if (search_usdt_in(search, list->items[i], err))
			return -1;
	return 0;
}

/* Offers every probe that was seen as a near name, and returns how many sites they have. */
static size_t suggest_usdt(const struct search *search, const char *prefix,
			   struct suggestions *near)
{
	size_t nr_sites = 0;

	for (size_t i = 0; i < search->binaries.count; i++) {
		const struct usdt_sites *usdt = &search->binaries.items[i]->usdt;

		for (size_t j = 0; j < usdt->count; j++) {
			const struct usdt_site *site = &usdt->sites[j];
			char *name AUTO_FREE =
				xasprintf("%s%s:%s", prefix, site->provider, site->name);

			suggest_consider(near, name);
		}
		nr_sites += usdt->count;
	}
	return nr_sites;
}

static int fail_no_usdt_in_file(const struct search *search, struct error *err)
{
	const char *path = search->query.path;
	char *typed AUTO_FREE = xasprintf("%s:%s", search->query.provider, search->query.name);
	char *remedy AUTO_FREE = xasprintf("see --list 'usdt:%s:*:*'", path);
	struct suggestions near = { .typed = typed };

	if (!suggest_usdt(search, "", &near))
		return fail_usage(err,
				  "%s has no USDT probes; probe its functions with uprobe:%s:FUNC",
				  path, path);
	error_set(err, STATUS_USAGE, 0, "no probe %s in %s", typed, path);
	return suggest_append(&near, remedy, err);
}

static int fail_no_usdt_in_target(const struct search *search, struct error *err)
{
	const char *program = search->catalog->files.programs.items[0]->file.path;
	char *typed AUTO_FREE = xasprintf("sdt_%s:%s", search->query.provider, search->query.name);
	struct suggestions near = { .typed = typed };

	if (!suggest_usdt(search, "sdt_", &near))
		return fail_usage(err, "no USDT probes in %s or its libraries; " IF_ELSEWHERE,
				  program);
	error_set(err, STATUS_USAGE, 0, "no probe %s in %s or its libraries", typed, program);
	return suggest_append(&near, "see --list or, " IF_ELSEWHERE, err);
}

static int search_target(struct search *search, bool wants_defaults, struct error *err)
{
	struct target_files *files = &search->catalog->files;
	struct error damage;

	if (target_files_load(files, err))
		return -1;
	if (!files->programs.count)
		return fail_usage(
			err,
			"this target has no program to look for USDT probes in; give a command, -p or -t, or " NAME_THE_FILE);
	if (search_usdt_in_all(search, &files->programs, err))
		return -1;
	if (wants_defaults && search->found.count)
		return 0;
	for (size_t i = 0; i < files->libraries.count; i++)
		if (search_usdt_in(search, files->libraries.items[i], &damage))
			target_files_warn(files, "%s; its probes are left out", damage.text);
	return 0;
}

/* One that a flag overcomes makes the best example. */
static int report_refused(struct search *search, const struct strmap *placements, struct error *err)
{
	const char *name = NULL, *obstacle = NULL;
	size_t count = 0;

	for (size_t i = 0; i < placements->count; i++) {
		const struct placement *placement = placements->entries[i]->value;

		count += !!placement->obstacle;
		if (placement->obstacle && (!obstacle || !strstr(obstacle, KERNEL_RETURNS_FLAG))) {
			name = placements->entries[i]->key;
			obstacle = placement->obstacle;
		}
	}
	if (!count)
		return 0;
	if (!search->found.count)
		return fail_usage(err, "%s in %s %s", name, search->query.path, obstacle);
	target_files_warn(&search->catalog->files,
			  "left out %zu of the functions that match %s; %s %s", count,
			  search->query.name, name, obstacle);
	return 0;
}

/*
 * A function that cannot be probed takes its namesakes with it: the other version of memcpy would
 * give a count that looks right and is not.
 */
static int search_functions_in(struct search *search, struct binary *binary, struct error *err)
{
	const struct probe_query *query = &search->query;
	struct placer placer AUTO(
		placer_free) = { { &search->catalog->files, binary }, query->path, query->kind };

	binary_list_add(&search->binaries, binary);
	if (binary_load_symbols(binary, err) ||
	    (is_inner_place(query->name) ? place_inner : place_by_name)(&placer, query->name, err))
		return -1;
	for (size_t i = 0; i < placer.by_name.count; i++) {
		const struct strmap_entry *entry = placer.by_name.entries[i];
		const struct placement *placement = entry->value;
		char *name AUTO_FREE = function_probe_name(query->kind, query->path, entry->key);

		for (size_t j = 0; j < placement->sites.count && !placement->obstacle; j++)
			add_site(search, name, binary, placement->sites.items[j]);
	}
	return report_refused(search, &placer.by_name, err);
}

static void suggest_functions(const struct elf_file *file, struct suggestions *near)
{
	bool is_in_go = is_go(file);

	for (size_t i = 0; i < file->nr_symbols; i++) {
		char *name AUTO_FREE = NULL;

		if (file->symbols[i].type == STT_FUNC || file->symbols[i].type == STT_GNU_IFUNC) {
			name = source_name_of(file->symbols[i].name, is_in_go);
			suggest_consider(near, name);
		}
	}
}

static const char *remedy_for_no_function(const struct binary *binary)
{
	const struct elf_file *file = binary->elf;

	if (file->go)
		return "a Go function is PACKAGE.NAME or PACKAGE.(*TYPE).NAME, which a glob such as *NAME finds";
	if (!file->debug && !elf_file_has_section(file, ".symtab"))
		return "it is stripped, so only the functions it exports have names; install its debug symbols";
	if (binary->debug_info)
		return "it may have been merged with another by the optimiser; or be in a library, or in a namespace or class, which a glob such as *::NAME finds";
	return "it may be inlined, which only debug information tells; or be in a library, or in a namespace or class, which a glob such as *::NAME finds";
}

static int fail_no_function(const struct search *search, struct error *err)
{
	char *typed AUTO_FREE = function_of_place(search->query.name);
	struct suggestions near = { .typed = typed };
	const char *remedy = "";

	for (size_t i = 0; i < search->binaries.count; i++) {
		suggest_functions(search->binaries.items[i]->elf, &near);
		remedy = remedy_for_no_function(search->binaries.items[i]);
	}
	error_set(err, STATUS_USAGE, 0, "no function %s in %s", typed, search->query.path);
	return suggest_append(&near, remedy, err);
}

static int fail_no_match(const struct search *search, struct error *err)
{
	if (search->query.kind != PROBE_USDT)
		return fail_no_function(search, err);
	return search->query.path ? fail_no_usdt_in_file(search, err)
				  : fail_no_usdt_in_target(search, err);
}

static int search_named(struct search *search, struct error *err)
{
	struct binary_list list = { 0 };
	int result = target_files_named(&search->catalog->files, search->query.path, &list, err);

	for (size_t i = 0; i < list.count && !result; i++)
		result = search->query.kind == PROBE_USDT
				 ? search_usdt_in(search, list.items[i], err)
				 : search_functions_in(search, list.items[i], err);
	free(list.items);
	return result;
}

static int search_kernel(struct search *search, struct error *err)
{
	struct probe_catalog *catalog = search->catalog;
	int failed = kprobes_find(&catalog->kernel, &search->query, &catalog->files, &search->found,
				  err);

	for (size_t i = 0; i < search->found.count; i++)
		*ARRAY_PUSH(catalog->probes, catalog->nr_probes) = search->found.entries[i]->value;
	return failed;
}

static int run_search(struct search *search, bool wants_defaults, struct error *err)
{
	if (search->query.file)
		return search_functions_in(search, binary_of(search->query.file), err);
	if (search->query.path)
		return search_named(search, err);
	return search->query.kind == PROBE_USDT ? search_target(search, wants_defaults, err)
						: search_kernel(search, err);
}

/*
 * Their calls would never seem to return. The return probe's note has said that they are left
 * out.
 */
static void drop_inlined_sites(struct probe *probe)
{
	size_t kept = 0;

	for (size_t i = 0; i < probe->nr_sites; i++)
		if (probe->sites[i].place != PLACE_INLINED)
			probe->sites[kept++] = probe->sites[i];
	probe->nr_sites = kept ?: probe->nr_sites;
}

/* Leaves a function's probe with the calls that its return probe can follow, if it has one. */
static void match_returns(struct probe_catalog *catalog)
{
	struct strmap returns = { 0 };

	for (size_t i = 0; i < catalog->nr_probes; i++) {
		const struct probe *probe = catalog->probes[i];

		if (probe->kind == PROBE_RETURN && probe->origin == PROBE_IN_FILES)
			strmap_add(&returns, probe->name, strlen(probe->name) - strlen("__return"));
	}
	for (size_t i = 0; i < catalog->nr_probes; i++) {
		struct probe *probe = catalog->probes[i];

		if (probe->kind == PROBE_FUNCTION &&
		    strmap_find(&returns, probe->name, strlen(probe->name)))
			drop_inlined_sites(probe);
	}
	strmap_free(&returns, NULL);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct probe *const *)a)->name,
		      (*(const struct probe *const *)b)->name);
}

static void search_free(struct search *search)
{
	free(search->binaries.items);
	strmap_free(&search->found, NULL);
}

int probe_catalog_find(struct probe_catalog *catalog, const struct probe_query *query,
		       struct probe_matches *matches, struct error *err)
{
	struct search search AUTO(search_free) = { .catalog = catalog, .query = *query };

	*matches = (struct probe_matches){ 0 };
	search.query.provider = query->provider ?: "*";
	search.query.name = query->name ?: "*";
	if (run_search(&search, !query->name, err))
		return -1;
	if (!search.found.count)
		return fail_no_match(&search, err);
	match_returns(catalog);

	matches->count = search.found.count;
	matches->probes = xcalloc(matches->count, sizeof(*matches->probes));
	for (size_t i = 0; i < matches->count; i++)
		matches->probes[i] = search.found.entries[i]->value;
	qsort(matches->probes, matches->count, sizeof(*matches->probes), compare_names);
	return 0;
}

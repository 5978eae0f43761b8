// SPDX-License-Identifier: MIT
#include "run/list.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "base/output.h"
#include "base/suggest.h"
#include "host/events/event_names.h"
#include "host/events/resolve.h"
#include "host/probes/site_scope.h"
#include "parse/scanner.h"
#include "parse/spec/event_args.h"

#define NAME_COLUMNS 48

struct listing {
	const char *glob; /* NULL for all */
	struct buf *out;
	struct suggestions near;
};

/* As in perf list, a word without wildcards is looked for anywhere in the name. */
static bool is_wanted(struct listing *listing, const char *name)
{
	if (!listing->glob)
		return true;
	if (strpbrk(listing->glob, "*?[") ? !fnmatch(listing->glob, name, FNM_CASEFOLD)
					  : !!strcasestr(name, listing->glob))
		return true;
	if (!listing->out->len)
		suggest_consider(&listing->near, name);
	return false;
}

static void add_name(struct buf *out, const char *name)
{
	size_t start = out->len;

	escape_text(out, name, strlen(name));
	buf_align_left(out, start, NAME_COLUMNS);
	buf_char(out, ' ');
}

static void add_event(void *context, const struct event_name *event)
{
	struct listing *listing = context;

	if (!is_wanted(listing, event->name) && !(event->alias && is_wanted(listing, event->alias)))
		return;
	add_name(listing->out, event->name);
	buf_printf(listing->out, "[%s%s%s]\n", event->kind, event->alias ? ", also " : "",
		   event->alias ? event->alias : "");
}

static int list_machine(struct listing *listing, struct error *err)
{
	struct pmus pmus AUTO(pmus_free) = { 0 };

	pmus_read(&pmus, "");
	counter_names_each(&pmus, true, add_event, listing);
	if (!tracepoint_names_each("", add_event, listing, err))
		return 0;
	if (!listing->out->len)
		return -1;
	note("%s", err->text);
	return 0;
}

static void add_operand_type(struct buf *out, const struct operand *operand)
{
	char integer = operand->is_signed ? 's' : 'u';

	if (operand->kind == OPERAND_UNAVAILABLE)
		buf_char(out, '?');
	else if (operand->size > 8)
		buf_printf(out, "bytes[%u]", operand->size);
	else
		buf_printf(out, "%c%u", operand->is_float ? 'f' : integer, operand->size * 8);
}

/* Such as arg1=s32, or arg1=s32|? where the sites differ. */
static void add_argument(struct buf *out, const struct probe *probe, size_t position)
{
	struct buf type AUTO(buf_free) = { 0 };
	struct strmap types = { 0 };

	for (size_t i = 0; i < probe->nr_sites; i++) {
		if (position >= probe->sites[i].nr_args)
			continue;
		type.len = 0;
		add_operand_type(&type, &probe->sites[i].args[position]);
		strmap_add(&types, type.data, type.len);
	}
	buf_printf(out, "arg%zu", position + 1);
	for (size_t i = 0; i < types.count; i++)
		buf_printf(out, "%c%s", i ? '|' : '=', types.entries[i]->key);
	buf_char(out, ' ');
	strmap_free(&types, NULL);
}

static void add_sites(struct buf *out, const struct probe *probe)
{
	const struct probe_file *file = probe->sites[0].file;
	const char *place = file ? file->path : probe->sites[0].module ?: "the kernel";
	bool in_one_file = true;

	for (size_t i = 0; i < probe->nr_sites; i++)
		in_one_file &= probe->sites[i].file == file;
	buf_printf(out, "[%zu site%s in ", probe->nr_sites, probe->nr_sites == 1 ? "" : "s");
	escape_text(out, place, strlen(place));
	buf_str(out, in_one_file ? "]" : " and other files]");
}

static void add_signature(struct buf *out, const struct event_list *list, const struct probe *probe)
{
	struct buf text AUTO(buf_free) = { 0 };

	for (size_t i = 0; probe->kind != PROBE_USDT && i < probe->nr_sites && !text.len; i++) {
		struct scope scope AUTO(scope_free) = { 0 };

		if (site_scope_open(list->probes, probe, &probe->sites[i], &scope,
				    &(struct error){ 0 }) <= 0)
			break;
		if (scope.function)
			scope_declare(&scope, &text);
	}
	if (text.len)
		buf_char(out, ' ');
	escape_text(out, text.data, text.len);
}

static void add_probe(struct buf *out, const char *spelling, const struct event_list *list,
		      size_t index)
{
	const struct probe *probe = list->events[index].probe;

	add_name(out, spelling);
	for (size_t i = 0; probe->kind == PROBE_USDT && i < probe_arg_count(probe); i++)
		add_argument(out, probe, i);
	add_sites(out, probe);
	add_signature(out, list, probe);
	buf_char(out, '\n');
}

static int find_probes(struct event_list *list, const char *events, const struct target *target,
		       struct error *err)
{
	const char *warning;

	if (resolve_events(list, &(struct event_request){ .events = events }, target, err))
		return -1;
	for (size_t position = 0; (warning = probe_catalog_warning(list->probes, &position));)
		note("%s", warning);
	return 0;
}

static int list_target(struct listing *listing, const struct target *target, struct error *err)
{
	struct event_list list AUTO(event_list_free) = { 0 };

	if (find_probes(&list, "sdt_*:*", target, err))
		return -1;
	for (size_t i = 0; i < list.count; i++)
		if (is_wanted(listing, list.events[i].name))
			add_probe(listing->out, list.events[i].name, &list, i);
	return 0;
}

/* usdt:PATH:PROVIDER:NAME for sdt_PROVIDER:NAME, and uprobe:PATH:FUNC for probe_FILE:FUNC. */
static char *spelling_in_file(const struct event_spec *spec, const struct probe *probe)
{
	struct scanner scanner = scanner_over(spec->text, NULL);
	const char *name = strchr(probe->name, probe->kind == PROBE_USDT ? '_' : ':') + 1;
	int len = strlen(name) - (probe->kind == PROBE_RETURN ? strlen("__return") : 0);

	for (int i = 0; i < (spec->path ? 2 : 1); i++) {
		free(scan_until(&scanner, ":"));
		scan_accept(&scanner, ":");
	}
	return xasprintf("%.*s%.*s", (int)scan_offset(&scanner), spec->text, len, name);
}

static int list_place(struct buf *out, const char *glob, const struct target *target,
		      struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	struct event_list list AUTO(event_list_free) = { 0 };

	if (event_specs_parse(&specs, glob, err))
		return -1;
	if (specs.count > 1)
		return fail_usage(err, "--list takes one glob, not a list");
	if (find_probes(&list, glob, target, err))
		return -1;
	for (size_t i = 0; i < list.count; i++) {
		char *spelling AUTO_FREE = spelling_in_file(specs.items, list.events[i].probe);

		add_probe(out, spelling, &list, i);
	}
	return 0;
}

static bool names_place(const char *glob)
{
	return glob && (!fnmatch("usdt:*", glob, 0) || !fnmatch("uprobe:*", glob, 0) ||
			!fnmatch("uretprobe:*", glob, 0) || !fnmatch("kprobe:*", glob, 0) ||
			!fnmatch("kretprobe:*", glob, 0));
}

static int fill(struct buf *out, const char *glob, const struct target *target, struct error *err)
{
	struct listing listing = { .glob = glob, .out = out, .near.typed = glob };
	bool has_probes = target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESSES ||
			  target->kind == TARGET_THREADS;

	if (names_place(glob))
		return list_place(out, glob, target, err);
	if (has_probes ? list_target(&listing, target, err) : list_machine(&listing, err))
		return -1;
	if (out->len)
		return 0;
	error_set(err, STATUS_USAGE, 0, "no %s matches '%s'",
		  has_probes ? "USDT probe of the target" : "event", glob);
	return suggest_append(&listing.near,
			      has_probes ? "--list alone shows them all"
					 : "for a program's probes, write --list -- PROGRAM",
			      err);
}

int run_list(const char *glob, const struct target *target, struct error *err)
{
	struct output out = output_to_fd(STDOUT_FILENO, "standard output");

	if (!fill(&out.buf, glob, target, err))
		return output_close(&out, err);
	buf_free(&out.buf);
	return -1;
}

// SPDX-License-Identifier: MIT
/*
 * Events that perf probe, or anyone else, has defined in tracefs. The kernel gives a BPF program on
 * such an event the registers and not the fields, so it becomes a probe with the same arguments.
 */
#include <ctype.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/events/fetch_syntax.h"
#include "host/events/resolver.h"
#include "host/probes/probes.h"
#include "model/site_arg.h"
#include "parse/spec/event_release.h"
#include "parse/trace/tracepoint.h"

static enum arg_type arg_type_of(enum value_type type)
{
	static const enum arg_type types[] = {
		[VALUE_INT] = ARG_INT, [VALUE_UINT] = ARG_UINT,	  [VALUE_HEX] = ARG_HEX,
		[VALUE_STR] = ARG_STR, [VALUE_BYTES] = ARG_BYTES,
	};

	return types[type];
}

/* All lines of an event have the same names and types, each as NAME=FETCH:TYPE. */
static void add_args(struct probe_catalog *catalog, struct event *event, char *words)
{
	const struct probe *probe = event->probe;
	const struct probe_site *site = &probe->sites[probe->nr_sites - 1];
	struct kernel_symbols *symbols =
		probe->origin == PROBE_IN_KERNEL ? probe_catalog_kernel(catalog) : NULL;

	for (size_t i = 0; words && i < MAX_PROBE_ARGS; i++) {
		char *fetch = strsep(&words, " ");
		const char *name = strsep(&fetch, "=");
		struct site_arg read = fetch_syntax_parse(fetch ?: "", site, symbols);
		struct event_arg *arg;

		if (i == event->nr_args)
			*ARRAY_PUSH(event->args, event->nr_args) =
				(struct event_arg){ .name = xstrdup(name),
						    .type = arg_type_of(read.type),
						    .position = NO_POSITION };
		arg = &event->args[i];
		*ARRAY_PUSH(arg->bound, arg->nr_bound) = bound_arg_at(site, read);
		bound_args_sort(arg);
	}
	if (words) {
		char *line AUTO_FREE =
			xasprintf("only the first %d fields of %s can be shown or filtered",
				  MAX_PROBE_ARGS, probe->name);

		probe_catalog_warn(catalog, line);
	}
}

/* "PATH:0xOFFSET", perhaps with a semaphore's in parentheses; or "[MODULE:]SYMBOL[+OFFSET]". */
static bool parse_place(struct probe_catalog *catalog, char *place, struct probe *probe,
			struct probe_site *site)
{
	if (strchr(place, '/')) {
		probe->origin = PROBE_IN_TRACEFS;
		site->offset = strtoull(strrchr(place, ':') + 1, NULL, 0);
		return true;
	}
	probe->origin = PROBE_IN_KERNEL;
	site->place = PLACE_INNER;
	site->symbol = probe_catalog_keep_text(catalog, strsep(&place, "+"));
	site->offset = place ? strtoull(place, NULL, 0) : 0;
	/* The kernel shows an address only as a hash of it. */
	return !isdigit((unsigned char)*site->symbol);
}

/* A line is "p:SYSTEM/NAME PLACE ARGS", or for a return begins with an r and perhaps a number. */
static bool add_line(struct probe_catalog *catalog, struct probe *probe, struct event *event,
		     char *line)
{
	char *words = strchr(line, ' ') + 1;
	struct probe_site *site = ARRAY_PUSH(probe->sites, probe->nr_sites);

	probe->kind = *line == 'r' ? PROBE_RETURN : PROBE_FUNCTION;
	site->role = *line == 'r' ? SITE_KERNEL_RETURN : SITE_HIT;
	if (!strchr("pr", *line) || !parse_place(catalog, strsep(&words, " "), probe, site))
		return false;
	add_args(catalog, event, words);
	return true;
}

static void become_probe(struct event *event, const struct event *defined)
{
	event->kind = EVENT_PROBE;
	event->probe = defined->probe;
	event->args = defined->args;
	event->nr_args = defined->nr_args;
	tracepoint_free(event->tracepoint);
	free(event->format);
	event->tracepoint = NULL;
	event->format = NULL;
}

void resolve_definition(struct resolver *resolver, const char *system, const char *name,
			struct event *event)
{
	char *lines AUTO_FREE = read_text_at(resolver->tracefs, "../dynamic_events");
	char *label AUTO_FREE = xasprintf(":%s/%s ", system, name);
	struct probe_catalog *catalog = resolver_catalog(resolver);
	struct probe *probe = probe_catalog_add(catalog, event->name);
	struct event defined = { .probe = probe };
	bool is_sound = true;

	for (char *rest = lines; rest && is_sound;) {
		char *line = strsep(&rest, "\n");

		if (!strncmp(strchrnul(line, ':'), label, strlen(label)))
			is_sound = add_line(catalog, probe, &defined, line);
	}
	if (is_sound && probe->nr_sites)
		become_probe(event, &defined);
	else
		event_args_free(defined.args, defined.nr_args);
}

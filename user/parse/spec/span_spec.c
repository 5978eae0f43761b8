// SPDX-License-Identifier: MIT
#include "parse/spec/span_spec.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "parse/spec/event_spec.h"

#define RETURN_SUFFIX "__return"
#define SYSCALLS "syscalls"

/* The first of these that both exist makes a USDT span. */
static const struct probe_pair {
	const char *begin;
	const char *end;
} probe_pairs[] = {
	{ "__start", "__done" },   { "__start", "__end" },  { "__begin", "__end" },
	{ "__entry", "__return" }, { "_start", "_done" },   { "_start", "_end" },
	{ "_begin", "_end" },	   { "_entry", "_return" },
};

/* One item of a --span. */
struct span_spec {
	const struct event_spec *head;
	char *begin_args; /* each with its parentheses, or "" */
	char *end_args;

	const struct event_request *request;
	const struct request_taker *taker;
	struct error *err;
};

typedef int span_handler(struct span_spec *span);

static int scan_second_list(struct scanner *scanner)
{
	for (int depth = scan_accept(scanner, "("); depth; scanner->at++) {
		if (!*scanner->at)
			return scan_fail(scanner, "expected ) after the arguments of the end");
		depth += (*scanner->at == '(') - (*scanner->at == ')');
	}
	return 0;
}

static int scan_span(struct scanner *scanner, struct span_spec span, span_handler *handle)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	const char *first, *second;
	int result;

	if (event_specs_scan(&specs, scanner))
		return -1;
	span.head = specs.items;
	first = scanner->text + span.head->args_offset;
	second = scanner->at;
	if (scan_second_list(scanner))
		return -1;
	span.begin_args = xstrndup(first, second - first);
	span.end_args = xstrndup(second, scanner->at - second);
	result = handle(&span);
	free(span.begin_args);
	free(span.end_args);
	return result;
}

/* Stops at the first result that is not 0. `common` has all but the parts of the text. */
static int each_span(struct span_spec common, span_handler *handle)
{
	struct scanner scanner = scanner_over(common.request->events, common.err);

	do {
		int result;

		scan_blanks(&scanner);
		result = scan_span(&scanner, common, handle);
		if (result)
			return result;
		scan_blanks(&scanner);
	} while (scan_accept(&scanner, ","));
	return *scanner.at ? scan_fail(&scanner, "expected a comma between spans") : 0;
}

/* Frees both texts. */
static int take_pair(const struct span_spec *span, char *begin, char *end)
{
	const struct request_taker *taker = span->taker;
	const struct event_request parts[] = {
		{ begin, .use = PART_FOR_SPAN | PART_FOR_BEGIN },
		{ end, .use = PART_FOR_SPAN | PART_FOR_END },
	};
	int result = 0;

	for (size_t i = 0; !result && i < ARRAY_SIZE(parts); i++)
		result = taker->take(taker->context, &parts[i], span->request, span->err);
	free(begin);
	free(end);
	return result;
}

/* The length of `name` without the suffix; 0 if it has another, or nothing else. */
static size_t stem_length(const char *name, const char *suffix)
{
	size_t len = strlen(name), tail = strlen(suffix);

	return len > tail && !strcmp(name + len - tail, suffix) ? len - tail : 0;
}

/* `begin` is printed as sdt_PROVIDER:NAME, and has this pair's suffix. */
static int take_probes(const struct span_spec *span, const char *begin,
		       const struct probe_pair *pair)
{
	const struct event_spec *head = span->head;
	const char *probe = begin + strlen("sdt_");
	int file = strlen(head->text) - strlen(head->scope) - strlen(":") - strlen(head->name);

	return take_pair(span, xasprintf("%.*s%s%s", file, head->text, probe, span->begin_args),
			 xasprintf("%.*s%.*s%s%s", file, head->text,
				   (int)stem_length(probe, pair->begin), probe, pair->end,
				   *span->end_args ? span->end_args : "()"));
}

/* Takes the span that `name` begins, if the spec selects it and `titles` lacks it. */
static int try_pair(const struct span_spec *span, const char *name, const struct probe_pair *pair,
		    const struct strmap *names, struct strmap *titles)
{
	size_t len = stem_length(name, pair->begin), known = titles->count;
	char *title AUTO_FREE = xstrndup(name, len);
	char *end AUTO_FREE = xasprintf("%s%s", title, pair->end);

	if (!len || title[len - 1] == '_' || !event_spec_matches(span->head, title) ||
	    !strmap_find(names, end, strlen(end)) || strmap_add(titles, title, len)->index < known)
		return 0;
	return take_probes(span, name, pair);
}

static int expand_usdt(const struct span_spec *span)
{
	char *glob AUTO_FREE = xasprintf("%s_*", span->head->text);
	struct strmap names = { 0 }, titles = { 0 };
	int result = span->taker->list(span->taker->context, glob, &names, span->err);

	for (size_t i = 0; !result && i < ARRAY_SIZE(probe_pairs); i++)
		for (size_t j = 0; !result && j < names.count; j++)
			result = try_pair(span, names.entries[j]->key, &probe_pairs[i], &names,
					  &titles);
	if (!result && !titles.count)
		result = fail_usage(
			span->err,
			"no two probes are named NAME_start and NAME_done, start and end, "
			"begin and end, or entry and return; give them to --begin and --end");
	strmap_free(&names, NULL);
	strmap_free(&titles, NULL);
	return result ? error_prepend(span->err, "--span %.200s: ", span->head->text) : 0;
}

/* As with -e, a function has arg1 and on only as far as the filter uses them. */
static char *args_for_filter(const char *filter)
{
	struct buf list = { 0 };
	unsigned long last = 0;

	for (const char *at = filter; at && (at = strstr(at, "arg")); at++)
		if (at == filter || strchr("(!&| \t\n", at[-1]))
			last = MAX(last,
				   MIN(strtoul(at + strlen("arg"), NULL, 10), MAX_PROBE_ARGS));
	for (unsigned long i = 1; i <= last; i++)
		buf_printf(&list, "%carg%lu%s", i == 1 ? '(' : ',', i, i == last ? ")" : "");
	return buf_string(&list);
}

/* From uprobe: to uretprobe:, and from kprobe: to kretprobe:. */
static int expand_function(const struct span_spec *span)
{
	const char *text = span->head->text;
	char *for_filter AUTO_FREE = args_for_filter(span->request->filter);

	return take_pair(span,
			 xasprintf("%s%s", text, *span->begin_args ? span->begin_args : for_filter),
			 xasprintf("%cret%s%s", text[0], text + 1, span->end_args));
}

/* A file knows a function's probes by their printed names. */
static int expand_printed_function(const struct span_spec *span)
{
	const char *text = span->head->text;

	return take_pair(span, xasprintf("%s%s", text, span->begin_args),
			 xasprintf("%s" RETURN_SUFFIX "%s", text, span->end_args));
}

static int expand_syscall(const struct span_spec *span)
{
	const char *name = call_tracepoint_name(span->head->name);

	return take_pair(span, xasprintf(SYSCALLS ":sys_enter_%s%s", name, span->begin_args),
			 xasprintf(SYSCALLS ":sys_exit_%s%s", name, span->end_args));
}

static int expand_activity(const struct span_spec *span, const char *begin, const char *end)
{
	if (*span->begin_args)
		return fail_usage(span->err, "--span %s has its own arguments; drop the list",
				  span->head->text);
	return take_pair(span, xstrdup(begin), xstrdup(end))
		       ? error_prepend(span->err, "--span %s takes %s and %s: ", span->head->text,
				       begin, end)
		       : 0;
}

static int expand(struct span_spec *span)
{
	const struct event_spec *head = span->head;
	bool is_plain = !*head->suffix && !head->has_terms;

	if (!strcmp(head->text, PROCESS_SPAN))
		return expand_activity(span, EXEC_EVENT, EXIT_EVENT);
	if (!strcmp(head->text, DISK_SPAN))
		return expand_activity(span, ISSUE_EVENT, COMPLETION_EVENT);
	if (is_plain && head->kind == SPEC_PROBE && head->probe_kind == PROBE_USDT)
		return expand_usdt(span);
	if (is_plain && head->kind == SPEC_PROBE && head->probe_kind == PROBE_FUNCTION)
		return expand_function(span);
	if (is_plain && head->kind == SPEC_TRACEPOINT && !strcmp(head->scope, SYSCALLS))
		return expand_syscall(span);
	if (is_plain && head->kind == SPEC_TRACEPOINT && !fnmatch("probe*", head->scope, 0))
		return expand_printed_function(span);
	return fail_usage(span->err,
			  "--span: '%.200s' has no end that is plain to see; give a function, a "
			  "pair of USDT probes, syscalls:NAME, " DISK_SPAN " or " PROCESS_SPAN
			  ", or use --begin and --end",
			  head->text);
}

int request_expand(const struct event_request *request, const struct request_taker *taker,
		   struct error *err)
{
	if (request->use != PART_FOR_SPAN)
		return taker->take(taker->context, request, request, err);
	return each_span((struct span_spec){ .request = request, .taker = taker, .err = err },
			 expand);
}

static bool names_file(const struct event_spec *spec)
{
	return spec->kind == SPEC_PROBE && spec->path;
}

static int lacks_file(struct span_spec *span)
{
	return !names_file(span->head);
}

int request_names_files(const struct event_request *request, struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	bool all = true;

	if (request->use == PART_FOR_SPAN) {
		int lacks =
			each_span((struct span_spec){ .request = request, .err = err }, lacks_file);

		return lacks < 0 ? -1 : !lacks;
	}
	if (event_specs_parse(&specs, request->events, err))
		return -1;
	for (size_t i = 0; i < specs.count; i++)
		all &= names_file(&specs.items[i]);
	return all;
}

char *span_title(const struct stream_event *event)
{
	const char *name = event->name;
	bool is_end = event->parts & PART_FOR_END;
	enum activity activity = activity_of(name, event->parts);
	size_t len = 0;

	if (activity >= ACTIVITY_EXEC)
		return xstrdup(activity_title(activity));
	if (activity)
		return xasprintf(SYSCALLS ":%s", call_name_in(name));
	if (strncmp(name, "sdt_", strlen("sdt_")) != 0)
		len = is_end ? stem_length(name, RETURN_SUFFIX) : 0;
	else
		for (size_t i = 0; !len && i < ARRAY_SIZE(probe_pairs); i++)
			len = stem_length(name, is_end ? probe_pairs[i].end : probe_pairs[i].begin);
	return xstrndup(name, len ?: strlen(name));
}

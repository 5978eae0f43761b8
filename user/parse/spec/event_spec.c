// SPDX-License-Identifier: MIT
#include "parse/spec/event_spec.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "base/mem.h"
#include "parse/spec/arg_list.h"
#include "parse/spec/event_release.h"

#define EVENT_END ",{}() \t\n"
#define WORD_END ":/" EVENT_END

/* In the order of enum modifier. */
#define FLAG_LETTERS "ukhIGHPDWeb"
/* perf's S and R are recognised, to be refused as modifiers rather than as names. */
#define MODIFIER_LETTERS FLAG_LETTERS "pSR"
#define MAX_PRECISION 3

static const struct probe_form {
	const char *prefix;
	enum probe_kind kind;
	bool has_path;
	const char *usage;
} probe_forms[] = {
	{ "sdt_", PROBE_USDT, false, "sdt_PROVIDER:NAME" },
	{ "usdt:", PROBE_USDT, true, "usdt:PATH:PROVIDER:NAME" },
	{ "uprobe:", PROBE_FUNCTION, true, "uprobe:PATH:FUNCTION" },
	{ "uretprobe:", PROBE_RETURN, true, "uretprobe:PATH:FUNCTION" },
	{ "kprobe:", PROBE_FUNCTION, false, "kprobe:FUNCTION" },
	{ "kretprobe:", PROBE_RETURN, false, "kretprobe:FUNCTION" },
};

static bool ends_event(char c)
{
	return !c || strchr(EVENT_END, c);
}

/* Whether a colon comes next, and after it nothing but modifiers. */
static bool at_modifiers(const struct scanner *scanner)
{
	size_t len = *scanner->at == ':' ? strspn(scanner->at + 1, MODIFIER_LETTERS) : 0;

	return len && ends_event(scanner->at[1 + len]);
}

static int parse_modifiers(struct scanner *scanner, struct modifiers *modifiers)
{
	static const char letters[] = FLAG_LETTERS;

	if (ends_event(*scanner->at))
		return scan_fail(scanner, "expected modifiers, such as u or k, after the colon");
	for (; !ends_event(*scanner->at); scanner->at++) {
		const char *letter = strchr(letters, *scanner->at);

		if (letter)
			modifiers->flags |= 1U << (letter - letters);
		else if (*scanner->at == 'S')
			return scan_fail(scanner,
					 "the modifier S is not supported; "
					 "btscript --counters reads counters at each event");
		else if (*scanner->at != 'p')
			return scan_fail(scanner, "unknown modifier '%c'; use " MODIFIER_ADVICE,
					 *scanner->at);
		else if (++modifiers->precision > MAX_PRECISION)
			return scan_fail(scanner, "the highest precision is ppp");
	}
	return 0;
}

static int parse_term(struct scanner *scanner, struct spec_terms *terms)
{
	struct spec_term *term;

	if (terms->count == MAX_EVENT_TERMS)
		return scan_fail(scanner, "an event has at most %d terms", MAX_EVENT_TERMS);
	term = ARRAY_PUSH(terms->items, terms->count);
	term->offset = scan_offset(scanner);
	term->name = scan_until(scanner, "=/" EVENT_END);
	if (!*term->name)
		return scan_fail(scanner, "expected a term, such as event=0x3c");
	if (!scan_accept(scanner, "="))
		return 0;
	if (scan_accept(scanner, "'")) {
		term->value = scan_until(scanner, "'");
		if (!scan_accept(scanner, "'"))
			return scan_fail(scanner, "expected the closing quote");
	} else {
		term->value = scan_until(scanner, "/" EVENT_END);
	}
	return *term->value ? 0 : scan_fail(scanner, "expected a value for %s", term->name);
}

static int parse_terms(struct scanner *scanner, struct spec_terms *terms)
{
	do {
		scan_blanks(scanner);
		if (parse_term(scanner, terms))
			return -1;
		scan_blanks(scanner);
	} while (scan_accept(scanner, ","));
	return 0;
}

/* What may follow any event: /TERMS/, then modifiers, whose colon is optional after a slash. */
static int parse_suffix(struct scanner *scanner, struct event_spec *spec)
{
	const char *start;
	bool has_modifiers;

	spec->has_terms = spec->kind != SPEC_PROBE && scan_accept(scanner, "/");
	if (spec->has_terms) {
		if (*scanner->at != '/' && parse_terms(scanner, &spec->terms))
			return -1;
		if (!scan_accept(scanner, "/"))
			return scan_fail(scanner, "expected / after the last term");
	}
	has_modifiers = scan_accept(scanner, ":") || (spec->has_terms && !ends_event(*scanner->at));
	start = scanner->at;
	if (has_modifiers && parse_modifiers(scanner, &spec->modifiers))
		return -1;
	spec->suffix = xstrndup(start, scanner->at - start);
	return 0;
}

static int parse_number(struct scanner *scanner, const char *what, uint64_t *value)
{
	const char *start = scanner->at;
	char *word AUTO_FREE = scan_until(scanner, WORD_END);

	if (parse_u64(word, value))
		return 0;
	return scan_fail_at(scanner, start, "expected %s, as in mem:0x1000/8:w", what);
}

static int parse_breakpoint(struct scanner *scanner, struct event_spec *spec)
{
	static const char letters[] = "rwx"; /* HW_BREAKPOINT_R, _W and _X are 1, 2 and 4 */
	const char *start, *letter;

	spec->kind = SPEC_BREAKPOINT;
	if (parse_number(scanner, "an address", &spec->address))
		return -1;
	if (scanner->at[0] == '/' && isdigit((unsigned char)scanner->at[1])) {
		start = ++scanner->at;
		if (parse_number(scanner, "a length", &spec->length))
			return -1;
		if (!spec->length)
			return scan_fail_at(scanner, start, "a breakpoint covers at least 1 byte");
	}
	if (!at_modifiers(scanner) && scan_accept(scanner, ":")) {
		start = scanner->at;
		for (; *scanner->at && (letter = strchr(letters, *scanner->at)); scanner->at++)
			spec->access |= 1U << (letter - letters);
		if (!spec->access || spec->access > HW_BREAKPOINT_X)
			return scan_fail_at(scanner, start, "the access is r, w, rw or x");
	}
	if (!spec->access)
		spec->access = HW_BREAKPOINT_RW;
	if (!spec->length)
		spec->length = spec->access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	return 0;
}

/* Parentheses that are part of a name, and start no list of arguments. */
static size_t own_parentheses(const char *name, const char *at)
{
	const char *close = *at == '(' ? strchr(at, ')') : NULL;
	size_t len = at - name, before = strlen("::operator");
	bool is_receiver = close && len && at[-1] == '.' && close[1] == '.';
	bool is_scope = close && !strncmp(close + 1, "::", 2);
	bool is_call = close && len >= before && !strncmp(at - before, "::operator()", before + 2);

	return is_receiver || is_scope || is_call ? close + 1 - at : 0;
}

/* The names of C++, Rust and Go hold colons and slashes, and between < and > commas and blanks. */
static char *scan_function(struct scanner *scanner)
{
	const char *start = scanner->at;
	int depth = 0;

	while (*scanner->at) {
		const char *at = scanner->at;
		size_t len = *at == '\\' && at[1] ? 2 : own_parentheses(start, at);

		if (!len && !depth && ends_event(*at))
			break;
		if (*at == '<' && !memmem(start, at - start, "operator", strlen("operator")))
			depth++;
		depth -= depth && *at == '>';
		scanner->at += len ?: 1;
	}
	return xstrndup(start, scanner->at - start);
}

static int parse_probe(struct scanner *scanner, const struct probe_form *form,
		       struct event_spec *spec)
{
	spec->kind = SPEC_PROBE;
	spec->probe_kind = form->kind;
	if (form->has_path) {
		spec->path = scan_until(scanner, ":");
		if (!unquote(spec->path) || !*spec->path || !scan_accept(scanner, ":"))
			return scan_fail(scanner, "incomplete probe; write %s", form->usage);
	}
	if (form->kind == PROBE_USDT) {
		spec->scope = scan_until(scanner, WORD_END);
		if (!*spec->scope || !scan_accept(scanner, ":"))
			return scan_fail(scanner, "incomplete probe; write %s", form->usage);
	}
	spec->name = form->kind == PROBE_USDT || !form->has_path ? scan_until(scanner, WORD_END)
								 : scan_function(scanner);
	return *spec->name ? 0 : scan_fail(scanner, "incomplete probe; write %s", form->usage);
}

/* Words joined by colons: one is a name, two are a tracepoint, and more are for libpfm4. */
static int parse_named(struct scanner *scanner, struct event_spec *spec)
{
	const char *start = scanner->at, *colon = NULL;
	size_t colons = 0;

	free(scan_until(scanner, WORD_END));
	if (scanner->at == start)
		return scan_fail(scanner, "expected an event");
	while (!at_modifiers(scanner) && scan_accept(scanner, ":")) {
		colon = scanner->at - 1;
		colons++;
		free(scan_until(scanner, WORD_END));
	}
	if (colon && colon + 1 == scanner->at)
		return scan_fail(scanner, "expected a name or modifiers after the colon");
	if (colons == 1) {
		spec->kind = SPEC_TRACEPOINT;
		spec->scope = xstrndup(start, colon - start);
		start = colon + 1;
	}
	spec->name = xstrndup(start, scanner->at - start);
	return 0;
}

static int parse_head(struct scanner *scanner, struct event_spec *spec)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_forms); i++)
		if (scan_accept(scanner, probe_forms[i].prefix))
			return parse_probe(scanner, &probe_forms[i], spec);
	if (scan_accept(scanner, "mem:"))
		return parse_breakpoint(scanner, spec);
	return parse_named(scanner, spec);
}

static int parse_event(struct scanner *scanner, struct event_specs *specs, bool in_group)
{
	const char *start = scanner->at;
	struct event_spec *spec;

	if (specs->count == MAX_EVENT_SPECS)
		return scan_fail(scanner, "one -e names at most %d events", MAX_EVENT_SPECS);
	spec = ARRAY_PUSH(specs->items, specs->count);
	spec->offset = scan_offset(scanner);
	spec->in_group = in_group;
	if (parse_head(scanner, spec) || parse_suffix(scanner, spec))
		return -1;
	spec->text = xstrndup(start, scanner->at - start);
	/* In a recording, a probe also goes by its printed name, which is like a tracepoint's. */
	if (*scanner->at == '(' && spec->kind != SPEC_PROBE && spec->kind != SPEC_TRACEPOINT)
		return scan_fail(scanner, ONLY_PROBES_TAKE_ARGS);
	return arg_list_parse(scanner, spec);
}

int event_specs_scan(struct event_specs *specs, struct scanner *scanner)
{
	return parse_event(scanner, specs, false);
}

/* Starts after the opening brace. */
static int parse_group(struct scanner *scanner, struct event_specs *specs)
{
	struct modifiers shared = { 0 };
	size_t first = specs->count;

	do {
		scan_blanks(scanner);
		if (*scanner->at == '{')
			return scan_fail(scanner, "a group cannot hold another group");
		if (parse_event(scanner, specs, specs->count > first))
			return -1;
		scan_blanks(scanner);
	} while (scan_accept(scanner, ","));
	if (!scan_accept(scanner, "}"))
		return scan_fail(scanner, "expected , or } after a member of a group");
	if (scan_accept(scanner, ":") && parse_modifiers(scanner, &shared))
		return -1;

	specs->items[specs->count - 1].ends_group = true;
	for (size_t i = first; i < specs->count; i++) {
		struct modifiers *own = &specs->items[i].modifiers;

		own->flags |= shared.flags;
		own->precision = MIN(own->precision + shared.precision, MAX_PRECISION);
	}
	return 0;
}

/* As in perf, a group may have a name, which has no effect. */
static bool accept_group_start(struct scanner *scanner)
{
	const char *start = scanner->at;

	free(scan_identifier(scanner));
	if (scan_accept(scanner, "{"))
		return true;
	scanner->at = start;
	return false;
}

int event_specs_parse(struct event_specs *specs, const char *text, struct error *err)
{
	struct scanner scanner = scanner_over(text, err);

	do {
		scan_blanks(&scanner);
		if (accept_group_start(&scanner) ? parse_group(&scanner, specs)
						 : parse_event(&scanner, specs, false))
			return -1;
		scan_blanks(&scanner);
	} while (scan_accept(&scanner, ","));
	return *scanner.at ? scan_fail(&scanner, "expected a comma between events") : 0;
}

int spec_terms_parse(struct spec_terms *terms, const char *text, struct error *err)
{
	struct scanner scanner = scanner_over(text, err);

	if (parse_terms(&scanner, terms))
		return -1;
	return *scanner.at ? scan_fail(&scanner, "expected a comma between terms") : 0;
}

void spec_terms_free(struct spec_terms *terms)
{
	for (size_t i = 0; i < terms->count; i++) {
		free(terms->items[i].name);
		free(terms->items[i].value);
	}
	free(terms->items);
	*terms = (struct spec_terms){ 0 };
}

void event_specs_free(struct event_specs *specs)
{
	for (size_t i = 0; i < specs->count; i++) {
		struct event_spec *spec = &specs->items[i];

		free(spec->text);
		free(spec->suffix);
		free(spec->scope);
		free(spec->name);
		free(spec->path);
		spec_terms_free(&spec->terms);
		event_args_free(spec->args, spec->nr_args);
	}
	free(specs->items);
	*specs = (struct event_specs){ 0 };
}

// SPDX-License-Identifier: MIT
#include "code/function_name.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/buf.h"
#include "base/mem.h"
#include "symbols/demangle.h"

#define ANONYMOUS "(anonymous namespace)::"
#define GO_STACK_ABI ".abi0"

/* Most are followed by a number, and one symbol may have several. */
static const struct suffix {
	const char *text;
	enum symbol_kind kind;
} suffixes[] = {
	{ ".lto_priv", SYMBOL_WHOLE },
	{ ".llvm", SYMBOL_WHOLE },
	{ ".__uniq", SYMBOL_WHOLE },
	{ ".localalias", SYMBOL_WHOLE },
	{ ".constprop", SYMBOL_SPECIALIZED },
	{ ".specialized", SYMBOL_RESHAPED },
	{ ".isra", SYMBOL_RESHAPED },
	{ ".clone", SYMBOL_RESHAPED },
	{ ".argprom", SYMBOL_RESHAPED },
	{ ".argelim", SYMBOL_RESHAPED },
	{ ".retelim", SYMBOL_RESHAPED },
	{ ".part", SYMBOL_PART },
	{ ".cold", SYMBOL_COLD },
	{ ".__part", SYMBOL_COLD },
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool cut_ending(char *text, const char *ending)
{
	size_t len = strlen(text), cut = strlen(ending);

	if (len <= cut || strcmp(text + len - cut, ending) != 0)
		return false;
	text[len - cut] = '\0';
	return true;
}

static bool cut_suffix(char *name, enum symbol_kind *kind)
{
	char *dot = strrchr(name, '.');
	bool has_number = dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];

	if (has_number)
		*dot = '\0';
	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++) {
		if (cut_ending(name, suffixes[i].text)) {
			*kind = MAX(*kind, suffixes[i].kind);
			return true;
		}
	}
	/* LLVM only numbers its clones, and the statics that would clash in one program. */
	if (has_number)
		*kind = MAX(*kind, SYMBOL_RESHAPED);
	return has_number;
}

/* Past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text, char open, char close)
{
	for (int depth = 0; *text; text++) {
		depth += (*text == open) - (*text == close && text[-1] != '-');
		if (!depth)
			return text + 1;
	}
	return text;
}

/* An instance of a generic function has its types in brackets, and one more parameter. */
static enum symbol_kind cut_go_additions(char *name)
{
	char *types = strchr(name, '[');

	cut_ending(name, GO_STACK_ABI);
	if (types) {
		const char *rest = skip_brackets(types, '[', ']');

		memmove(types, rest, strlen(rest) + 1);
	}
	return types ? SYMBOL_SPECIALIZED : SYMBOL_WHOLE;
}

static enum symbol_kind cut_additions(char *name, bool is_go)
{
	enum symbol_kind kind = SYMBOL_WHOLE;

	if (is_go)
		return cut_go_additions(name);
	while (cut_suffix(name, &kind))
		;
	return kind;
}

enum symbol_kind symbol_kind_of(const char *symbol, bool is_go)
{
	char *name AUTO_FREE = xstrndup(symbol, strcspn(symbol, "@"));

	return cut_additions(name, is_go);
}

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool is_operator(const char *name, const char *at)
{
	return starts_with(at, "operator") && !is_word_character(at[strlen("operator")]) &&
	       (at == name || at[-1] == ':');
}

/* Without template arguments, ABI tags and anonymous namespaces; Rust's <T as U>::f is T::f. */
static char *plain_name(const char *name)
{
	bool is_in_self = *name == '<';
	struct buf plain = { 0 };
	const char *at = name + is_in_self;

	while (*at && !is_operator(name, at)) {
		if (starts_with(at, ANONYMOUS)) {
			at += strlen(ANONYMOUS);
		} else if (starts_with(at, "[abi:")) {
			at = skip_brackets(at, '[', ']');
		} else if (*at == '<' || starts_with(at, "::<")) {
			at = skip_brackets(strchr(at, '<'), '<', '>');
		} else if (is_in_self && (*at == '>' || starts_with(at, " as "))) {
			at = skip_brackets(name, '<', '>');
			is_in_self = false;
		} else {
			buf_char(&plain, *at++);
		}
	}
	buf_str(&plain, at);
	return buf_string(&plain);
}

/* Mangling keeps an identifier as it is, but has codes for operators. */
static char *last_identifier(const char *name)
{
	char *plain AUTO_FREE = plain_name(name);
	char *end = strstr(plain, "operator") ?: strchr(plain, '\0'), *start;

	while (end > plain && !is_word_character(end[-1]))
		end--;
	for (start = end; start > plain && is_word_character(start[-1]);)
		start--;
	return xstrndup(start, end - start);
}

static bool is_receiver_star(const char *typed, const char *at)
{
	return *at == '*' && at - typed >= 2 && at[-1] == '(' && at[1] != ')';
}

struct name_pattern name_pattern_parse(const char *typed, bool is_go)
{
	struct buf glob = { 0 }, name = { 0 };
	bool is_glob = false;

	for (const char *at = typed; *at; at++) {
		bool is_escaped = *at == '\\' && at[1];

		at += is_escaped;
		if (is_escaped || is_receiver_star(typed, at))
			buf_char(&glob, '\\');
		else
			is_glob |= strchr("*?[", *at) != NULL;
		buf_char(&glob, *at);
		buf_char(&name, *at);
	}
	buf_free(is_glob ? &name : &glob);
	if (is_glob)
		return (struct name_pattern){ buf_string(&glob), true, is_go, xstrdup("") };
	buf_string(&name);
	return (struct name_pattern){ name.data, false, is_go, last_identifier(name.data) };
}

void name_pattern_free(struct name_pattern *pattern)
{
	free(pattern->text);
	free(pattern->word);
}

bool name_pattern_is_of_source(const struct name_pattern *pattern)
{
	return !pattern->is_glob && symbol_kind_of(pattern->text, pattern->is_go) == SYMBOL_WHOLE;
}

static bool fits(const struct name_pattern *pattern, const char *name)
{
	return pattern->is_glob ? !fnmatch(pattern->text, name, 0) : !strcmp(pattern->text, name);
}

/* Takes `name`, and returns the spelling of it that fits, or NULL. */
static char *fitting_spelling(const struct name_pattern *pattern, char *name)
{
	char *full AUTO_FREE = name, *plain;

	if (fits(pattern, full))
		return xstrdup(full);
	name = demangle(full);
	if (name && fits(pattern, name))
		return name;
	plain = plain_name(name ?: full);
	free(name);
	if (fits(pattern, plain))
		return plain;
	free(plain);
	return NULL;
}

struct name_match name_pattern_match(const struct name_pattern *pattern, const char *symbol)
{
	struct name_match match = { 0 };
	char *name;

	if (!strstr(symbol, pattern->word))
		return match;
	match.name = xstrndup(symbol, strcspn(symbol, "@"));
	match.is_literal = fits(pattern, match.name);
	if (!match.is_literal && pattern->is_glob && !strstr(pattern->text, "::")) {
		free(match.name);
		return (struct name_match){ 0 };
	}
	name = xstrdup(match.name);
	match.kind = cut_additions(name, pattern->is_go);
	if (match.is_literal) {
		free(name);
	} else {
		free(match.name);
		match.name = fitting_spelling(pattern, name);
	}
	return match;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol)
{
	char *name AUTO_FREE = name_pattern_match(pattern, symbol).name;

	return name;
}

char *source_name_of(const char *symbol, bool is_go)
{
	char *name AUTO_FREE = xstrndup(symbol, strcspn(symbol, "@")), *full AUTO_FREE = NULL;

	cut_additions(name, is_go);
	full = demangle(name);
	return plain_name(full ?: name);
}

/* Their names differ in the digit after a C or a D. */
bool is_outer_variant(const char *outer, const char *inner)
{
	size_t at = 0, len = strcspn(outer, ".@");

	if (!starts_with(outer, "_Z") || len != strcspn(inner, ".@"))
		return false;
	while (at < len && outer[at] == inner[at])
		at++;
	return at > 0 && at < len && strchr("CD", outer[at - 1]) && outer[at] >= '0' &&
	       outer[at] < inner[at] && inner[at] <= '5' &&
	       !strncmp(outer + at + 1, inner + at + 1, len - at - 1);
}

bool is_deleting_destructor(const char *symbol)
{
	return !fnmatch("_Z*D0Ev", symbol, 0);
}

/* SPDX-License-Identifier: MIT */
/* Which symbols a name stands for: compilers mangle it, and add to it for each copy they make. */
#pragma once

#include <stdbool.h>

/* Each is further from the function as it was written than the one before. */
enum symbol_kind {
	SYMBOL_WHOLE,
	SYMBOL_SPECIALIZED, /* may lack some parameters */
	SYMBOL_RESHAPED,    /* and its result */
	SYMBOL_PART,	    /* the rest of a function, which its head calls */
	SYMBOL_COLD,	    /* code that was moved out of the way, and is jumped to */
};

struct name_pattern {
	char *text;
	bool is_glob;
	bool is_go; /* it is sought in a Go program */
	char *word; /* is in every symbol that can match */
};

/* `typed` may have backslashes. The star of a Go method's (*T) is no wildcard. */
struct name_pattern name_pattern_parse(const char *typed, bool is_go);
void name_pattern_free(struct name_pattern *pattern);

/* Whether it stands for a function of the source, and so for inlined copies too. */
bool name_pattern_is_of_source(const struct name_pattern *pattern);

struct name_match {
	char *name; /* to print, for the caller to free; NULL if there is no match */
	enum symbol_kind kind;
	bool is_literal; /* the symbol itself was named, not the function that it is made from */
};

/* `symbol` may also be a name as it is in the source, with its scopes. */
struct name_match name_pattern_match(const struct name_pattern *pattern, const char *symbol);
bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol);

enum symbol_kind symbol_kind_of(const char *symbol, bool is_go);

/* The name to type for the function that a symbol is made from. The caller frees it. */
char *source_name_of(const char *symbol, bool is_go);

/* Of a constructor or destructor, C++ makes several variants. The outer may run the inner. */
bool is_outer_variant(const char *outer, const char *inner);
/* The outermost, which always does. */
bool is_deleting_destructor(const char *symbol);

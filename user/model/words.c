// SPDX-License-Identifier: MIT
#include "model/words.h"

#include <ctype.h>

static bool needs_quotes(const char *word, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (isascii(word[i]) && !isalnum(word[i]) && !strchr("_@%+=:,./-", word[i]))
			return true;
	return !len;
}

void words_add(struct buf *line, const char *word, size_t len)
{
	if (line->len)
		buf_char(line, ' ');
	if (!needs_quotes(word, len))
		return buf_add(line, word, len);
	buf_char(line, '\'');
	for (size_t i = 0; i < len; i++) {
		if (word[i] == '\'')
			buf_str(line, "'\\'");
		buf_char(line, word[i]);
	}
	buf_char(line, '\'');
}

/* Returns where the next begins. */
static size_t take_word(const struct value *line, size_t at, struct buf *word)
{
	for (bool is_quoted = false; at < line->len && (is_quoted || line->bytes[at] != ' ');
	     at++) {
		if (line->bytes[at] == '\'') {
			is_quoted = !is_quoted;
			continue;
		}
		at += !is_quoted && line->bytes[at] == '\\' && at + 1 < line->len;
		buf_char(word, line->bytes[at]);
	}
	return at + 1;
}

void words_list(const struct value *line, void (*escape)(struct buf *, const char *, size_t),
		const char *separator, struct buf *out)
{
	struct buf word AUTO(buf_free) = { 0 };

	for (size_t at = 0; at < line->len; word.len = 0) {
		buf_str(out, at ? separator : "");
		at = take_word(line, at, &word);
		escape(out, buf_string(&word), word.len);
	}
}

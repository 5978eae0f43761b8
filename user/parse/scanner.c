// SPDX-License-Identifier: MIT
#include "parse/scanner.h"

#include <ctype.h>

#include "base/mem.h"

char *scan_identifier(struct scanner *scanner)
{
	const char *start = scanner->at;

	if (isdigit((unsigned char)*start))
		return xstrdup("");
	while (isalnum((unsigned char)*scanner->at) || *scanner->at == '_')
		scanner->at++;
	return xstrndup(start, scanner->at - start);
}

char *scan_until(struct scanner *scanner, const char *stops)
{
	const char *start = scanner->at;

	while (*scanner->at && !strchr(stops, *scanner->at))
		scanner->at += scanner->at[0] == '\\' && scanner->at[1] ? 2 : 1;
	return xstrndup(start, scanner->at - start);
}

/* *text is just past a backslash, and is left on the last character of the escape. */
static char take_escape(char **text)
{
	char *at = *text;

	if (at[0] == 'x' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
		*text += 2;
		return strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
	}
	switch (*at) {
	case 'n':
		return '\n';
	case 't':
		return '\t';
	case 'r':
		return '\r';
	default:
		return *at;
	}
}

bool unquote(char *text)
{
	char *out = text;

	for (; *text; text++, out++) {
		if (text[0] == '\\' && text[1]) {
			text++;
			*out = take_escape(&text);
		} else {
			*out = *text;
		}
		if (!*out)
			return false;
	}
	*out = '\0';
	return true;
}

// SPDX-License-Identifier: MIT
#include "base/escape.h"

#include <stdbool.h>

#include "base/mem.h"

struct dialect {
	bool escapes_quotes;
	/* Writes one character that is not plain text; `len` is 0 for a byte of bad UTF-8. */
	void (*write_special)(struct buf *out, const uint8_t *at, size_t len);
};

/* The length of the well-formed UTF-8 character at `at`, or 0. */
static size_t utf8_length(const uint8_t *at, size_t available)
{
	static const uint32_t shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
	uint32_t point = *at & (0x7f >> len);

	if (*at < 0x80)
		return 1;
	if (!len || len > available)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (at[i] & 0x3f);
	}
	if (point < shortest[len] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return 0;
	return len;
}

/* C0, DEL, and C1, which terminals also obey. */
static bool is_control(const uint8_t *at, size_t len)
{
	return len == 1 ? *at < 0x20 || *at == 0x7f : at[0] == 0xc2 && at[1] < 0xa0;
}

static bool write_short_form(struct buf *out, uint8_t byte)
{
	static const char letters[128] = {
		['\n'] = 'n', ['\t'] = 't', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\',
	};

	if (byte >= sizeof(letters) || !letters[byte])
		return false;
	buf_char(out, '\\');
	buf_char(out, letters[byte]);
	return true;
}

static void write_text_special(struct buf *out, const uint8_t *at, size_t len)
{
	for (size_t i = 0; i < MAX(len, 1); i++)
		if (!write_short_form(out, at[i]))
			buf_printf(out, "\\x%02x", at[i]);
}

static void write_json_special(struct buf *out, const uint8_t *at, size_t len)
{
	if (!len)
		buf_str(out, "\xef\xbf\xbd");
	else if (!write_short_form(out, *at))
		buf_printf(out, "\\u%04x", at[len - 1]);
}

/* Whether the next eight bytes are all printable ASCII other than " and \. */
static bool is_plain_word(const void *at)
{
	const uint64_t ones = EACH_BYTE;
	uint64_t word, marks;

	memcpy(&word, at, sizeof(word));
	/* Each term sets the top bit of a byte that is too high, too low, or one of the two. */
	marks = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
		((word ^ ones * '\\') - ones);
	return !(marks & ones * 0x80);
}

static bool is_plain(const uint8_t *text, size_t size)
{
	uint64_t word = EACH_BYTE * ' ';

	if (size < sizeof(word)) {
		for (size_t i = 0; i < size; i++)
			word = word << 8 | text[i];
		return is_plain_word(&word);
	}
	for (size_t i = 0; i + sizeof(word) < size; i += sizeof(word))
		if (!is_plain_word(text + i))
			return false;
	return is_plain_word(text + size - sizeof(word));
}

static void escape_each(struct buf *out, const char *bytes, size_t size, struct dialect dialect)
{
	const uint8_t *text = (const uint8_t *)bytes;
	size_t plain = 0, i = 0;

	while (i < size) {
		bool is_quote = dialect.escapes_quotes && (text[i] == '"' || text[i] == '\\');
		size_t len = text[i] < 0x80 ? 1 : utf8_length(text + i, size - i);

		if (len && !is_quote && !is_control(text + i, len)) {
			i += len;
			continue;
		}
		buf_add(out, text + plain, i - plain);
		dialect.write_special(out, text + i, len);
		i += MAX(len, 1);
		plain = i;
	}
	if (plain < size)
		buf_add(out, text + plain, size - plain);
}

static inline void escape(struct buf *out, const char *bytes, size_t size, struct dialect dialect)
{
	if (is_plain((const uint8_t *)bytes, size))
		buf_add(out, bytes, size);
	else
		escape_each(out, bytes, size, dialect);
}

void escape_text(struct buf *out, const char *bytes, size_t len)
{
	escape(out, bytes, len, (struct dialect){ false, write_text_special });
}

void escape_quoted(struct buf *out, const char *bytes, size_t len)
{
	buf_char(out, '"');
	escape(out, bytes, len, (struct dialect){ true, write_text_special });
	buf_char(out, '"');
}

void escape_json(struct buf *out, const char *bytes, size_t len)
{
	buf_char(out, '"');
	escape(out, bytes, len, (struct dialect){ true, write_json_special });
	buf_char(out, '"');
}

static void quote_csv_cell(struct buf *out, size_t start)
{
	char *cell AUTO_FREE = xstrdup(buf_string(out) + start);

	out->len = start;
	buf_char(out, '"');
	for (const char *at = cell; *at; at++)
		buf_fill(out, *at, *at == '"' ? 2 : 1);
	buf_char(out, '"');
}

void escape_csv(struct buf *out, const char *bytes, size_t len, const char *separator)
{
	size_t start = out->len;
	const char *cell;

	if (len && *bytes && strchr("=+-@", *bytes))
		buf_char(out, '\'');
	escape_text(out, bytes, len);
	cell = buf_string(out) + start;
	if (strchr(cell, '"') || (*separator && strstr(cell, separator)))
		quote_csv_cell(out, start);
}

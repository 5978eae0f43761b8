// SPDX-License-Identifier: MIT
#include "symbols/python.h"

#include <limits.h>
#include <linux/types.h>
#include <stdio.h>

#include "base/macros.h"

#include "bpf/python_abi.h"

/* The versions 3.x that bpf/python.h has layouts for. */
#define OLDEST_MINOR 11
#define NEWEST_MINOR 14

#define INSTRUCTION_SIZE 2

_Static_assert(2 * BT_PYTHON_MAX_TEXT <= MAX_INTERPRETED_TEXT, "UTF-8 is twice as long as Latin-1");

/* How _PyRuntime begins, from 3.13 on. */
struct debug_header {
	char cookie[8];
	uint64_t version;
	uint64_t is_free_threaded;
};

static const struct elf_symbol *find_symbol(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->nr_symbols; i++)
		if (!strcmp(file->symbols[i].name, name))
			return &file->symbols[i];
	return NULL;
}

static void read_variable(const struct elf_file *file, const char *name, void *value, size_t size)
{
	const struct elf_symbol *symbol = find_symbol(file, name);

	if (symbol)
		elf_file_read_at(file, symbol->address, value, size);
}

static void describe_if_unknown(const struct elf_file *file, struct buf *out)
{
	struct debug_header header = {};
	uint32_t version = 0, major, minor;

	read_variable(file, "Py_Version", &version, sizeof(version));
	read_variable(file, "_PyRuntime", &header, sizeof(header));
	major = version >> 24;
	minor = version >> 16 & 0xff;
	if (!version)
		buf_str(out, "a Python older than 3.11");
	else if (!file->is_64_bit)
		buf_str(out, "a 32-bit Python");
	else if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		buf_printf(out, "Python %u.%u", major, minor);
	else if (!memcmp(header.cookie, "xdebugpy", sizeof(header.cookie)) &&
		 header.is_free_threaded)
		buf_printf(out, "a free-threaded Python %u.%u", major, minor);
}

static bool is_in(const struct elf_file *file, struct buf *problem)
{
	if (!find_symbol(file, "Py_InitializeEx"))
		return false;
	describe_if_unknown(file, problem);
	if (problem->len)
		buf_printf(problem,
			   ", so its stacks have only native frames; those of Python take "
			   "CPython 3.%d to 3.%d with the GIL",
			   OLDEST_MINOR, NEWEST_MINOR);
	return true;
}

/* Python keeps a byte of a path that is no UTF-8 as a surrogate. It becomes that byte again. */
static char *put_character(char *out, uint32_t code)
{
	int trailing;

	if ((code && code < 0x80) || (code >= 0xdc80 && code <= 0xdcff)) {
		*out++ = (char)code;
		return out;
	}
	if (!code || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
		*out++ = '?';
		return out;
	}
	trailing = 1 + (code >= 0x800) + (code >= 0x10000);
	*out++ = (char)(0xff80 >> trailing | code >> 6 * trailing);
	while (trailing--)
		*out++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
	return out;
}

/* Returns `room`, with the text in UTF-8; or NULL if it is unknown. */
static const char *take_text(struct cursor *in, struct bt_python_text text, char *room)
{
	struct cursor characters = cursor_slice(in, text.size);
	char *end = room;

	if (text.size > BT_PYTHON_MAX_TEXT ||
	    (text.width != 1 && text.width != 2 && text.width != 4))
		return NULL;
	while (characters.left >= text.width)
		end = put_character(end, cursor_uint(&characters, text.width));
	*end = '\0';
	return *room ? room : NULL;
}

/* Six bits to a byte, the lowest first; the lowest of all is the sign. */
static int64_t take_signed(struct cursor *table)
{
	int64_t bits = 0;
	uint8_t byte = 0x40;

	for (int shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_u8(table);
		bits |= (int64_t)(byte & 0x3f) << shift;
	}
	return bits & 1 ? -(bits >> 1) : bits >> 1;
}

/* The kinds of entries in a table of lines. Those below these stay on their line. */
enum {
	ON_SAME_LINE = 10, /* and the next two are one and two lines further */
	WITHOUT_COLUMNS = 13,
	IN_LONG_FORM = 14,
	WITHOUT_LINE = 15,
};

/*
 * 0 if it is unknown. Only an entry's first byte has its top bit set. What the compiler has added
 * has no line, and gets that of the instruction before.
 */
static int line_of(struct cursor table, int first_line, int offset)
{
	int64_t line = first_line, end = 0;

	while (end <= offset && table.left) {
		uint8_t head = cursor_u8(&table), kind = head >> 3 & 15;

		if (!(head & 0x80))
			continue;
		if (kind == WITHOUT_COLUMNS || kind == IN_LONG_FORM)
			line += take_signed(&table);
		else if (kind > ON_SAME_LINE && kind != WITHOUT_LINE)
			line += kind - ON_SAME_LINE;
		end += (int64_t)((head & 7) + 1) * INSTRUCTION_SIZE;
	}
	return end > offset && !table.failed && line > 0 && line <= INT_MAX ? line : 0;
}

struct code {
	const char *name;
	const char *file;
	int first_line;
	struct cursor lines;
};

/* Its texts go to `owner`. */
static struct code take_code(struct cursor *in, const struct bt_python_frame *call,
			     struct interpreted_frame *owner)
{
	struct code code = { .first_line = call->first_line };

	code.name = take_text(in, call->name, owner->name);
	code.file = take_text(in, call->file, owner->file);
	code.lines = cursor_slice(in, MIN(call->lines_size, BT_PYTHON_MAX_LINES));
	cursor_take(in, in->left % sizeof(uint64_t));
	return code;
}

/* From 3.13 on, this stands between a constructor and its caller, once that is specialized. */
static bool is_shim(const struct code *code)
{
	return code->name && code->file && !strcmp(code->name, "__init__") &&
	       !strcmp(code->file, "__init__");
}

static void describe_call(const struct bt_python_frame *call, const struct code *code,
			  struct interpreted_frame *out)
{
	int line = code->file ? line_of(code->lines, code->first_line, call->offset) : 0;

	out->host = 0;
	out->frame = (struct frame){
		.ip = call->address,
		.offset = code->name ? MAX(call->offset, 0) : 0,
		.sym = code->name,
		.dso = code->file,
		.srcline = line ? out->srcline : NULL,
		.language = LANG_PYTHON,
	};
	if (line)
		snprintf(out->srcline, sizeof(out->srcline), "%s:%d", basename(code->file), line);
}

static size_t decode(struct cursor in, struct interpreted_frame out[MAX_INTERPRETED_FRAMES])
{
	size_t count = 0, nr_hosted = 0;
	struct bt_python_frame item;
	struct code code = {};

	while (in.left >= sizeof(item)) {
		memcpy(&item, cursor_take(&in, sizeof(item)), sizeof(item));
		if (item.kind == BT_PYTHON_ENTRY) {
			while (nr_hosted < count)
				out[nr_hosted++].host = item.address;
			continue;
		}
		if (count == MAX_INTERPRETED_FRAMES)
			break;
		if (item.kind == BT_PYTHON_CALL)
			code = take_code(&in, &item, &out[count]);
		if (!in.failed && !is_shim(&code))
			describe_call(&item, &code, &out[count++]);
	}
	return count;
}

const struct interpreter python_interpreter = { is_in, decode };

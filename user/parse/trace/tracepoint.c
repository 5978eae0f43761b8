// SPDX-License-Identifier: MIT
#include "parse/trace/tracepoint.h"

#include <ctype.h>

#include "base/mem.h"
#include "base/number.h"
#include "parse/trace/tracepoint_printer.h"
#include "parse/trace/tracepoint_shortcut.h"

#define MAX_FORMAT_SIZE (256 * 1024)
#define MAX_FIELDS 256

/* The number between `key` and the next `end` in `line`. */
static bool read_number(const char *line, const char *key, char end, uint32_t *number)
{
	const char *at = strstr(line, key);
	uint64_t value;

	if (!at)
		return false;
	at += strlen(key);

	char *digits AUTO_FREE = xstrndup(at, strchrnul(at, end) - at);

	if (!parse_u64(digits, &value) || value > MAX_RECORD_SIZE)
		return false;
	*number = value;
	return true;
}

static bool skip_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

static enum value_type classify(const char *c_type, bool is_array, uint32_t size, bool is_signed)
{
	skip_prefix(&c_type, "const ");
	if (is_array)
		return !strcmp(c_type, "char") || !strcmp(c_type, "char[]") ? VALUE_STR
									    : VALUE_BYTES;
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return VALUE_BYTES;
	if (strchr(c_type, '*'))
		return VALUE_HEX;
	return is_signed ? VALUE_INT : VALUE_UINT;
}

/* `line` is what follows "field:", as in "char comm[16]; offset:8; size:16; signed:0;". */
static bool parse_field(const char *line, struct tracepoint_field *field)
{
	const char *end = strchrnul(line, ';');
	uint32_t is_signed = 0;
	const char *name;

	if (!read_number(end, "offset:", ';', &field->offset) ||
	    !read_number(end, "size:", ';', &field->size))
		return false;
	read_number(end, "signed:", ';', &is_signed);

	if (skip_prefix(&line, "__data_loc "))
		field->storage = FIELD_DATA_LOC;
	else if (skip_prefix(&line, "__rel_loc "))
		field->storage = FIELD_REL_LOC;
	if (field->storage != FIELD_INLINE && field->size != sizeof(uint32_t))
		return false;

	field->is_array = end > line && end[-1] == ']';
	if (field->is_array) {
		end = memrchr(line, '[', end - line);
		if (!end)
			return false;
		read_number(end, "[", ']', &field->elements);
	}
	field->is_array |= field->storage != FIELD_INLINE;
	for (name = end; name > line && (isalnum((unsigned char)name[-1]) || name[-1] == '_');)
		name--;
	if (name == end || name == line)
		return false;
	field->name = xstrndup(name, end - name);
	field->c_type = xstrndup(line, name - line - (name[-1] == ' '));
	field->type = classify(field->c_type, field->is_array, field->size, is_signed);
	return true;
}

static void field_free(struct tracepoint_field *field)
{
	free((void *)field->name);
	free((void *)field->c_type);
}

/* The common fields come before the first blank line. RT and RHEL kernels have more of them. */
static int add_field(struct tracepoint *tracepoint, const char *line, bool is_past_common,
		     struct error *err)
{
	struct tracepoint_field field = { 0 };

	if (tracepoint->nr_fields == MAX_FIELDS)
		return fail(err, "a tracepoint's format has more than %d fields", MAX_FIELDS);
	if (!parse_field(line, &field))
		return fail(err, "a tracepoint's format has the malformed field \"%.80s\"", line);
	if (!is_past_common && !strncmp(field.name, "common_", strlen("common_")))
		field_free(&field);
	else
		*ARRAY_PUSH(tracepoint->fields, tracepoint->nr_fields) = field;
	return 0;
}

static int parse_lines(struct tracepoint *tracepoint, const char *format, struct error *err)
{
	char *copy AUTO_FREE = xstrdup(format);
	bool has_id = false, is_past_common = false;

	for (char *rest = copy; rest;) {
		const char *line = strsep(&rest, "\n");

		/* A print format may hold newlines. */
		if (skip_prefix(&line, "print fmt: ")) {
			tracepoint->print = xstrdup(format + (line - copy));
			break;
		}
		is_past_common |= !*line;
		if (skip_prefix(&line, "ID:"))
			has_id = read_number(line, " ", '\0', &tracepoint->id);
		else if (skip_prefix(&line, "\tfield:") &&
			 add_field(tracepoint, line, is_past_common, err))
			return -1;
	}
	return has_id ? 0 : fail(err, "a tracepoint's format has no ID");
}

struct tracepoint *tracepoint_parse(const char *format, struct error *err)
{
	struct tracepoint *tracepoint;

	if (strlen(format) > MAX_FORMAT_SIZE) {
		error_set(err, STATUS_FAILED, 0, "a tracepoint's format is longer than %d bytes",
			  MAX_FORMAT_SIZE);
		return NULL;
	}
	tracepoint = xcalloc(1, sizeof(*tracepoint));
	if (parse_lines(tracepoint, format, err)) {
		tracepoint_free(tracepoint);
		return NULL;
	}
	return tracepoint;
}

void tracepoint_free(struct tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	for (size_t i = 0; i < tracepoint->nr_fields; i++)
		field_free(&tracepoint->fields[i]);
	free(tracepoint->fields);
	free(tracepoint->print);
	tracepoint_printer_free(tracepoint->printer);
	tracepoint_shortcut_free(tracepoint->shortcut);
	free(tracepoint);
}

static bool print_by_format(struct tracepoint *tracepoint, const void *raw, size_t size,
			    struct buf *out)
{
	if (tracepoint->print) {
		char *print AUTO_FREE = tracepoint->print;

		tracepoint->print = NULL;
		tracepoint->printer = tracepoint_printer_new(tracepoint, print);
		if (tracepoint->printer)
			tracepoint->shortcut = tracepoint_shortcut_new(tracepoint, print);
	}
	if (!tracepoint->printer || !tracepoint_fits(tracepoint, raw, size))
		return false;
	if (tracepoint->shortcut)
		return tracepoint_shortcut_print(tracepoint->shortcut, raw, size, out);
	return tracepoint_printer_print(tracepoint->printer, raw, size, out);
}

void tracepoint_text(struct tracepoint *tracepoint, const void *raw, size_t size, struct buf *out)
{
	if (print_by_format(tracepoint, raw, size, out))
		return;
	for (size_t i = 0; i < tracepoint->nr_fields; i++) {
		struct value value = tracepoint_value(&tracepoint->fields[i], raw, size);

		if (i)
			buf_char(out, ' ');
		buf_str(out, tracepoint->fields[i].name);
		buf_char(out, '=');
		value_format(&value, out);
	}
}

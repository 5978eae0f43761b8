// SPDX-License-Identifier: MIT
#include "parse/trace/tracepoint_shortcut.h"

#include <ctype.h>

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/scanner.h"
#include "parse/trace/print_syntax.h"
#include "parse/trace/tracepoint.h"
#include "parse/trace/tracepoint_printer.h"

#define MAX_STEPS 32
#define MAX_KEPT_TEXTS 4096

/* Literal text, then one conversion. */
struct step {
	struct buf literal;
	enum {
		STEP_END,
		STEP_NUMBER,
		STEP_STRING,
		STEP_SYMBOL,
		STEP_SYMBOL_OFFSET,
		STEP_KEPT,
	} kind;
	struct conversion conversion;
	struct tracepoint_field field;
	struct tracepoint_printer *printer; /* of this conversion alone */
	struct idmap texts;		    /* by the field's value */
};

struct tracepoint_shortcut {
	const struct kernel_names *kernel_names;
	struct step *steps;
	size_t count;
};

static bool is_number(const struct tracepoint_field *field)
{
	return field->type <= VALUE_HEX;
}

/* Narrows an array to the element that "[N]" names. */
static bool scan_element(struct scanner *scanner, struct tracepoint_field *field)
{
	unsigned int index = *scanner->at - '0';

	if (index > 9 || index >= field->elements || field->storage != FIELD_INLINE ||
	    field->size != field->elements * sizeof(uint64_t) ||
	    strcmp(field->c_type, "unsigned long") != 0)
		return false;
	field->size = sizeof(uint64_t);
	field->offset += index * field->size;
	field->type = VALUE_UINT;
	scanner->at++;
	return scan_accept(scanner, "]");
}

/* An argument that is just a field. */
static bool find_plain_field(const char *argument, const struct tracepoint *tracepoint,
			     struct tracepoint_field *field)
{
	struct scanner scanner = scanner_over(argument, NULL);
	bool is_cast =
		scan_accept(&scanner, "(unsigned long long)") || scan_accept(&scanner, "(void *)");
	const struct tracepoint_field *found;
	bool is_call;

	scan_blanks(&scanner);
	is_call = scan_accept(&scanner, "__get_str(");
	if (!is_call && !scan_accept(&scanner, "REC->"))
		return false;
	found = scan_field_name(&scanner.at, tracepoint);
	if (!found || found->storage != (is_call ? FIELD_DATA_LOC : FIELD_INLINE) || !found->size)
		return false;
	*field = *found;
	if (is_call ? !scan_accept(&scanner, ")")
		    : scan_accept(&scanner, "[") && !scan_element(&scanner, field))
		return false;
	scan_blanks(&scanner);
	return !*scanner.at && (!is_cast || (is_number(field) && field->size == sizeof(uint64_t)));
}

/* The one number that an argument depends on. */
static bool find_only_field(const char *argument, const struct tracepoint *tracepoint,
			    struct tracepoint_field *field)
{
	const struct tracepoint_field *only = NULL;

	for (const char *at = argument; (at = strstr(at, "REC->"));) {
		const struct tracepoint_field *found;

		at += strlen("REC->");
		found = scan_field_name(&at, tracepoint);
		if (!found || !is_number(found) || (only && found != only))
			return false;
		only = found;
	}
	if (only)
		*field = *only;
	return only && !strchr(argument, '[') && !strstr(argument, "__get_") &&
	       !strstr(argument, "__print_hex") && !strstr(argument, "__print_array");
}

static bool plan_direct(struct step *step, const char *argument,
			const struct tracepoint *tracepoint)
{
	const struct conversion *conversion = &step->conversion;
	const struct tracepoint_field *field = &step->field;

	if (!conversion->is_plain || !find_plain_field(argument, tracepoint, &step->field))
		return false;
	step->kind = conversion->letter == 's' ? STEP_STRING : STEP_NUMBER;
	if (step->kind == STEP_STRING)
		return field->type == VALUE_STR && !conversion->width;
	if (conversion->letter == 'p')
		return is_number(field) && field->size == sizeof(uint64_t) &&
		       conversion->len == strlen("%p");
	/* Versions of the library differ in whether they extend the sign of a narrow field. */
	return strchr("diux", conversion->letter) && is_number(field) && conversion->size >= 4 &&
	       (field->type != VALUE_INT || field->size >= conversion->size);
}

static bool plan_step(struct step *step, const char *format, const char *argument,
		      const struct tracepoint *tracepoint)
{
	struct conversion *conversion = &step->conversion;
	char extension = conversion->letter == 'p' ? format[conversion->len] : '\0';

	/* Never kept: in merged files, one address may have a name for each host. */
	if (extension == 's' || extension == 'S') {
		step->kind = extension == 's' ? STEP_SYMBOL : STEP_SYMBOL_OFFSET;
		conversion->len++;
		return conversion->len == strlen("%ps") &&
		       find_plain_field(argument, tracepoint, &step->field) &&
		       is_number(&step->field) && step->field.size == sizeof(uint64_t);
	}
	if (isalnum((unsigned char)extension) || memchr(format, '*', conversion->len))
		return false;
	if (plan_direct(step, argument, tracepoint))
		return true;
	if (!find_only_field(argument, tracepoint, &step->field))
		return false;

	char *print AUTO_FREE = xasprintf("\"%.*s\", %s", (int)conversion->len, format, argument);

	step->kind = STEP_KEPT;
	step->printer = tracepoint_printer_new(tracepoint, print);
	return step->printer;
}

static char *scan_argument(struct scanner *scanner, const struct tracepoint *tracepoint)
{
	const char *start;

	if (!scan_accept(scanner, ","))
		return NULL;
	scan_blanks(scanner);
	start = scanner->at;
	scanner->at += print_expression_length(start, tracepoint);
	return xstrndup(start, scanner->at - start);
}

static bool plan(struct tracepoint_shortcut *shortcut, const struct tracepoint *tracepoint,
		 const char *print)
{
	const char *format = print + strspn(print, " ") + 1;
	const char *end = format + strcspn(format, "\"\\");
	struct scanner arguments = scanner_over(end, NULL);

	if (format[-1] != '"' || !scan_accept(&arguments, "\""))
		return false;
	while (shortcut->count < MAX_STEPS) {
		struct step *step = ARRAY_PUSH(shortcut->steps, shortcut->count);
		size_t len = strcspn(format, "%\"");

		buf_add(&step->literal, format, len);
		format += len;
		if (format == end) {
			scan_blanks(&arguments);
			return !*arguments.at;
		}

		char *argument AUTO_FREE = scan_argument(&arguments, tracepoint);

		if (!argument || !conversion_parse(format, &step->conversion) ||
		    step->conversion.letter == '%' ||
		    !plan_step(step, format, argument, tracepoint))
			return false;
		format += step->conversion.len;
	}
	return false;
}

struct tracepoint_shortcut *tracepoint_shortcut_new(const struct tracepoint *tracepoint,
						    const char *print)
{
	struct tracepoint_shortcut *shortcut = xcalloc(1, sizeof(*shortcut));

	shortcut->kernel_names = tracepoint->kernel_names;
	if (plan(shortcut, tracepoint, print))
		return shortcut;
	tracepoint_shortcut_free(shortcut);
	return NULL;
}

void tracepoint_shortcut_free(struct tracepoint_shortcut *shortcut)
{
	if (!shortcut)
		return;
	for (size_t i = 0; i < shortcut->count; i++) {
		buf_free(&shortcut->steps[i].literal);
		tracepoint_printer_free(shortcut->steps[i].printer);
		idmap_free(&shortcut->steps[i].texts, free);
	}
	free(shortcut->steps);
	free(shortcut);
}

static void print_number(const struct conversion *conversion, uint64_t bits, struct buf *out)
{
	bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
	size_t start = out->len;
	size_t padding;

	if (conversion->letter == 'p') {
		buf_str(out, bits ? "0x" : "(nil)");
		if (bits)
			buf_hex(out, bits);
		return;
	}
	if (conversion->size == sizeof(uint32_t))
		bits = is_signed ? (uint64_t)(int32_t)bits : (uint32_t)bits;
	if (is_signed)
		buf_i64(out, bits);
	else
		(conversion->letter == 'x' ? buf_hex : buf_u64)(out, bits);
	if (out->len - start >= conversion->width)
		return;
	/* Zeros go after the sign, and spaces before it. */
	padding = conversion->width - (out->len - start);
	start += conversion->fill == '0' && out->data[start] == '-';
	buf_align_right(out, start, out->len - start + padding);
	memset(out->data + start, conversion->fill, padding);
}

static void print_symbol(const struct kernel_names *names, uint64_t address, bool with_offset,
			 struct buf *out)
{
	uint64_t offset = 0;
	const char *name = names ? names->look_up(names->context, address, &offset) : NULL;

	buf_str(out, name ?: "");
	if (!name || with_offset) {
		buf_str(out, name ? "+0x" : "0x");
		buf_hex(out, name ? offset : address);
	}
}

static bool print_kept(struct step *step, uint64_t key, const void *raw, size_t size,
		       struct buf *out)
{
	const char *text = idmap_get(&step->texts, key);
	size_t start = out->len;

	if (text) {
		buf_str(out, text);
		return true;
	}
	if (!tracepoint_printer_print(step->printer, raw, size, out))
		return false;
	if (step->texts.count < MAX_KEPT_TEXTS &&
	    strlen(buf_string(out) + start) == out->len - start)
		idmap_put(&step->texts, key, xstrdup(out->data + start));
	return true;
}

static bool print_step(struct step *step, const struct kernel_names *names, const void *raw,
		       size_t size, struct buf *out)
{
	struct value value;

	buf_add(out, step->literal.data, step->literal.len);
	if (step->kind == STEP_END)
		return true;
	value = tracepoint_value(&step->field, raw, size);
	if (step->kind == STEP_KEPT)
		return print_kept(step, value.u, raw, size, out);
	if (step->kind == STEP_NUMBER)
		print_number(&step->conversion, value.u, out);
	else if (step->kind == STEP_STRING)
		buf_add(out, value.bytes, value.len);
	else
		print_symbol(names, value.u, step->kind == STEP_SYMBOL_OFFSET, out);
	return true;
}

bool tracepoint_shortcut_print(struct tracepoint_shortcut *shortcut, const void *raw, size_t size,
			       struct buf *out)
{
	size_t start = out->len;

	for (size_t i = 0; i < shortcut->count; i++) {
		if (!print_step(&shortcut->steps[i], shortcut->kernel_names, raw, size, out)) {
			out->len = start;
			return false;
		}
	}
	return true;
}

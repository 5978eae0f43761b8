// SPDX-License-Identifier: MIT
#include "parse/trace/tracepoint_printer.h"

#include <traceevent/event-parse.h>

#include "base/cursor.h"
#include "base/mem.h"
#include "parse/trace/print_syntax.h"

/*
 * libtraceevent checks no offset or length. Each that it is let to use is below MAX_RECORD_SIZE,
 * and counts elements of at most 8 bytes, so it stays inside a copy of the record that is this
 * long.
 */
#define ARENA_SIZE (12 * MAX_RECORD_SIZE)
#define EVENT_ID 1

struct tracepoint_printer {
	struct tep_handle *tep;
	struct trace_seq text;
	struct length_field {
		uint32_t offset;
		uint32_t size;
	} * lengths; /* fields that say how much of an array to print */
	size_t nr_lengths;
	char *arena; /* zeros after `used` */
	size_t used;
};

static bool is_constant_in(const struct tep_print_arg *arg, uint64_t least, uint64_t most)
{
	uint64_t value = arg->type == TEP_PRINT_ATOM ? strtoull(arg->atom.atom, NULL, 0) : 0;

	return arg->type == TEP_PRINT_ATOM && value >= least && value <= most;
}

static bool is_divisor(const struct tep_print_arg *arg)
{
	return is_constant_in(arg, 1, INT64_MAX);
}

static bool is_bounded(struct tracepoint_printer *printer, struct tep_event *event,
		       const struct tep_print_arg *arg)
{
	const struct tep_format_field *field;

	switch (arg->type) {
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return true;
	case TEP_PRINT_OP:
		return !strcmp(arg->op.op, "/") && is_divisor(arg->op.right) &&
		       is_bounded(printer, event, arg->op.left);
	case TEP_PRINT_FIELD:
		field = tep_find_field(event, arg->field.name);
		if (!field || field->size > (int)sizeof(uint64_t))
			return false;
		*ARRAY_PUSH(printer->lengths, printer->nr_lengths) =
			(struct length_field){ field->offset, field->size };
		return true;
	default:
		return is_constant_in(arg, 0, MAX_RECORD_SIZE);
	}
}

static bool is_array(const struct tep_print_arg *arg)
{
	return arg->type == TEP_PRINT_FIELD ||
	       (arg->type == TEP_PRINT_DYNAMIC_ARRAY && !arg->dynarray.index);
}

static bool is_safe(struct tracepoint_printer *printer, struct tep_event *event,
		    const struct tep_print_arg *arg);

static bool is_safe_operation(struct tracepoint_printer *printer, struct tep_event *event,
			      const struct tep_print_arg_op *op)
{
	if (!op->op || !is_safe(printer, event, op->left) || !is_safe(printer, event, op->right))
		return false;
	switch (op->op[0]) {
	case '/':
	case '%':
		return is_divisor(op->right);
	case '[':
		return is_constant_in(op->right, 0, MAX_RECORD_SIZE);
	case '?':
		return op->right->type == TEP_PRINT_OP && op->right->op.op[0] == ':';
	default:
		return true;
	}
}

static bool is_safe(struct tracepoint_printer *printer, struct tep_event *event,
		    const struct tep_print_arg *arg)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return true;
	case TEP_PRINT_DYNAMIC_ARRAY:
		return is_array(arg);
	case TEP_PRINT_FLAGS:
		return is_safe(printer, event, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_safe(printer, event, arg->symbol.field);
	case TEP_PRINT_TYPE:
		return is_safe(printer, event, arg->typecast.item);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_array(arg->hex.field) && is_bounded(printer, event, arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_array(arg->int_array.field) &&
		       is_bounded(printer, event, arg->int_array.count) &&
		       is_constant_in(arg->int_array.el_size, 1, sizeof(uint64_t));
	case TEP_PRINT_OP:
		return is_safe_operation(printer, event, &arg->op);
	default:
		return false;
	}
}

/* The library reads a format that we write, from fields that are known to be well formed. */
static void write_format(const struct tracepoint *tracepoint, const char *print, struct buf *out)
{
	static const char *const storages[] = { "", "__data_loc ", "__rel_loc " };

	buf_printf(out, "name: event\nID: %d\nformat:\n", EVENT_ID);
	buf_str(out, "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n");
	for (size_t i = 0; i < tracepoint->nr_fields; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];
		bool is_inline = field->storage == FIELD_INLINE;

		buf_printf(out, "\tfield:%s%s %s", storages[field->storage],
			   is_c_type(field->c_type, is_inline) ? field->c_type : "opaque",
			   field->name);
		if (is_inline && field->is_array)
			buf_printf(out, "[%u]", field->elements);
		buf_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
			   field->type == VALUE_INT);
	}
	buf_printf(out, "\nprint fmt: %s\n", print);
}

static char *name_kernel_address(void *context, unsigned long long *address, char **module)
{
	const struct kernel_names *names = context;
	uint64_t offset;
	const char *name = names->look_up(names->context, *address, &offset);

	*address -= name ? offset : 0;
	*module = NULL;
	return (char *)name;
}

static bool parse(struct tracepoint_printer *printer, const struct tracepoint *tracepoint,
		  const char *print)
{
	struct buf format AUTO(buf_free) = { 0 };
	struct tep_event *event;

	printer->tep = tep_alloc();
	if (!printer->tep || !print_format_is_sound(print, tracepoint))
		return false;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(printer->tep, sizeof(uint64_t));
	if (tracepoint->kernel_names)
		tep_set_function_resolver(printer->tep, name_kernel_address,
					  (void *)tracepoint->kernel_names);
	write_format(tracepoint, print, &format);
	if (tep_parse_format(printer->tep, &event, format.data, format.len, "kernel") ||
	    event->flags & TEP_EVENT_FL_FAILED)
		return false;
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		if (!is_safe(printer, event, arg))
			return false;
	return true;
}

struct tracepoint_printer *tracepoint_printer_new(const struct tracepoint *tracepoint,
						  const char *print)
{
	struct tracepoint_printer *printer = xcalloc(1, sizeof(*printer));

	trace_seq_init(&printer->text);
	if (!parse(printer, tracepoint, print)) {
		tracepoint_printer_free(printer);
		return NULL;
	}
	printer->arena = xcalloc(1, ARENA_SIZE);
	return printer;
}

void tracepoint_printer_free(struct tracepoint_printer *printer)
{
	if (!printer)
		return;
	trace_seq_destroy(&printer->text);
	tep_free(printer->tep);
	free(printer->lengths);
	free(printer->arena);
	free(printer);
}

bool tracepoint_printer_print(struct tracepoint_printer *printer, const void *raw, size_t size,
			      struct buf *out)
{
	struct tep_record record = { .data = printer->arena, .size = size };

	if (size < sizeof(uint16_t) || size > MAX_RECORD_SIZE)
		return false;
	memcpy(printer->arena, raw, size);
	memset(printer->arena + size, 0, MAX(printer->used, size) - size);
	printer->used = size;
	/* The library finds the event by the record's common_type. */
	memcpy(printer->arena, &(uint16_t){ EVENT_ID }, sizeof(uint16_t));
	for (size_t i = 0; i < printer->nr_lengths; i++) {
		const struct length_field *length = &printer->lengths[i];
		struct cursor field = cursor_over(printer->arena + length->offset, length->size);

		if (cursor_uint(&field, length->size) > size)
			return false;
	}
	trace_seq_reset(&printer->text);
	tep_print_event(printer->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
	buf_add(out, printer->text.buffer, printer->text.len);
	return true;
}

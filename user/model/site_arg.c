// SPDX-License-Identifier: MIT
#include "model/site_arg.h"

#include <stdlib.h>

const struct event_arg *event_arg_named(const struct event_arg *args, size_t count,
					const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(args[i].name, name))
			return &args[i];
	return NULL;
}

static enum value_type type_of(const struct event_arg *arg, const struct operand *operand)
{
	if (arg->type == ARG_FLOAT && arg->size)
		return arg->size == 4 ? VALUE_FLOAT : VALUE_DOUBLE;
	if (arg->type == ARG_FLOAT || (arg->type == ARG_AS_NOTED && operand->is_float))
		return operand->size == 4 ? VALUE_FLOAT : VALUE_DOUBLE;
	if (arg->type != ARG_AS_NOTED)
		return arg_value_type(arg->type);
	if (operand->size > 8)
		return VALUE_BYTES;
	return operand->is_signed ? VALUE_INT : VALUE_UINT;
}

struct site_arg site_arg_of_operand(const struct event_arg *arg, const struct operand *operand)
{
	struct site_arg read = { .type = type_of(arg, operand), .value.start = *operand };
	bool is_float = read.type == VALUE_FLOAT || read.type == VALUE_DOUBLE;
	uint32_t size = operand->size;

	/*
	 * The operand is a pointer to the text or, if it is wider than a pointer, the text
	 * itself.
	 */
	if (read.type == VALUE_STR || read.type == VALUE_BYTES) {
		read.has_length = arg->length || size > 8;
		read.length = fetch_constant(arg->length ?: size);
	} else if (size > 8 || (is_float && size != 4 && size != 8) ||
		   ((is_float || arg_is_swapped(arg)) && size < arg->size)) {
		read.value.start.kind = OPERAND_UNAVAILABLE;
	} else {
		read.value.bits = 8 * (arg->size ? MIN(arg->size, size) : size);
		read.value.is_signed = read.type == VALUE_INT;
		read.value.is_swapped = arg_is_swapped(arg);
	}
	return read;
}

static int compare_bound(const void *first, const void *second)
{
	const struct bound_arg *a = first, *b = second;

	return COMPARE(a->offset, b->offset) ?: COMPARE((uintptr_t)a->home, (uintptr_t)b->home) ?: COMPARE(a->place, b->place);
}

void bound_args_sort(struct event_arg *arg)
{
	if (arg->bound)
		qsort(arg->bound, arg->nr_bound, sizeof(*arg->bound), compare_bound);
}

static struct site_arg without_length(const struct event_arg *arg, const struct probe_site *site)
{
	struct bound_arg key = bound_arg_at(site, (struct site_arg){ 0 });
	const struct bound_arg *bound =
		arg->bound ? bsearch(&key, arg->bound, arg->nr_bound, sizeof(key), compare_bound)
			   : NULL;

	if (bound)
		return bound->read;
	if ((size_t)arg->position >= site->nr_args)
		return (struct site_arg){ .is_absent = true };
	return site_arg_of_operand(arg, &site->args[arg->position]);
}

struct site_arg site_arg_at(const struct event *event, const struct event_arg *arg,
			    const struct probe_site *site)
{
	struct site_arg read = without_length(arg, site), length;
	const struct event_arg *holder;

	if (site->is_go && is_plain_string(arg) && (size_t)arg->position + 1 < site->nr_args) {
		read.has_length = true;
		read.length = (struct fetch){ .start = site->args[arg->position + 1] };
	}
	if (!arg->length_name)
		return read;
	holder = event_arg_named(event->args, event->nr_args, arg->length_name);
	length = without_length(holder, site);
	read.has_length = true;
	read.length = length.type <= VALUE_HEX ? length.value : (struct fetch){ 0 };
	/* A negative length is unreadable, however it is shown. */
	if (holder->position != NO_POSITION && !holder->size)
		read.length.is_signed = read.length.start.is_signed;
	return read;
}

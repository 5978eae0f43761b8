// SPDX-License-Identifier: MIT
#include "types/reading.h"

#include "base/mem.h"

static bool is_char(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->name && !strcmp(type->name, "char");
}

static bool is_scalar(const struct object *object)
{
	return object_is_pointer(object) || object->type.kind == TYPE_INTEGER ||
	       object->type.kind == TYPE_ENUM || object->type.kind == TYPE_FLOAT;
}

/* Go's string and Rust's &str are an address and a length. */
static bool is_counted_string(const struct object *object)
{
	const char *name = object->type.name;

	return !object->nr_stars && object->type.kind == TYPE_STRUCT && name &&
	       object->type.size == 2 * sizeof(uint64_t) &&
	       (!strcmp(name, "&str") || (!strcmp(name, "string") && object->types->is_go));
}

static enum arg_type natural_type(const struct object *object)
{
	struct type element = { 0 };

	if (object_is_pointer(object) || object->type.kind == TYPE_ARRAY)
		element = object_element(object);
	if (is_char(&element) || is_counted_string(object))
		return ARG_STR;
	if (object_is_pointer(object) || object->is_untyped)
		return ARG_HEX;
	if (object->type.kind == TYPE_ARRAY)
		return ARG_BYTES;
	if (object->type.kind == TYPE_FLOAT)
		return ARG_FLOAT;
	return object->type.is_signed ? ARG_INT : ARG_UINT;
}

static void read_text(struct object *object, const struct event_arg *arg, struct site_arg *read)
{
	uint64_t size = object_size(object), length = arg->length;
	bool is_at_offset = object->is_untyped && !object->base_is_itself;

	if (is_scalar(object) && size <= sizeof(uint64_t) && !is_at_offset) {
		read->value = object_value(object, 8 * size);
	} else {
		read->value = object_address(object);
		/* An array of one is the old way to say that more follow. */
		if (!length && !is_at_offset && (size > 1 || read->type == VALUE_BYTES))
			length = size;
	}
	if (!length && !arg->length_name && read->type == VALUE_BYTES)
		read->value = (struct fetch){ 0 };
	read->has_length = length;
	read->length = fetch_constant(length);
}

static void read_counted_string(struct object *object, struct site_arg *read)
{
	read->value = object_value(object, 64);
	object->offset += sizeof(uint64_t);
	read->length = object_value(object, 64);
	read->has_length = true;
}

static void read_float(struct object *object, const struct event_arg *arg, struct site_arg *read)
{
	uint64_t size = object->type.kind == TYPE_FLOAT ? object_size(object)
							: arg->size ?: object_size(object);

	read->type = size == sizeof(float) ? VALUE_FLOAT : VALUE_DOUBLE;
	if (size == sizeof(float) || size == sizeof(double))
		read->value = object_value(object, 8 * size);
}

static void read_integer(struct object *object, const struct event_arg *arg, struct site_arg *read)
{
	uint64_t own = object->bits ?: 8 * object_size(object), wanted = UINT64_C(8) * arg->size;

	if (arg->type == ARG_IPV4 && object_is_pointer(object)) {
		object_follow(object, 0);
		own = wanted;
	}
	read->value = object_value(object, wanted ? MIN(own, wanted) : own);
	/* A wider type does not change a number. */
	read->value.is_signed =
		read->type == VALUE_INT && (wanted <= own || object->type.is_signed);
	read->value.is_swapped = arg_is_swapped(arg);
	if (read->value.is_swapped && own < wanted)
		read->value = (struct fetch){ 0 };
}

int object_read(struct object *object, const struct event_arg *arg, struct site_arg *read,
		struct error *err)
{
	struct type element = { 0 };
	enum arg_type type;

	if (object->type.kind == TYPE_REFERENCE && !object->nr_stars)
		element = object_element(object);
	if (element.kind != TYPE_VOID && !type_has_members(&element))
		object_follow(object, 0);
	if (arg->type == ARG_FLOAT && object->is_untyped && !arg->size)
		return fail_usage(err, "nothing says how wide this float is; write f32 or f64");
	type = arg->type ?: natural_type(object);
	*read = (struct site_arg){ .type = arg_value_type(type) };
	if (read->type == VALUE_STR && is_counted_string(object))
		read_counted_string(object, read);
	else if (read->type == VALUE_STR || read->type == VALUE_BYTES)
		read_text(object, arg, read);
	else if (type == ARG_FLOAT)
		read_float(object, arg, read);
	else if (arg->type || is_scalar(object))
		read_integer(object, arg, read);
	if (object->is_too_deep)
		return fail_usage(err, "an expression reads memory at most %d times; shorten it",
				  MAX_STEPS);
	return 0;
}

struct enumeration *object_enumeration(const struct object *object)
{
	unsigned int unused_bits = 64 - 8 * MIN(object->type.size, sizeof(uint64_t));
	struct members members AUTO(members_free) = { 0 };
	struct enumeration *enumeration;

	if (object->nr_stars || object->type.kind != TYPE_ENUM || !object->type.size)
		return NULL;
	enumeration = xcalloc(1, sizeof(*enumeration));
	object->types->list_members(object->types, &object->type, &members);
	for (size_t i = 0; i < members.count; i++) {
		uint64_t high = (uint64_t)members.items[i].value << unused_bits;

		enumeration_add(enumeration, members.items[i].name,
				object->type.is_signed ? (uint64_t)((int64_t)high >> unused_bits)
						       : high >> unused_bits);
	}
	enumeration_sort(enumeration);
	return enumeration;
}

// SPDX-License-Identifier: MIT
#include "types/object.h"

#include <inttypes.h>
#include <limits.h>

#include "base/mem.h"

#define POINTER_SIZE UINT64_C(8)
#define MEMBERS_NAMED 8

#define INTEGER(text, bytes, sign)                                                         \
	{                                                                                  \
		.kind = TYPE_INTEGER, .name = (text), .size = (bytes), .is_signed = (sign) \
	}
#define BOTH_SIGNS(text, bytes) INTEGER(text, bytes, true), INTEGER("unsigned " text, bytes, false)
#define EXACT(bits) \
	INTEGER("int" #bits "_t", (bits) / 8, true), INTEGER("uint" #bits "_t", (bits) / 8, false)

static const struct type builtin_types[] = {
	{ .kind = TYPE_VOID, .name = "void" },
	{ .kind = TYPE_FLOAT, .name = "float", .size = 4 },
	{ .kind = TYPE_FLOAT, .name = "double", .size = 8 },
	INTEGER("char", 1, CHAR_MIN < 0),
	INTEGER("signed char", 1, true),
	INTEGER("unsigned char", 1, false),
	INTEGER("unsigned", 4, false),
	BOTH_SIGNS("short", 2),
	BOTH_SIGNS("int", 4),
	BOTH_SIGNS("long", 8),
	BOTH_SIGNS("long long", 8),
	EXACT(8),
	EXACT(16),
	EXACT(32),
	EXACT(64),
};

static const struct type untyped_word = INTEGER("long", POINTER_SIZE, true);

static const struct type *builtin_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtin_types); i++)
		if (!strcmp(name, builtin_types[i].name))
			return &builtin_types[i];
	return NULL;
}

bool is_builtin_type(const char *name)
{
	return builtin_type(name);
}

static void set_type(struct object *object, struct type_id id)
{
	object->declared = id;
	object->type = type_resolve(object->types, id);
}

struct object object_of_variable(struct types *types, const struct variable *variable)
{
	struct object object = { .types = types, .location = variable->location };

	set_type(&object, variable->type);
	return object;
}

struct object object_of_operand(const struct operand *operand)
{
	struct object object = { .type = untyped_word, .is_untyped = true, .base_is_itself = true };

	if (operand->size <= POINTER_SIZE && !operand->is_float)
		object.base.start = *operand;
	return object;
}

bool object_is_pointer(const struct object *object)
{
	return object->nr_stars || object->type.kind == TYPE_POINTER ||
	       object->type.kind == TYPE_REFERENCE;
}

uint64_t object_size(const struct object *object)
{
	return object->nr_stars ? POINTER_SIZE : type_size(object->types, &object->type);
}

struct type object_element(const struct object *object)
{
	if (object->nr_stars)
		return object->nr_stars == 1 ? object->type : (struct type){ .kind = TYPE_POINTER };
	return type_resolve(object->types, object->type.target);
}

static struct fetch with_step(struct object *object, struct fetch fetch, uint64_t offset,
			      uint8_t size)
{
	/* An address loads nothing, so this step takes its place. */
	if (fetch.nr_steps && !fetch.size)
		offset += fetch.offsets[--fetch.nr_steps];
	object->is_too_deep |= fetch.nr_steps == MAX_STEPS;
	/* What is not a whole word is no pointer. */
	if (object->is_too_deep || fetch.shift || (fetch.bits && fetch.bits != 8 * POINTER_SIZE))
		return (struct fetch){ 0 };
	fetch.offsets[fetch.nr_steps++] = (int64_t)offset;
	fetch.size = size;
	fetch.bits = 0;
	return fetch;
}

/* Where so many of the object's bytes are: in what `base` gives, or from where it points. */
struct spot {
	struct fetch base;
	bool is_in_memory;
	uint64_t offset;
};

static struct spot find_spot(struct object *object, uint64_t size)
{
	const struct location *location = &object->location;

	for (const struct piece *piece = location->pieces;
	     piece < location->pieces + location->count; piece++) {
		struct spot spot = { { piece->start },
				     piece->nr_loads,
				     object->offset - piece->offset };

		if (object->offset < piece->offset || spot.offset > piece->size ||
		    size > piece->size - spot.offset)
			continue;
		if (piece->nr_loads == 2)
			spot.base = with_step(object, spot.base, 0, POINTER_SIZE);
		return spot;
	}
	return (struct spot){ object->base, !object->base_is_itself, object->offset };
}

struct fetch object_address(struct object *object)
{
	struct spot spot = find_spot(object, object_size(object));

	if (!spot.is_in_memory || object->bits)
		return (struct fetch){ 0 };
	return with_step(object, spot.base, spot.offset, 0);
}

struct fetch object_value(struct object *object, uint64_t bits)
{
	uint64_t size = howmany(object->first_bit + bits, 8);
	struct spot spot = find_spot(object, size);
	struct fetch fetch = spot.base;

	if (!bits || size > POINTER_SIZE ||
	    (!spot.is_in_memory && spot.offset > POINTER_SIZE - size))
		return (struct fetch){ 0 };
	if (spot.is_in_memory)
		fetch = with_step(object, fetch, spot.offset, size);
	else
		fetch.shift += 8 * spot.offset;
	fetch.shift += object->first_bit;
	fetch.bits = fetch.bits ? MIN(fetch.bits, bits) : bits;
	return fetch;
}

static struct fetch whole_value(struct object *object)
{
	return object_value(object, object->bits ?: 8 * object_size(object));
}

static void move_to(struct object *object, struct fetch base, bool is_itself, int64_t offset)
{
	object->location.count = object->first_bit = object->bits = 0;
	object->base = base;
	object->base_is_itself = is_itself;
	object->offset = offset;
}

void object_follow(struct object *object, int64_t offset)
{
	move_to(object, whole_value(object), false, offset);
	if (object->nr_stars)
		object->nr_stars--;
	else if (object_is_pointer(object))
		set_type(object, object->type.target);
}

static int fail_not_a(const struct object *object, const char *what, struct error *err)
{
	struct buf type AUTO(buf_free) = { 0 };

	if (object->is_untyped)
		return fail_usage(err,
				  "this has no type; cast it, as in ((struct T *)arg1)->member");
	if (object->declared.entry || object->declared.number)
		type_declare(object->types, object->declared, "", &type);
	else
		buf_str(&type, object->type.name ?: "void");
	buf_fill(&type, '*', object->nr_stars);
	return fail_usage(err, "the type %.200s %s; cast it, or use +OFFSET(...)",
			  buf_string(&type), what);
}

/* A file may know of a struct only that it exists. */
static int complete(struct object *object, struct error *err)
{
	const struct type *type = &object->type;

	if (object->nr_stars || !type->is_declaration || !type->name)
		return 0;
	return object->types->find(object->types, type->kind, type->name, &object->type, err);
}

static int fail_no_member(const struct object *object, const struct suggestions *near,
			  struct error *err)
{
	struct members members AUTO(members_free) = { 0 };
	struct buf text AUTO(buf_free) = { 0 };
	size_t count = 0;

	type_declare(object->types, object->type.name ? object->type.id : object->declared, "",
		     &text);
	error_set(err, STATUS_USAGE, 0, "%.200s has no member %.100s", buf_string(&text),
		  near->typed);
	object->types->list_members(object->types, &object->type, &members);
	text.len = 0;
	for (size_t i = 0; i < members.count && count <= MEMBERS_NAMED; i++)
		if (members.items[i].name)
			buf_printf(&text, "%s%.63s", text.len ? ", " : "it has ",
				   count++ < MEMBERS_NAMED ? members.items[i].name : "...");
	return suggest_append(near, count ? buf_string(&text) : "use +OFFSET(...)", err);
}

/* As in a debugger, . and -> are the same. */
static int take_member(struct object *object, const char *name, struct error *err)
{
	struct suggestions near = { .typed = name };
	struct object outer = *object;
	struct member member;

	if (object->type.kind == TYPE_REFERENCE && !object->nr_stars)
		object_follow(object, 0);
	if (object_is_pointer(object))
		object_follow(object, 0);
	else if (object->type.kind == TYPE_ARRAY)
		set_type(object, object->type.target);
	if (object->nr_stars || !type_has_members(&object->type))
		return fail_not_a(&outer, "has no members", err);
	if (complete(object, err))
		return -1;
	if (!type_find_member(object->types, &object->type, &near, &member))
		return fail_no_member(object, &near, err);
	object->offset += member.bit_offset / 8;
	object->first_bit = member.bit_offset % 8;
	object->bits = member.bits;
	set_type(object, member.type);
	return 0;
}

static int take_element(struct object *object, int64_t index, struct error *err)
{
	struct object outer = *object;
	uint64_t count = object->type.count;

	if (object_is_pointer(object)) {
		object_follow(object, 0);
	} else if (object->type.kind != TYPE_ARRAY) {
		return fail_not_a(object, "is no pointer or array", err);
	} else if (count > 1 && (uint64_t)index >= count) {
		/* An array of one is the old way to say that more follow. */
		return fail_usage(err, "the array has %" PRIu64 " elements; count them from 0",
				  count);
	} else {
		set_type(object, object->type.target);
	}
	if (complete(object, err))
		return -1;
	if (!object_size(object) && (index || object->type.kind == TYPE_VOID))
		return fail_not_a(&outer, "has elements of unknown size", err);
	object->offset += index * object_size(object);
	return 0;
}

/* An array stands for its address, as in C; and so does a struct, as in perf probe. */
static struct fetch as_scalar(struct object *object)
{
	bool is_aggregate = type_has_members(&object->type) || object->type.kind == TYPE_ARRAY;

	return is_aggregate && !object->nr_stars ? object_address(object) : whole_value(object);
}

static int find_type(struct object *object, const char *name, struct error *err)
{
	static const enum type_kind kinds[] = { TYPE_STRUCT, TYPE_UNION, TYPE_ENUM, TYPE_TYPEDEF };
	const enum type_kind *kind = kinds;
	struct type type;

	while (strncmp(name, type_keyword(*kind), strlen(type_keyword(*kind))) != 0)
		kind++;
	name += strlen(type_keyword(*kind));
	/* In C++ a struct needs no keyword. */
	if (object->types->find(object->types, *kind, name, &type, err) &&
	    (*kind != TYPE_TYPEDEF ||
	     object->types->find(object->types, TYPE_STRUCT, name, &type, &(struct error){ 0 })))
		return -1;
	set_type(object, type.id);
	return 0;
}

static int cast(struct object *object, const char *name, unsigned int nr_stars, struct error *err)
{
	const struct type *builtin = builtin_type(name);

	move_to(object, as_scalar(object), true, 0);
	object->is_untyped = false;
	object->nr_stars = nr_stars;
	object->declared = (struct type_id){ 0 };
	if (builtin)
		object->type = *builtin;
	else if (find_type(object, name, err))
		return -1;
	if (!object_is_pointer(object) && object->type.kind != TYPE_ENUM)
		return fail_usage(
			err, "a cast is to a pointer or an enum; give others as NAME=EXPR:TYPE");
	return 0;
}

static void take_offset(struct object *object, int64_t offset)
{
	move_to(object, as_scalar(object), false, offset);
	object->type = untyped_word;
	object->declared = (struct type_id){ 0 };
	object->nr_stars = 0;
	object->is_untyped = true;
}

int object_apply(struct object *object, const struct operation *operation, struct error *err)
{
	switch (operation->kind) {
	case OPERATION_MEMBER:
		return take_member(object, operation->name, err);
	case OPERATION_INDEX:
		return take_element(object, operation->number, err);
	case OPERATION_CAST:
		return cast(object, operation->name, operation->number, err);
	default:
		take_offset(object, operation->number);
		return 0;
	}
}

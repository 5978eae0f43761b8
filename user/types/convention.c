// SPDX-License-Identifier: MIT
#include "types/convention.h"

#include "base/macros.h"
#include "model/registers.h"

#define WORD UINT64_C(8)
#define NR_VECTOR_REGISTERS 8
#define MAX_FLOATS 4	    /* in a struct that arm64 passes in vector registers */
#define MAX_PARTS_SEEN 4096 /* of one type */

#if defined(__x86_64__)
#define IS_X86 true
const struct convention convention = {
	{ PT_X86_DI, PT_X86_SI, PT_X86_DX, PT_X86_CX, PT_X86_R8, PT_X86_R9 },
	6,
	PT_X86_AX,
	PT_X86_SP,
	PT_X86_IP,
	WORD,
};
#else
#define IS_X86 false
const struct convention convention = {
	{ 0, 1, 2, 3, 4, 5, 6, 7 }, 8, PT_ARM64_X0, PT_ARM64_SP, PT_ARM64_PC, 0,
};
#endif

/* All that the rules ask about a type. */
struct shape {
	struct types *types;
	struct type type;
	unsigned int nr_parts_seen;
	bool is_unsure;
	bool is_packed;
	bool has_wide_part; /* which wants 16 bytes' alignment */
	bool has_integers;
	uint64_t float_size; /* of each of its floats; 1 if they differ */
	/* Of its first two words: */
	bool word_has_integer[2];
	bool word_has_float[2];
};

/* How much the arguments so far have taken. */
struct call {
	unsigned int nr_integers;
	unsigned int nr_vectors;
	uint64_t stack;
	bool is_stack_unsure;
};

unsigned int convention_number_of(int reg)
{
	for (unsigned int i = 0; i < convention.nr_arguments; i++)
		if (convention.arguments[i] == reg)
			return i + 1;
	return 0;
}

static void add_scalar(struct shape *shape, uint64_t offset, uint64_t size, bool is_float)
{
	bool *words = is_float ? shape->word_has_float : shape->word_has_integer;

	for (uint64_t i = 0; i < 2; i++)
		words[i] |= offset < (i + 1) * WORD && offset + size > i * WORD;
	shape->has_integers |= !is_float;
	if (is_float)
		shape->float_size = !shape->float_size || shape->float_size == size ? size : 1;
}

static void add_part(struct shape *shape, const struct type *type, uint64_t offset, int depth);

static void add_members(struct shape *shape, const struct type *type, uint64_t offset, int depth)
{
	struct members members AUTO(members_free) = { 0 };

	shape->types->list_members(shape->types, type, &members);
	for (size_t i = 0; i < members.count && !shape->is_unsure; i++) {
		const struct member *member = &members.items[i];
		struct type part = type_resolve(shape->types, member->type);
		uint64_t at = offset + member->bit_offset / 8;

		if (member->bits)
			add_scalar(shape, at, howmany(member->bit_offset % 8 + member->bits, 8),
				   false);
		else
			add_part(shape, &part, at, depth + 1);
	}
	shape->is_unsure |= !members.count;
}

static void add_elements(struct shape *shape, const struct type *type, uint64_t offset, int depth)
{
	struct type element = type_resolve(shape->types, type->target);
	uint64_t size = type_size(shape->types, &element);

	for (uint64_t i = 0; i < type->count && (!i || i * size < 2 * WORD) && !shape->is_unsure;
	     i++)
		add_part(shape, &element, offset + i * size, depth + 1);
	shape->is_unsure |= !type->count;
}

static void add_part(struct shape *shape, const struct type *type, uint64_t offset, int depth)
{
	shape->is_unsure |= depth == MAX_TYPE_DEPTH || ++shape->nr_parts_seen > MAX_PARTS_SEEN ||
			    type->is_declaration || type->is_overaligned || type->may_copy_itself;
	if (shape->is_unsure)
		return;
	if (type_has_members(type)) {
		add_members(shape, type, offset, depth);
	} else if (type->kind == TYPE_ARRAY) {
		add_elements(shape, type, offset, depth);
	} else if (type->kind == TYPE_OTHER || !type->size || type->size > 2 * WORD) {
		shape->is_unsure = true;
	} else {
		shape->is_packed |= offset % type->size;
		shape->has_wide_part |= type->size > WORD;
		add_scalar(shape, offset, type->size, type->kind == TYPE_FLOAT);
	}
}

static struct shape shape_of(struct types *types, struct type_id id)
{
	struct shape shape = { .types = types, .type = type_resolve(types, id) };

	add_part(&shape, &shape.type, 0, 0);
	/* Compilers have disagreed about these, within a small struct. */
	shape.is_unsure |=
		shape.has_wide_part && type_has_members(&shape.type) && shape.type.size <= 2 * WORD;
	return shape;
}

static struct location on_stack(struct call *call, uint64_t size, bool is_wide, uint8_t nr_loads)
{
	uint64_t offset = is_wide ? roundup(call->stack, 2 * WORD) : call->stack;

	call->stack = offset + roundup(size, WORD);
	if (call->is_stack_unsure)
		return (struct location){ 0 };
	offset += convention.return_address_size;
	return location_of(operand_at(convention.stack_pointer, offset), nr_loads);
}

static void add_register(struct call *call, uint64_t word, uint8_t nr_loads,
			 struct location *location)
{
	location->pieces[location->count++] =
		(struct piece){ word * WORD, nr_loads ? WHOLE_OBJECT : WORD,
				operand_at(convention.arguments[call->nr_integers++], 0),
				nr_loads };
}

static bool is_long_double(const struct type *type)
{
	return type->kind == TYPE_FLOAT && type->name && !strcmp(type->name, "long double");
}

/* These two return false if the rule is unsure. */
static bool pass_on_x86(struct call *call, const struct shape *shape, struct location *location)
{
	uint64_t size = shape->type.size, nr_words = howmany(size, WORD), nr_integers = 0;

	if (shape->is_unsure)
		return false;
	if (size > 2 * WORD || shape->is_packed || is_long_double(&shape->type)) {
		/* Nothing says whether a struct is packed, and so how it is aligned. */
		call->is_stack_unsure |= shape->has_wide_part && type_has_members(&shape->type);
		*location = on_stack(call, size, shape->has_wide_part, 1);
		return true;
	}
	for (uint64_t i = 0; i < nr_words; i++) {
		if (!shape->word_has_integer[i] &&
		    (!shape->word_has_float[i] || shape->has_wide_part))
			return false;
		nr_integers += shape->word_has_integer[i];
	}
	if (call->nr_integers + nr_integers > convention.nr_arguments ||
	    call->nr_vectors + nr_words - nr_integers > NR_VECTOR_REGISTERS) {
		/* Before version 18, clang splits an __int128 between a register and the stack. */
		if (shape->has_wide_part)
			return false;
		*location = on_stack(call, size, false, 1);
		return true;
	}
	call->nr_vectors += nr_words - nr_integers;
	for (uint64_t i = 0; i < nr_words; i++)
		if (shape->word_has_integer[i])
			add_register(call, i, 0, location);
	return true;
}

static bool pass_on_arm64(struct call *call, const struct shape *shape, struct location *location)
{
	uint64_t size = shape->type.size, nr_words = howmany(size, WORD);
	bool is_large = size > 2 * WORD;

	if (shape->is_unsure && !(type_has_members(&shape->type) && size > MAX_FLOATS * 2 * WORD))
		return false;
	if (!shape->has_integers && shape->float_size > 1 &&
	    size <= MAX_FLOATS * shape->float_size) {
		call->nr_vectors += size / shape->float_size;
		if (call->nr_vectors > NR_VECTOR_REGISTERS)
			*location = on_stack(call, size, shape->has_wide_part, 1);
		return true;
	}
	if (is_large) {
		if (call->nr_integers < convention.nr_arguments)
			add_register(call, 0, 1, location);
		else
			*location = on_stack(call, WORD, false, 2);
		return true;
	}
	call->nr_integers += shape->has_wide_part && call->nr_integers % 2;
	if (call->nr_integers + nr_words > convention.nr_arguments) {
		call->nr_integers = convention.nr_arguments;
		*location = on_stack(call, size, shape->has_wide_part, 1);
		return true;
	}
	for (uint64_t i = 0; i < nr_words; i++)
		add_register(call, i, 0, location);
	return true;
}

/* On x86-64 the address for a large result comes first. Returns false if that is unsure. */
static bool pass_result(struct call *call, struct scope *scope)
{
	struct shape shape = shape_of(scope->types, scope->result.type);
	const struct type *type = &shape.type;

	if (type->kind >= TYPE_INTEGER && type->kind <= TYPE_REFERENCE && type->kind != TYPE_FLOAT)
		scope->result.location = location_of(operand_at(convention.result, 0), 0);
	if (!IS_X86 || (!type_has_members(type) && type->kind != TYPE_OTHER))
		return true;
	call->nr_integers = type->size > 2 * WORD || shape.is_packed;
	return !shape.is_unsure || (type->may_copy_itself && type->size > 2 * WORD);
}

void convention_place(struct scope *scope)
{
	struct call call = { 0 };

	if (!pass_result(&call, scope))
		return;
	for (size_t i = 0; i < scope->parameters.count; i++) {
		struct variable *parameter = &scope->parameters.items[i];
		struct shape shape = shape_of(scope->types, parameter->type);
		struct location *location = &parameter->location;

		if (!(IS_X86 ? pass_on_x86 : pass_on_arm64)(&call, &shape, location))
			return;
		if (location->count)
			parameter->number = convention_number_of(location->pieces[0].start.base);
	}
}

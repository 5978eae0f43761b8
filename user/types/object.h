/* SPDX-License-Identifier: MIT */
/* What an expression has come to so far: something with a type, in a place. */
#pragma once

#include "model/expression.h"
#include "model/fetch.h"
#include "types/scope.h"

struct object {
	struct types *types; /* NULL if no debug information has been needed */
	struct type type;    /* resolved */
	struct type_id declared;
	unsigned int nr_stars; /* a cast has made it a pointer to `type`, so many times over */
	bool is_untyped;       /* an operand of the probe, or memory at an offset */

	/* It is `offset` bytes into a variable; or, with no pieces, from where `base` leads. */
	struct location location;
	struct fetch base;
	bool base_is_itself; /* `base` gives the value, and not its address */
	uint64_t offset;
	uint8_t first_bit;
	uint32_t bits; /* of a bit field; else 0 */
	bool is_too_deep;
};

struct object object_of_variable(struct types *types, const struct variable *variable);
struct object object_of_operand(const struct operand *operand);

/* Whether a cast to this name can do without debug information. */
bool is_builtin_type(const char *name);

/* Sets object->types first, for a cast to any other name. */
int object_apply(struct object *object, const struct operation *operation, struct error *err);

bool object_is_pointer(const struct object *object);
/* In bytes; 0 if it is not known. */
uint64_t object_size(const struct object *object);
/* What a pointer points to, or an array starts with. */
struct type object_element(const struct object *object);
/* Moves from a pointer to the memory `offset` bytes from where it points. */
void object_follow(struct object *object, int64_t offset);

/* These start from an OPERAND_UNAVAILABLE if there is no way to it. */
struct fetch object_address(struct object *object);
struct fetch object_value(struct object *object, uint64_t bits);

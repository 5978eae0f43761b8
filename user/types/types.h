/* SPDX-License-Identifier: MIT */
/* The types of a program, whether DWARF or BTF describes them. Neither is trusted. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/suggest.h"

/* Of typedefs, declarators or unnamed members within each other. */
#define MAX_TYPE_DEPTH 64

/* Only its source knows what it means. A zeroed one is void. */
struct type_id {
	void *entry;
	void *unit;
	uint32_t number;
};

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_TYPEDEF,
	TYPE_QUALIFIER, /* its name is "const" or the like, or NULL */
	TYPE_OTHER,	/* a vector, a complex number, or damage */
};

/* Names last as long as the source, and may be NULL. */
struct type {
	struct type_id id;
	const char *name;
	struct type_id target; /* what it points to, holds, returns or stands for */
	uint64_t size;	       /* in bytes; of an array, see type_size() */
	uint64_t count;	       /* of an array's elements; 0 if that is not known */
	enum type_kind kind;
	bool is_signed;
	bool is_declaration;
	bool is_overaligned;  /* to more than 8 bytes, by request */
	bool may_copy_itself; /* as a C++ class may, which changes how it is passed */
};

/* Of a struct or union, where a base class is one without a name; or a constant of an enum. */
struct member {
	const char *name;
	struct type_id type;
	uint64_t bit_offset;
	uint32_t bits; /* of a bit field; else 0 */
	int64_t value;
};

struct members {
	struct member *items;
	size_t count;
};

struct types {
	struct type (*describe)(struct types *types, struct type_id id);
	void (*list_members)(struct types *types, const struct type *type, struct members *members);
	/* The definition of a struct, union, enum or typedef. */
	int (*find)(struct types *types, enum type_kind kind, const char *name, struct type *type,
		    struct error *err);
	bool is_go;
};

void members_free(struct members *members);

static inline bool type_has_members(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* "struct ", "union ", "enum " or "". */
const char *type_keyword(enum type_kind kind);

/* What is behind any typedefs and qualifiers. */
struct type type_resolve(struct types *types, struct type_id id);

/* Of a resolved type; 0 if it is not known. */
uint64_t type_size(struct types *types, const struct type *type);

/* Also looks in members that have no name. Offers `near` each name that it passes. */
bool type_find_member(struct types *types, const struct type *type, struct suggestions *near,
		      struct member *found);

/* Appends a declaration as in C, such as "const char *argv[2]". `name` may be "". */
void type_declare(struct types *types, struct type_id id, const char *name, struct buf *out);

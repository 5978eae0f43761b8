/* SPDX-License-Identifier: MIT */
/* What names mean at one site of a probe: their types, and where their values are. */
#pragma once

#include "model/operand.h"
#include "types/types.h"

#define MAX_PIECES 4
#define WHOLE_OBJECT UINT64_MAX

/* Some bytes of a variable. */
struct piece {
	uint64_t offset;
	uint64_t size;	      /* or WHOLE_OBJECT */
	struct operand start; /* a constant, or a register and an offset */
	uint8_t nr_loads; /* 0 if that is the bytes, 1 if their address, 2 if that one's address */
};

/* Bytes that are in no piece cannot be read. */
struct location {
	struct piece pieces[MAX_PIECES];
	size_t count;
};

struct variable {
	const char *name; /* NULL for a parameter without one */
	struct type_id type;
	struct location location;
	/* Of a parameter: N if the calling convention makes it the probe's argN; else 0. */
	unsigned int number;
};

struct variables {
	struct variable *items;
	size_t count;
};

struct scope {
	struct types *types;
	const char *function; /* NULL if nothing describes it */
	struct variable result;
	struct variables parameters;
	bool is_variadic;
	struct variables locals; /* those of inner blocks last */
	/* Or NULL. Returns 1 if near->typed is a global; else 0, with the near names; or -1. */
	int (*find_global)(struct scope *scope, struct suggestions *near, struct variable *global,
			   struct error *err);
	void *source; /* is freed with the scope */
};

void scope_free(struct scope *scope); /* accepts a zeroed one */

/* Appends the function's declaration. */
void scope_declare(const struct scope *scope, struct buf *out);

static inline struct operand operand_at(int base, int64_t offset)
{
	return (struct operand){ .kind = OPERAND_VALUE,
				 .size = 8,
				 .base = (int8_t)base,
				 .index = REGISTER_NONE,
				 .offset = offset };
}

static inline struct location location_of(struct operand start, uint8_t nr_loads)
{
	return (struct location){ { { 0, WHOLE_OBJECT, start, nr_loads } }, 1 };
}

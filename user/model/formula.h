/* SPDX-License-Identifier: MIT */
/* The arithmetic of one --metric. */
#pragma once

#include <stddef.h>

#define MAX_FORMULAS 64
#define MAX_FORMULA_NAME 64
#define MAX_FORMULA_LENGTH 4096
#define MAX_FORMULA_DEPTH 32

enum formula_op {
	FORMULA_NUMBER,
	FORMULA_TERM,
	FORMULA_SECONDS,
	FORMULA_NEGATE,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
};

struct formula_step {
	enum formula_op op;
	union {
		double number;
		size_t term;
	};
};

/* An {EVENT}. */
struct formula_term {
	char *event;
	size_t offset; /* of that in the formula's text */
};

struct formula {
	const char *text; /* NAME=EXPR; borrowed */
	char *name;
	struct formula_step *steps; /* in postfix order */
	size_t nr_steps;
	struct formula_term *terms; /* each once */
	size_t nr_terms;
};

struct formulas {
	struct formula *items;
	size_t count;
};

/* NaN stands for no value: that of a term, of a division by zero, and of all that uses these. */
double formula_value(const struct formula *formula, const double *terms, double seconds);

void formulas_free(struct formulas *formulas);

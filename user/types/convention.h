/* SPDX-License-Identifier: MIT */
/*
 * The C calling conventions of x86-64 and arm64: where a call leaves its arguments and its
 * result.
 */
#pragma once

#include "types/scope.h"

struct convention {
	int8_t arguments[8]; /* the integer registers, as operands number them */
	unsigned int nr_arguments;
	int8_t result;
	int8_t stack_pointer;
	int8_t instruction_pointer;
	unsigned int return_address_size; /* on the stack */
};

/* Of the machine that we run on. */
extern const struct convention convention;

/* N if the register is argN; else 0. */
unsigned int convention_number_of(int reg);

/*
 * Sets each parameter's location at the function's first instruction, and the result's at its
 * return. What is in a vector register gets none; nor does what follows a type whose rule is
 * unsure.
 */
void convention_place(struct scope *scope);

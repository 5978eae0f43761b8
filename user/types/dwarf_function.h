/* SPDX-License-Identifier: MIT */
/*
 * What must be known of a compiled function to tell which of its DWARF is true at an
 * instruction.
 */
#pragma once

#include "types/dwarf_location.h"

struct dwarf_function {
	Dwarf_Die die;
	Dwarf_Die *unit;
	Dwarf_CFI *frames[2]; /* .eh_frame and .debug_frame, or NULL */
	uint64_t start;
	bool is_by_gcc;
	unsigned int clang_version; /* or 0 */
	bool is_c;		    /* or C++, and with the usual calling convention */
	bool is_unoptimised;
	bool tells_first_values; /* even of parameters that it changes before any instruction */
	bool is_exported;	 /* asked only of clang's, and not by dwarf_function_study() */
};

/* Fills in the rest, from the first three members. */
void dwarf_function_study(struct dwarf_function *function);

/* The first instruction past the prologue; or 0. */
uint64_t dwarf_function_body(struct dwarf_function *function);

/* Sets the view's `frame` and `base`, for its address. */
void dwarf_function_view(struct dwarf_function *function, struct frame_view *view);

/* Whether the variables that have one place in the frame for good are in it at this address. */
bool dwarf_function_has_frame(struct dwarf_function *function, uint64_t address);

/* SPDX-License-Identifier: MIT */
/* What DWARF says of where a variable is, as far as a probe can follow it. */
#pragma once

#include "parse/elf/elf_file.h"
#include "symbols/libdw.h"
#include "types/scope.h"

/* What expressions are relative to. An operand that is not known is OPERAND_UNAVAILABLE. */
struct frame_view {
	const struct elf_file *elf;
	uint64_t address;     /* of the instruction, as linked */
	bool is_entry;	      /* take the first of the places that a variable has at it */
	struct operand frame; /* DWARF's canonical frame address */
	struct operand base;  /* DW_AT_frame_base */
	bool has_instruction; /* the instruction pointer holds `address` */
};

struct noted_location {
	struct location location;
	struct operand source; /* what it starts from, even if a probe cannot follow the rest */
	bool is_for_all;       /* one expression stands for the whole function */
	bool is_in_frame;      /* in memory, at an offset from one of the function's registers */
	bool is_static;
};

struct noted_location location_noted(const struct frame_view *view, Dwarf_Die *variable);

/* The register that DWARF gives this number, or OPERAND_UNAVAILABLE. */
struct operand operand_of_dwarf_register(uint64_t number, int64_t offset);

/* A function's DW_AT_frame_base, if the view's `frame` is set. */
struct operand frame_base_of(const struct frame_view *view, Dwarf_Die *function);

/* SPDX-License-Identifier: MIT */
/*
 * The pclntab, in which a Go program describes its functions to its own runtime, and which strip
 * therefore leaves. Addresses are as linked. Strings last as long as the file.
 */
#pragma once

#include "parse/elf/elf_file.h"

#define OLDEST_GO "1.18"

struct go_table;

bool is_go(const struct elf_file *file);

/* NULL if the file has none, a damaged one, or one from before OLDEST_GO. */
struct go_table *go_table_open(const struct elf_file *file);
void go_table_close(struct go_table *table); /* accepts NULL */

/* What the table says of each instruction. */
enum go_column {
	GO_FRAME_SIZE, /* how far the stack pointer is below where it was at the function's start */
	GO_FILE,
	GO_LINE,
	GO_INLINED_CALL, /* the innermost, for go_inlined_call(); -1 in the function's own code */
	GO_PREEMPTION,	 /* what a signal that preempts the goroutine there does */
	NR_GO_COLUMNS,
};

/* Values of GO_PREEMPTION: it goes on from the start of the run. Neighbouring runs take turns. */
#define GO_RESTARTS (-3)
#define GO_RESTARTS_TOO (-4)

struct go_function {
	const char *name;
	uint64_t start;
	uint64_t end; /* with its padding */
	bool is_assembly;
	bool is_wrapper; /* made by the compiler, to lead to another function */

	/* Where the rest is in the table. */
	uint32_t columns[NR_GO_COLUMNS];
	uint32_t first_file;
	uint32_t inlined_calls;
};

/* Iterates by address, from *position = 0 until false. */
bool go_table_next(const struct go_table *table, size_t *position, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* Instructions that have one value in a column. */
struct go_run {
	uint64_t start;
	uint64_t end;
	int32_t value;

	struct cursor rest;
	uint64_t limit;
	uint8_t quantum;
};

/* To be handed to go_run_next(), which moves to the first run and then on, until false. */
struct go_run go_runs(const struct go_table *table, const struct go_function *function,
		      enum go_column column);
bool go_run_next(struct go_run *run);

/* -1 if the column has no value there. */
int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    enum go_column column, uint64_t address);

/* For a value of GO_FILE; NULL if there is no such file. */
const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t file);

struct go_call {
	const char *callee;
	bool is_wrapper;
	uint64_t site; /* an instruction that has the caller's values in each column */
};

bool go_inlined_call(const struct go_table *table, const struct go_function *function,
		     int32_t index, struct go_call *call);

struct go_place {
	const char *function;
	const char *file; /* or NULL */
	unsigned int line;
};

/* Fills in the inlined calls at an address, innermost first, and then its function. */
size_t go_table_places(const struct go_table *table, uint64_t address, struct go_place *places,
		       size_t max);

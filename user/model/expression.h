/* SPDX-License-Identifier: MIT */
/* An argument that is written as in C, taken apart: a name, and what is done to it in turn. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_OPERATIONS 32

enum operation_kind {
	OPERATION_MEMBER, /* .name or ->name */
	OPERATION_INDEX,  /* [number], and * as [0] */
	OPERATION_CAST,	  /* to `name`, such as "struct request", with `number` stars */
	OPERATION_OFFSET, /* +number(...) */
};

/* Each `place` is an offset in the text of the -e. */
struct operation {
	enum operation_kind kind;
	size_t place;
	char *name;
	int64_t number;
};

struct expression {
	char *root;
	size_t place;
	struct operation operations[MAX_OPERATIONS];
	size_t count;
};

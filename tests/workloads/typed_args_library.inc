// SPDX-License-Identifier: MIT
/* Built both as a library and as a second source file of typed_args. */
#include "typed_args.h"

struct session {
	long padding;
	int id;
};

int library_level = 1;
static int hidden = 22;

struct session *session_open(int id)
{
	static struct session only;

	only.id = id;
	__asm__ volatile("" : : "r"(library_level), "r"(hidden++));
	return &only;
}

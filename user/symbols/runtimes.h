/* SPDX-License-Identifier: MIT */
/* The runtimes that generate code, and how each is made to name it. */
#pragma once

#include <stddef.h>

#define NR_RUNTIMES 11

struct runtime {
	const char *name;
	const char *remedy;
	const char *files[2]; /* patterns for the name of a file that it maps */
};

/* The first stands for any that is not known. */
extern const struct runtime runtimes[NR_RUNTIMES];

/* An index into `runtimes`. */
size_t runtime_of_file(const char *path);

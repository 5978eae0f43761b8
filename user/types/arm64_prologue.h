/* SPDX-License-Identifier: MIT */
/* Which argument registers the prologue of an unoptimised arm64 function saves. */
#pragma once

#include "parse/elf/elf_file.h"

/*
 * How many of x0 to x7, from the first on, are stored or copied before `body`. Both are as
 * linked.
 */
unsigned int arm64_saved_arguments(const struct elf_file *file, uint64_t start, uint64_t body);

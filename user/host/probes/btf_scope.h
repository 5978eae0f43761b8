/* SPDX-License-Identifier: MIT */
/* The kernel's functions and types, from BTF. */
#pragma once

#include "types/scope.h"

struct btf;
struct btf_type;

/*
 * As at the first instruction or the return of a function that keeps to the calling convention. The
 * scope has only types if `function` is NULL. `btf` must outlast it.
 */
void btf_scope(const struct btf *btf, const struct btf_type *function, struct scope *scope);

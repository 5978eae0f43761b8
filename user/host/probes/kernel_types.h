/* SPDX-License-Identifier: MIT */
/* The BTF of the running kernel and its modules, each read when it is first needed. */
#pragma once

#include "base/hashmap.h"
#include "types/scope.h"

/* A zeroed one has read nothing yet. */
struct kernel_types {
	struct strmap files; /* by module, and "" for the kernel itself */
};

void kernel_types_free(struct kernel_types *types);

/* `module` and `function` may be NULL. Returns false if there is no BTF for that module. */
bool kernel_types_scope(struct kernel_types *types, const char *module, const char *function,
			struct scope *scope);

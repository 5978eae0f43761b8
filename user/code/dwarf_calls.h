/* SPDX-License-Identifier: MIT */
/* What DWARF adds to the symbols of a function. */
#pragma once

#include "code/code_scopes.h"
#include "code/function.h"

/*
 * Adds a passage for each inlined call, and corrects the `kind` of the functions whose parameters
 * were changed under their own names. Returns false if the DWARF is malformed.
 */
bool dwarf_find_calls(struct debug_info *info, const struct name_pattern *pattern,
		      struct functions *functions, struct passages *calls);

/* SPDX-License-Identifier: MIT */
/* One symbol of a function may lead to another, and the two then make one call. */
#pragma once

#include "code/code_map.h"
#include "code/function.h"
#include "symbols/debug_info.h"

/* Whether a variant of a constructor or destructor calls another among `all`. */
bool forwards_to_variant(const struct elf_file *file, const struct function *function,
			 const struct functions *all);

/*
 * Adds a site for each call of a .part that comes from neither a symbol among `all` nor code that
 * `info` describes, which may be NULL. A head must have been inlined there. Returns how many there
 * are, whether or not they can be probed.
 */
size_t find_hidden_heads(struct code_map *map, struct debug_info *info, const struct function *part,
			 const struct functions *all, struct site_list *sites);

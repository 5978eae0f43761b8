/* SPDX-License-Identifier: MIT */
/*
 * Where a return probe goes: on the function's exits if they can all be found, and otherwise to the
 * kernel, which replaces the return address and so can harm the program.
 */
#pragma once

#include "code/exits.h"
#include "code/function.h"
#include "host/probes/target_files.h"

#define KERNEL_RETURNS_FLAG "--kernel-returns"

/* For the functions of one file. Start with its first two members. */
struct return_placer {
	struct target_files *files;
	struct binary *binary;
	bool has_sought_harm;
	char *harm; /* or NULL: why the kernel's return probes are not safe in this file */
};

void return_placer_free(struct return_placer *placer);

/*
 * Needs binary_load_code(). Returns NULL, with `sites` as exits_find() gives them; or, for the
 * caller to free, why there can be no probe, as words that follow the function's name.
 */
char *place_return_probe(struct return_placer *placer, const struct function *function,
			 struct site_list *sites);

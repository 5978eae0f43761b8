/* SPDX-License-Identifier: MIT */
/* A function's first instruction may head a loop, whose further rounds are no calls. */
#pragma once

#include "model/probe.h"
#include "parse/elf/elf_file.h"

/* Quick, and without the decoder; so it may be true of a function that has no such loop. */
bool may_loop_to_start(const struct elf_file *file, const struct elf_symbol *symbol);

/*
 * `sites` has the function's entry. Adds sites on the jumps that lead back to `head`, by which that
 * one knows a round from a call.
 */
void skip_rounds(const struct elf_file *file, const struct elf_symbol *symbol, uint64_t head,
		 struct site_list *sites);

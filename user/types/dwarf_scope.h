/* SPDX-License-Identifier: MIT */
/* The scope of a site in a file, from the file's DWARF. */
#pragma once

#include "model/probe.h"
#include "symbols/debug_info.h"
#include "types/scope.h"

/* What the scopes of one file share. It borrows its arguments, and must outlast the scopes. */
struct dwarf_scopes;

struct dwarf_scopes *dwarf_scopes_new(const struct elf_file *elf, struct debug_info *info);
void dwarf_scopes_free(struct dwarf_scopes *scopes); /* accepts NULL */

void dwarf_scope(struct dwarf_scopes *scopes, enum probe_kind kind, const struct probe_site *site,
		 struct scope *scope);

/* SPDX-License-Identifier: MIT */
/* What has to be known of the machine code under a uprobe. Offsets are in the file. */
#pragma once

#include "parse/elf/elf_file.h"

bool is_nop(const struct elf_file *file, uint64_t offset);

/* False for what compilers emit and a kernel refuses or, worse, runs wrongly under a uprobe. */
bool can_be_probed(const struct elf_file *file, uint64_t offset);
/* The same, for an instruction that may be in the middle of an atomic sequence. */
bool can_be_probed_within(const struct elf_file *file, uint64_t offset);

/* SPDX-License-Identifier: MIT */
/* Signs that a file's code unwinds or switches stacks, which the kernel's return probes break. */
#pragma once

#include "parse/elf/elf_file.h"

#define CAN_LOAD "can load a library that unwinds or switches stacks"

/* Words that follow the file's name, such as "uses exceptions"; or NULL. Needs its symbols. */
const char *unwinding_sign(const struct elf_file *file);

/* The same, for a file that can bring in code which nobody has seen yet. */
const char *later_code_sign(const struct elf_file *file, bool counts_programs);

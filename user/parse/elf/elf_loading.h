/* SPDX-License-Identifier: MIT */
/* What an ELF file says of how it is loaded and started. */
#pragma once

#include "parse/elf/elf_file.h"

/* As opposed to a shared library, even one that can be run. */
bool elf_file_is_program(const struct elf_file *file);

/* Turns an offset among a program's own thread-locals into one from the thread pointer. */
bool elf_file_thread_offset(const struct elf_file *file, uint64_t *offset);

/* The first of the file's code to run once it is loaded, as linked; 0 if that is not known. */
uint64_t elf_file_startup(const struct elf_file *file);

/* The RELRO segment, if something will make it read-only while the file is loaded; else NULL. */
const Elf64_Phdr *elf_file_protected_segment(const struct elf_file *file);

/* What the dynamic loader is told. A string that the file lacks is NULL. */
struct elf_linkage {
	const char *interpreter;
	const char *soname;
	const char *rpath;
	const char *runpath;
	const char **needed; /* the caller frees the array, even after a failure */
	size_t nr_needed;
};

int elf_file_linkage(const struct elf_file *file, struct elf_linkage *linkage, struct error *err);

/* SPDX-License-Identifier: MIT */
/* Finds the files that hold what was stripped from a binary. None is fetched from a network. */
#pragma once

#include "parse/elf/elf_file.h"
#include "symbols/opener.h"

/* An ELF file with its descriptor. A zeroed one is no file. */
struct held_elf {
	struct elf_file *file;
	int fd;
};

/* Takes over `fd`, which may be -1. The result is no file unless it is a sound ELF file. */
struct held_elf held_elf_adopt(int fd);
void held_elf_close(struct held_elf *held);

bool elf_has_build_id(const struct elf_file *file, struct cursor build_id);

/* Where to look: under `symfs` unless it is NULL, then in the process's root, then in ours. */
struct debug_search {
	struct file_opener *opener;
	const char *symfs;
	uint32_t pid;
	const char *path; /* of the binary */
};

/* By build id, by .gnu_debuglink and by the binary's own path. Only a match is taken. */
struct held_elf debug_file_find(const struct debug_search *search, const struct elf_file *binary);

/* The file into which dwz moved what several debug files share; a descriptor, or -1. */
int debug_file_open_shared(const struct debug_search *search, const char *path,
			   struct cursor build_id);

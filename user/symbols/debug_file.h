/* SPDX-License-Identifier: MIT */
/* Finds the files that hold what was stripped from a binary. None is fetched from a network. */
#pragma once

#include "base/buf.h"
#include "parse/elf/elf_file.h"
#include "symbols/opener.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* An ELF file with its descriptor. A zeroed one is no file. */
struct held_elf {
	struct elf_file *file;
	int fd;
	char *path; /* at which a search has found it; else NULL */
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
	/* Or NULL. While empty, it takes the reason why some debug information cannot be used. */
	struct buf *problem;
};

void debug_search_complain(const struct debug_search *search, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Tells the file that is wanted from others at the same path. */
struct file_test {
	bool (*accepts)(const struct elf_file *file, void *context);
	void *context;
};

/* These two leave *found alone if it is a file already, so that places can be tried in a row. */
void debug_search_path(const struct debug_search *search, const struct file_test *test,
		       struct held_elf *found, const char *path_format, ...) PRINTF_LIKE(4, 5);
void debug_search_build_id(const struct debug_search *search, const struct file_test *test,
			   struct held_elf *found, struct cursor build_id);

/* The length of the directory in a path, without its last slash. */
static inline int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) : 0;
}

/*
 * The binary's separate debug file, if one passes the test: by build id, by .gnu_debuglink and by
 * the binary's own path. Only a match is taken.
 */
struct held_elf debug_file_find(const struct debug_search *search, const struct elf_file *binary,
				const struct file_test *test);

/* A file with the .symtab that was stripped: a debug file, or else that of .gnu_debugdata. */
struct held_elf debug_symbols_find(const struct debug_search *search,
				   const struct elf_file *binary);

/* The file into which dwz moved what `file`, which is at `path`, shares with others; if any. */
struct held_elf debug_file_find_shared(const struct debug_search *search,
				       const struct elf_file *file, const char *path);

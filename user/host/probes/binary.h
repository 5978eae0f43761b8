/* SPDX-License-Identifier: MIT */
/* An open ELF file that probes can be placed in. Messages name the file. */
#pragma once

#include "code/code_map.h"
#include "parse/elf/usdt.h"
#include "types/dwarf_scope.h"

struct binary {
	struct probe_file file;
	struct elf_file *elf;
	struct debug_search search;
	struct buf problem;	 /* why some of its debug information cannot be used */
	struct held_elf symbols; /* that were stripped from it */
	bool has_sought_symbols;
	struct debug_info *debug_info; /* or NULL; after binary_load_debug_info() */
	bool has_sought_debug_info;
	struct dwarf_scopes *scopes; /* or NULL: site_scope.c sets it */
	struct usdt_sites usdt;	     /* after binary_load_usdt() */
	bool usdt_loaded;
	struct code_map *code; /* after binary_load_code() */
};

static inline struct binary *binary_of(const struct probe_file *file)
{
	return container_of(file, struct binary, file);
}

/* Takes over `fd`, even if it fails. `path` is as `pid` sees it, which may be OWN_ROOT. */
struct binary *binary_new(int fd, const char *path, uint32_t pid, const char *symfs,
			  struct error *err);
void binary_free(void *binary); /* accepts NULL */

int binary_load_usdt(struct binary *binary, struct error *err);
/* Also those of its debug file, if it is stripped. */
int binary_load_symbols(struct binary *binary, struct error *err);
/* To have none is no failure, but to have some that is malformed or too large is. */
int binary_load_debug_info(struct binary *binary, struct error *err);
/* Its symbols must be loaded. */
int binary_load_code(struct binary *binary, struct error *err);

/* The caller frees `items`, the array. */
struct binary_list {
	struct binary **items;
	size_t count;
};

/* False if it is there already. */
bool binary_list_add(struct binary_list *list, struct binary *binary);

/* SPDX-License-Identifier: MIT */
/* An open ELF file that probes can be placed in. Messages name the file. */
#pragma once

#include "code/code_map.h"
#include "parse/elf/usdt.h"

struct binary {
	struct probe_file file;
	struct elf_file *elf; /* with the symbols of its installed debug file, if it is stripped */
	int debug_fd;
	struct usdt_sites usdt; /* after binary_load_usdt() */
	bool usdt_loaded;
	struct code_map *code; /* after binary_load_code() */
};

/* Takes over `fd`, even if it fails. */
struct binary *binary_new(int fd, const char *path, struct error *err);
void binary_free(void *binary); /* accepts NULL */

int binary_load_usdt(struct binary *binary, struct error *err);
/* Its symbols must be loaded. */
int binary_load_code(struct binary *binary, struct error *err);

/* The caller frees `items`, the array. */
struct binary_list {
	struct binary **items;
	size_t count;
};

/* False if it is there already. */
bool binary_list_add(struct binary_list *list, struct binary *binary);

/* SPDX-License-Identifier: MIT */
/* The ELF files to look for probes in: a target's own, or those that a path stands for. */
#pragma once

#include "base/hashmap.h"
#include "host/probes/binary.h"
#include "model/target.h"

/* Owns each binary, and opens an inode once. Start with { .target = target }. */
struct target_files {
	const struct target *target;
	struct strmap by_inode;
	struct strmap warnings; /* as keys */
	bool loaded;
	struct id_list descendants; /* for --children */
	bool has_descendants;
	struct binary_list programs; /* these two after target_files_load() */
	struct binary_list libraries;
};

void target_files_free(struct target_files *files);

/* For a command, processes or threads. A library that cannot be read is only a warning. */
int target_files_load(struct target_files *files, struct error *err);

/*
 * For running processes, a path means what they have mapped under it, or else what they would find
 * there. A name with no slash is a file here, or else a program on PATH, or else a library.
 */
int target_files_named(struct target_files *files, const char *path, struct binary_list *list,
		       struct error *err);

/*
 * Adds a file, and all that is known to share a process with it: the target's files and, for a
 * program that is none of these, the libraries that it starts with.
 */
void target_files_beside(struct target_files *files, struct binary *binary,
			 struct binary_list *list);

void target_files_warn(struct target_files *files, const char *format, ...) PRINTF_LIKE(2, 3);

/* SPDX-License-Identifier: MIT */
/* Finds USDT and function probes in a target's files, in a named file, or in the kernel. */
#pragma once

#include "base/error.h"
#include "model/probe.h"
#include "model/target.h"

/* Owns the files it has read and the probes it has returned. It reads nothing until asked. */
struct probe_catalog;

struct probe_catalog *probe_catalog_new(const struct target *target);
void probe_catalog_free(struct probe_catalog *catalog);

struct probe_query {
	enum probe_kind kind;
	const char *path;     /* NULL for a USDT probe in the target, or a function in the kernel */
	const char *provider; /* a glob; USDT only */
	const char *name;     /* a glob; NULL for the target's default probes */
	const struct probe_file *file; /* of the catalog, in place of `path`; or NULL */
};

/* The caller frees `probes`, the array. */
struct probe_matches {
	const struct probe **probes;
	size_t count;
};

/* No match is a usage error that suggests near names, or the usdt:PATH form. */
int probe_catalog_find(struct probe_catalog *catalog, const struct probe_query *query,
		       struct probe_matches *matches, struct error *err);

/* For probes that are found elsewhere: an empty one, and a copy of a text, that last as long. */
struct probe *probe_catalog_add(struct probe_catalog *catalog, const char *name);
const char *probe_catalog_keep_text(struct probe_catalog *catalog, const char *text);

/* Not necessarily loaded. */
struct kernel_symbols *probe_catalog_kernel(struct probe_catalog *catalog);

void probe_catalog_warn(struct probe_catalog *catalog, const char *line);

/*
 * What the user should know of the probes found so far, such as files or functions that were left
 * out: iterates, from *position = 0 until NULL.
 */
const char *probe_catalog_warning(const struct probe_catalog *catalog, size_t *position);

/* The same, over the files that lack the debug information to find inlined calls by. */
const char *probe_catalog_file_without_dwarf(const struct probe_catalog *catalog, size_t *position);

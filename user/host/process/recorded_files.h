/* SPDX-License-Identifier: MIT */
/*
 * Finds the files that a perf.data names, by path and in perf's build-id cache, ~/.debug. Where a
 * mapping has a build id, only a file with that id will do; so it is for the running kernel too.
 */
#pragma once

#include "symbols/opener.h"

/* With `symfs`, which is borrowed, files and the cache are looked for under that directory only. */
struct file_opener *recorded_files_new(const char *symfs);
void recorded_files_free(struct file_opener *opener);

/* SPDX-License-Identifier: MIT */
/* The sites at which the returns of a function are seen, with no change to a return address. */
#pragma once

#include "code/code_map.h"
#include "code/doubt.h"
#include "model/probe.h"

/* For one probe. The most in PostgreSQL, CPython, LLVM and glibc are under 200 and 1,000. */
#define MAX_FOLLOWED_FUNCTIONS 2048
#define MAX_EXIT_SITES 16384

/*
 * For the function at a linked address. Unless there is a doubt, there is at least one site, and
 * those at one offset are in the order in which they must run. They have no file and no arguments.
 * The caller frees them, whatever the result.
 */
enum doubt exits_find(struct code_map *map, uint64_t function, struct site_list *sites);

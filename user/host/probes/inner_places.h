/* SPDX-License-Identifier: MIT */
/* Places that are named as FUNC+OFFSET, 0xADDRESS or FILE:LINE. */
#pragma once

#include "host/probes/placement.h"

bool is_inner_place(const char *typed);

/* To find no such function is no failure. The file's symbols must be loaded. */
int place_inner(struct placer *placer, const char *typed, struct error *err);

/* What is before the +OFFSET, or else all of it. The caller frees it. */
char *function_of_place(const char *typed);

/* SPDX-License-Identifier: MIT */
/* The arguments of the probes in tracefs, such as "+8(+16(%di)):u32". */
#pragma once

#include "host/probes/kernel_symbols.h"
#include "model/fetch.h"
#include "model/probe.h"

/*
 * How to read one at a site. What only the kernel can fetch, such as $comm, is unavailable.
 * `symbols` is loaded if need be; it is NULL for a uprobe.
 */
struct site_arg fetch_syntax_parse(const char *text, const struct probe_site *site,
				   struct kernel_symbols *symbols);

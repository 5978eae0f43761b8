/* SPDX-License-Identifier: MIT */
/* What names mean at a site: from its file's DWARF, or the kernel's BTF. */
#pragma once

#include "host/probes/probes.h"
#include "types/bind.h"

/* A scope_opener, whose context is the probe's catalog. The scope must not outlast that. */
int site_scope_open(void *catalog, const struct probe *probe, const struct probe_site *site,
		    struct scope *scope, struct error *err);

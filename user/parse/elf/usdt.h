/* SPDX-License-Identifier: MIT */
/* The USDT probes of an ELF file, from the notes that <sys/sdt.h> leaves in it. */
#pragma once

#include "model/probe.h"
#include "parse/elf/elf_file.h"

struct usdt_site {
	const char *provider; /* these two last as long as the file */
	const char *name;
	struct probe_site site; /* with no `file` */
};

/* The caller frees `sites`, even after a failure. */
struct usdt_sites {
	struct usdt_site *sites;
	size_t count;
};

/* For a 64-bit file of either architecture. Notes of code that the linker dropped are left out. */
int usdt_sites_read(struct elf_file *file, struct usdt_sites *sites, struct error *err);

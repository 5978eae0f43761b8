/* SPDX-License-Identifier: MIT */
/*
 * A mapped file, shared by all the processes that map it. Each part of it is read when first
 * needed, and what was found at an address is remembered.
 */
#pragma once

#include "model/record.h"
#include "symbols/cfi.h"
#include "symbols/names.h"
#include "symbols/opener.h"
#include "symbols/stall.h"

/* What all the images of a symbolizer share. */
struct image_context {
	struct naming naming;
	struct file_opener *opener;
	struct stall_hook stall;
	struct names names; /* the kernel's; each image has its own */
	enum provenance provenance;
	size_t nr_unproven;	/* files of another machine that were found by their path alone */
	struct strmap problems; /* a set of notes on files that could not be used in full */
};

/* The frames at an address: inlined calls if they are wanted, and then the function. */
struct site {
	const char *srcline; /* of the address itself */
	bool is_label;	     /* the name is a mere place in assembly code, and no function */
	size_t count;
	struct frame frames[]; /* all but `ip` is filled in */
};

struct image;

/* The context must outlive the image. */
struct image *image_new(struct image_context *context, const struct mapping *mapping);
void image_free(struct image *image);

/* Opens the file through this mapping of it, unless it is open. */
void image_open(struct image *image, const struct mapping *mapping);
/* Whether the file has been written to since it was opened. */
bool image_was_modified(const struct image *image);

const char *image_path(const struct image *image);
/* NULL if the file is missing or no ELF file. */
const struct elf_file *image_file(struct image *image);
/* A copy of its descriptor, or -1. */
int image_dup(struct image *image);

/*
 * What is at an offset in the file, until the next call; `pid` maps it. The site is NULL only if
 * the file is missing or no ELF file.
 */
const struct site *image_site(struct image *image, uint32_t pid, uint64_t offset,
			      bool with_inlines);
const struct cfi_rule *image_rule(struct image *image, uint32_t pid, uint64_t offset);

/* The interpreter that is in a file. */
struct hosted {
	enum language language; /* LANG_NATIVE if there is none */
	bool is_readable;	/* if not, that is among the problems */
};

struct hosted image_interpreter(struct image *image, uint32_t pid);

/* SPDX-License-Identifier: MIT */
/* What the symbolizer needs of a runtime whose frames are not on the native stack. */
#pragma once

#include "base/buf.h"
#include "model/record.h"
#include "parse/elf/elf_file.h"

#define MAX_INTERPRETED_FRAMES 512
#define MAX_INTERPRETED_TEXT 1024

struct interpreted_frame {
	struct frame frame;
	/*
	 * An address in the native frame that runs it; 0 in the last frames of a stack that is
	 * cut.
	 */
	uint64_t host;
	char name[MAX_INTERPRETED_TEXT + 1];
	char file[MAX_INTERPRETED_TEXT + 1];
	char srcline[MAX_INTERPRETED_TEXT + sizeof(":2147483647")];
};

struct interpreter {
	/*
	 * Whether it is in this file, whose symbols are loaded. If its frames cannot be read there,
	 * `problem` gets a note on that.
	 */
	bool (*is_in)(const struct elf_file *file, struct buf *problem);
	/* From what BPF wrote, which is untrusted, to frames, leaf first. Returns how many. */
	size_t (*decode)(struct cursor in, struct interpreted_frame out[MAX_INTERPRETED_FRAMES]);
};

/* NULL for LANG_NATIVE. */
extern const struct interpreter *const interpreters[NR_LANGUAGES];

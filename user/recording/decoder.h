/* SPDX-License-Identifier: MIT */
/* Turns the payload of one chunk, which is untrusted, back into records. */
#pragma once

#include "recording/format.h"

struct decoder;

/* Is handed each frame that has a ticket, to name it if it can. */
struct redeemer {
	void (*redeem)(struct redeemer *redeemer, struct frame *frame);
};

/*
 * All are borrowed; `redeemer` may be NULL. Records have the names that `naming` asks for, as far
 * as they were stored.
 */
struct decoder *decoder_new(const struct stream_info *info, const struct naming *naming,
			    struct redeemer *redeemer);
void decoder_free(struct decoder *decoder);

/* The payload is borrowed until the next one. */
void decoder_start(struct decoder *decoder, struct cursor payload);

/* Returns 1 and sets *record; 0 at the end of the chunk; or, once, -1 if the rest is malformed. */
int decoder_next(struct decoder *decoder, const struct record **record);

/* Knows the addresses in the last record. */
struct kernel_names decoder_kernel_names(struct decoder *decoder);

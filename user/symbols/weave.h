/* SPDX-License-Identifier: MIT */
/*
 * Sets a stack's interpreted frames among its native ones, as those are unwound. Each comes where
 * the native frame was that ran it, which is known by its place on the stack and not by a name.
 */
#pragma once

#include "model/raw_stack.h"
#include "symbols/image.h"

#define WEAVE_ALL UINT64_MAX

/* A zeroed one is ready to begin. */
struct weave {
	struct interpreted_frame *frames;
	size_t count;
	size_t next;
	enum language language;
	bool is_at_probe;
	bool has_met_interpreter;
	bool has_ended; /* at the last frame of a stack that is cut, so no native one may follow */
};

/* The frames of the stack before, and their names, last until this. */
void weave_begin(struct weave *weave, const struct raw_stack *stack);
void weave_free(struct weave *weave);

/* Is told what is in the file of each native frame. Returns whether that frame is left out. */
bool weave_replaces(struct weave *weave, struct hosted hosted);

/* The next frame that comes before the native one with this stack pointer; or NULL. */
const struct frame *weave_next(struct weave *weave, uint64_t sp);

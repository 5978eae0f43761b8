/* SPDX-License-Identifier: MIT */
/* Tells a program's own frames from those of the kernel, the C library and language runtimes. */
#pragma once

#include "model/record.h"

/* In a name such as "int Shop.price(long)", what follows the type; else NULL. */
const char *java_method(const char *name);

bool frame_is_in_kernel(const struct frame *frame);
bool frame_is_own(const struct frame *frame);

/* The system call, or "page-fault", that a frame of the kernel stands for; or NULL. */
const char *kernel_errand(const struct frame *frame);

/*
 * The frames that tell most about a stack, leaf first: its own; without any, all in user space; and
 * without those, the kernel's. `chosen` has room for the whole stack. Returns their number.
 */
size_t telling_frames(struct stack stack, const struct frame **chosen);

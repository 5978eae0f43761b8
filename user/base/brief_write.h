/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/types.h>

#include "base/clock.h"

#define BRIEF_WRITE_NS (50 * NSEC_PER_MSEC)

/*
 * Like write(), but waits for the reader for at most BRIEF_WRITE_NS, and may then return 0. It
 * leaves the descriptor's blocking mode alone, as other programs may share that.
 */
ssize_t brief_write(int fd, const void *bytes, size_t len);

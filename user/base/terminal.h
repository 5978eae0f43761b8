/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/ioctl.h>

#define CLEAR_TERMINAL "\033[H\033[2J"

/* Zeros stand for no terminal, or one that does not tell. */
struct terminal_size {
	unsigned int lines;
	unsigned int columns;
};

static inline struct terminal_size terminal_size(int fd)
{
	struct winsize window = { 0 };

	ioctl(fd, TIOCGWINSZ, &window);
	return (struct terminal_size){ window.ws_row, window.ws_col };
}

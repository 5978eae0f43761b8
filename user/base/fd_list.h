/* SPDX-License-Identifier: MIT */
/* Descriptors that are closed together. A zeroed list is empty. */
#pragma once

#include <unistd.h>

#include "base/mem.h"

struct fd_list {
	int *fds;
	size_t count;
};

/* Takes over `fd`. Returns -1, and keeps errno, if that is negative. */
static inline int fd_list_keep(struct fd_list *list, int fd)
{
	if (fd < 0)
		return -1;
	*ARRAY_PUSH(list->fds, list->count) = fd;
	return 0;
}

/* The latest first. The list is then empty. */
static inline void fd_list_close(struct fd_list *list)
{
	while (list->count)
		close(list->fds[--list->count]);
	free(list->fds);
	list->fds = NULL;
}

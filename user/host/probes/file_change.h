/* SPDX-License-Identifier: MIT */
/* Notices that a probed file is no longer the one that was read. */
#pragma once

#include "model/probe.h"

enum file_change {
	FILE_UNCHANGED,
	FILE_REPLACED,	  /* its path leads to another file, or to none */
	FILE_OVERWRITTEN, /* in place */
	FILE_COPIED_UP, /* to the upper layer of an overlay, where it is another file to a probe */
};

/* Of `path`, or of `fd` itself if that is empty. All zero if there is no such file. */
struct file_version file_version_at(int fd, const char *path);

bool probe_file_is_at_path(const struct probe_file *file);
enum file_change probe_file_change(const struct probe_file *file);

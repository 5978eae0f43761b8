/* SPDX-License-Identifier: MIT */
/* Processes of our own that may outlive the tool. */
#pragma once

#include "base/number.h"

/*
 * Returns true in a new process that nobody has to wait for, and false in the caller, whether or
 * not it has worked. The orphan has only the descriptors in `kept`, and no working directory:
 * holding anything else, such as our end of a pipeline, would keep someone waiting.
 */
bool fork_orphan(const struct id_list *kept);

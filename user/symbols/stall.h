/* SPDX-License-Identifier: MIT */
/* Reading a file's names can take seconds, in which a live run must still empty its rings. */
#pragma once

#include <stdbool.h>

/* Is told when such work begins and when it ends. A zeroed one does nothing. */
struct stall_hook {
	void (*tell)(void *context, bool is_stalled);
	void *context;
};

static inline void stall_tell(const struct stall_hook *hook, bool is_stalled)
{
	if (hook->tell)
		hook->tell(hook->context, is_stalled);
}

// SPDX-License-Identifier: MIT
#include "stages/flight/windows.h"

#include "base/mem.h"

static bool has_enough(const struct windows *windows)
{
	return windows->options->max_triggers &&
	       windows->nr_triggers == windows->options->max_triggers;
}

void windows_add(struct windows *windows, uint64_t first_ns, uint64_t last_ns)
{
	const struct flight_options *options = windows->options;
	struct time_range window = { first_ns - MIN(first_ns, options->before_ns),
				     last_ns + MIN(UINT64_MAX - last_ns, options->after_ns) };

	if (has_enough(windows))
		return;
	windows->nr_triggers++;
	while (windows->count > windows->first &&
	       windows->pending[windows->count - 1].last >= window.first) {
		const struct time_range *overlapped = &windows->pending[--windows->count];

		window.first = MIN(window.first, overlapped->first);
		window.last = MAX(window.last, overlapped->last);
	}
	*ARRAY_PUSH(windows->pending, windows->count) = window;
}

bool windows_close(struct windows *windows)
{
	if (++windows->first < windows->count)
		return false;
	windows->first = windows->count = 0;
	return has_enough(windows);
}

void windows_free(struct windows *windows)
{
	free(windows->pending);
}

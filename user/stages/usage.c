// SPDX-License-Identifier: MIT
#include "stages/usage.h"

void usage_between(const struct reading *before, const struct reading *now, size_t count,
		   struct value *used)
{
	for (size_t i = 0; i < count; i++) {
		struct reading change;

		used[i] = (struct value){ .type = VALUE_UINT, .state = VALUE_UNREADABLE };
		if (!now || !before || now[i].value < before[i].value ||
		    now[i].enabled < before[i].enabled || now[i].running < before[i].running)
			continue;
		change = reading_since(now[i], before[i]);
		if (reading_was_counted(change))
			used[i] = (struct value){ .type = VALUE_UINT, .u = reading_scaled(change) };
	}
}

/* SPDX-License-Identifier: MIT */
/* The flags that concern waits. */
#pragma once

#include "cmd/btscript_options.h"

option_setter option_wall; /* struct event_requests, added to */

/* Once it is known whether there are spans. */
int btscript_choose_waits(struct btscript_settings *settings, struct error *err);

/* For a file. */
int btscript_check_why(const struct btscript_settings *settings, const struct stream_info *info,
		       struct error *err);
int btscript_check_wakers(const struct btscript_settings *settings, const struct stream_info *info,
			  struct error *err);

/* For a live run. */
bool btscript_waits_need_stacks(const struct btscript_settings *settings);
void btscript_prepare_waits(struct btscript_settings *settings);
/* Once it is known whether anything else needs stacks. */
void btscript_prepare_why(struct btscript_settings *settings);

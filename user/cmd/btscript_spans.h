/* SPDX-License-Identifier: MIT */
/* The flags of spans. */
#pragma once

#include "cmd/btscript_options.h"

option_setter option_span, option_begin, option_end, option_from; /* struct event_requests */

/* Fills in chain.spans, and leaves among the requests those that bring events of their own. */
int btscript_choose_spans(struct btscript_settings *settings, struct error *err);

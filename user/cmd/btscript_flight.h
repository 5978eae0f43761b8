/* SPDX-License-Identifier: MIT */
/* The flags of the flight recorder. */
#pragma once

#include "cmd/btscript_options.h"

option_setter option_before, option_after; /* struct flight_options */
option_setter option_trigger;		   /* struct event_requests */

/* Needs the spans and the job to be chosen. Takes --slower from the selection, and SIGUSR2. */
int btscript_choose_flight(struct btscript_settings *settings, struct error *err);

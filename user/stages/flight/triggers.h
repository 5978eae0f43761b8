/* SPDX-License-Identifier: MIT */
/* The stages that watch for the flight recorder's triggers. They pass all on. */
#pragma once

#include "stages/flight/windows.h"
#include "stages/stage.h"

/*
 * Watches for the selected hits of --trigger, and for SIGUSR2. It is to come before the stages that
 * take hits away. Returns the windows, which are the chain's; or NULL. The arguments are borrowed.
 */
struct windows *triggers_append(struct chain *chain, const struct flight_options *options,
				const struct selection *selection, struct error *err);

/* Watches for long durations, if the options ask for that. */
void slow_triggers_append(struct chain *chain, struct windows *windows);

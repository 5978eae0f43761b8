/* SPDX-License-Identifier: MIT */
/*
 * A function's positions are whole registers, of which an int fills half. Debug information says
 * how much counts, as a USDT probe's note does. A number stays a number: no pointer is followed.
 */
#pragma once

#include "types/bind.h"

/* Gives the operand of a positional argument the width and sign of what the function has there. */
void position_fit(struct operand *operand, const struct event_arg *arg, const struct scope *scope,
		  const struct variable *variable);

/* The same at each site of the event's probe that debug information describes. */
void event_fit_positions(const struct event *event, scope_opener *open_scope, void *context);

/* SPDX-License-Identifier: MIT */
/*
 * The flight recorder: holds records back, and passes on only those in a window, once each and in
 * order. Where it has left some out between two windows, it adds a RECORD_CUT.
 */
#pragma once

#include "stages/flight/windows.h"
#include "stages/stage.h"

/* A window is to be added before the stage is given the record that triggers it. */
void flight_append(struct chain *chain, struct windows *windows);

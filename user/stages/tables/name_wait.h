/* SPDX-License-Identifier: MIT */
/*
 * Holds back the records whose frames may still get names, and lets the others overtake them. So it
 * suits only what sums records up and prints at the end.
 */
#pragma once

#include "stages/stage.h"

/* Appends nothing if the source has no late names. */
void name_wait_append(struct chain *chain);

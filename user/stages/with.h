/* SPDX-License-Identifier: MIT */
/* --with: the events of a thread carry the arguments of its latest hit of another event. */
#pragma once

#include "stages/stage.h"

/* Takes the hits of the events that are PART_FOR_WITH, and passes on all else. */
int with_append(struct chain *chain, struct error *err);

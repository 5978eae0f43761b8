/* SPDX-License-Identifier: MIT */
/*
 * The stage that readies system calls, processes and disk requests for pairing. Whatever a source
 * has of them, a begin and its end come out with the same fields and in the same thread's name.
 * An end that has no begin is dropped: that is every fork's child, and all that was under way.
 */
#pragma once

#include "stages/stage.h"

/* Adds nothing unless a --span has brought such events. They keep their indexes. */
void activities_append(struct chain *chain);

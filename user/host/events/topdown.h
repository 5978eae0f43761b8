/* SPDX-License-Identifier: MIT */
/* Intel's topdown metrics, which are shares of `slots` and count only in a group that it leads. */
#pragma once

#include "host/events/resolver.h"

/* Goes by the code, so that it does not matter how the event was spelled. */
enum topdown_part topdown_part_of(struct resolver *resolver, const struct event *event);

/*
 * Puts each metric behind a `slots`, which is added where it was not named. Metrics that are in no
 * group come to share one, since a CPU has a single counter for slots.
 */
void topdown_arrange(struct event_list *list);

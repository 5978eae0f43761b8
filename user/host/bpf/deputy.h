/* SPDX-License-Identifier: MIT */
/* A thread that keeps the rings from filling while the reader loads names, and else sleeps. */
#pragma once

#include "plan/order.h"
#include "symbols/stall.h"

struct deputy;

/* NULL if there is no thread to be had. */
struct deputy *deputy_start(struct order *order);
void deputy_stop(struct deputy *deputy);

struct stall_hook deputy_hook(struct deputy *deputy);

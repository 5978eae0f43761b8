/* SPDX-License-Identifier: MIT */
/* btstat's ratios, for the counters of a stream. */
#pragma once

#include "model/ratios.h"
#include "model/schema.h"

/* Their columns are indexes of info->counters. */
void counter_ratios_init(struct ratios *ratios, const struct stream_info *info);

/* SPDX-License-Identifier: MIT */
/* For each tag of a ring record's sections: the room that they need, and how they are read. */
#pragma once

#include "plan/unpacker.h"

/* The most bytes that the sections of a site's record can take. Raises config->max_section. */
uint32_t sections_allow(struct bt_config *config, const struct plan_site *site);

/* Reads those from `at` to `end` into the unpacker's record. False if one is malformed. */
bool sections_read(struct unpacker *unpacker, const __u64 *at, const __u64 *end);

/* SPDX-License-Identifier: MIT */
#pragma once

#include "plan/unpacker.h"

/* Makes a BT_TAG_ARGV the value of its argument, as in model/words.h. False if it is malformed. */
bool argv_section_read(struct unpacker *unpacker, const struct bt_section *section);

/* SPDX-License-Identifier: MIT */
/* What the flags of tables imply, and which others they do not go with. */
#pragma once

#include "cmd/btscript_options.h"

/* Needs the format and the job to be chosen. */
int btscript_choose_table(struct btscript_settings *settings, struct error *err);

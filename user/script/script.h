/* SPDX-License-Identifier: MIT */
/* The sink that prints. */
#pragma once

#include "script/style.h"

struct script_options {
	struct style style;
	const char *output; /* a path; "-" is stdout */
	bool per_event;	    /* write each event to OUTPUT.EVENT.dump instead */
};

/* Creates the output files, unless the options do not fit the stream. Borrows both arguments. */
struct record_sink *script_open(const struct script_options *options,
				const struct stream_info *info, struct error *err);

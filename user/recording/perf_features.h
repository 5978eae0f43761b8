/* SPDX-License-Identifier: MIT */
/* The optional sections of a perf.data's header. */
#pragma once

#include "recording/perf_header.h"

/* Fails if a file with this feature is of a kind that cannot be read. */
int perf_feature_check(uint64_t feature, const struct input *input, struct error *err);

/* The name of a feature that perf_feature_parse() has a use for; else NULL. */
const char *perf_feature_name(uint64_t feature);

/* Adds to the header, whose events are already known. False if the section is malformed. */
bool perf_feature_parse(struct perf_header *header, enum perf_feature feature,
			struct cursor section);

/* The EM_ number for a name of `uname -m`; EM_NUM for those that we do not tell apart. */
uint16_t perf_machine(const char *arch);

/* SPDX-License-Identifier: MIT */
/* Which ratios a set of counted events gives. */
#pragma once

#include "model/event.h"

#define NO_COLUMN SIZE_MAX
#define MAX_RATIOS_PER_COLUMN 2

enum ratio_style {
	RATIO_FINE,    /* three decimals */
	RATIO_COARSE,  /* two */
	RATIO_PERCENT, /* two, and a percent sign */
	RATIO_RATE,    /* three, and a prefix for the unit */
	RATIO_OWN,     /* of --metric: three significant digits at least; has no columns here */
};

struct ratio {
	char *heading; /* distinct among the ratios of a run */
	const char *unit;
	enum ratio_style style;
	size_t column; /* beside which it is printed */
	size_t numerator;
	size_t rival;	    /* takes the numerator's place if it is larger; or NO_COLUMN */
	size_t denominator; /* NO_COLUMN for the time that passed */
	double factor;
	/* Outside these, a counter is not to be believed. */
	double least;
	double most;
};

/* In the order of their columns. */
struct ratios {
	struct ratio *items;
	size_t count;
	size_t *first; /* the index of each column's first ratio, and then `count` */
};

struct ratio_column {
	const struct event *event;
	const char *heading;
	size_t group; /* equal for the members of one {group} */
};

void ratios_init(struct ratios *ratios, const struct ratio_column *columns, size_t count);
void ratios_free(struct ratios *ratios);

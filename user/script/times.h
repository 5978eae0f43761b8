/* SPDX-License-Identifier: MIT */
/* Times as text: to the microsecond, truncated, or to the nanosecond. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"
#include "model/record.h"

/* What follows the whole seconds. It needs DIGITS_ROOM bytes. */
static inline char *put_fraction(char *at, uint32_t ns, bool nanoseconds)
{
	*at++ = '.';
	at = put_digits(at, ns / 1000, 6);
	return nanoseconds ? put_digits(at, ns % 1000, 3) : at;
}

static inline void format_fraction(struct buf *out, uint32_t ns, bool nanoseconds)
{
	buf_take(out, put_fraction(buf_room(out, DIGITS_ROOM), ns, nanoseconds));
}

void format_seconds(struct buf *out, uint64_t ns, bool nanoseconds);

/* Spares a call of localtime() within a second. A zeroed one is empty. */
struct calendar {
	time_t second;
	size_t len;
	char text[40];
};

/* The record's local time of day, as in "2024-03-01 12:00:00.000001". */
void format_tod(struct buf *out, struct calendar *calendar, const struct record *record,
		bool nanoseconds);

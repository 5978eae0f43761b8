// SPDX-License-Identifier: MIT
#include "script/times.h"

#define FRACTION_ROOM (sizeof(".123456789") + DIGITS_ROOM)

static ALWAYS_INLINE char *put_fraction(char *at, uint32_t ns, bool nanoseconds)
{
	*at++ = '.';
	return nanoseconds ? put_decimal(at, ns, 9, '0') : put_decimal(at, ns / 1000, 6, '0');
}

void format_seconds(struct buf *out, uint64_t ns, bool nanoseconds, size_t width)
{
	char *at = buf_room(out, width + DIGITS_ROOM + FRACTION_ROOM);

	at = put_decimal(at, ns / NSEC_PER_SEC, width, ' ');
	buf_take(out, put_fraction(at, ns % NSEC_PER_SEC, nanoseconds));
}

void format_tod(struct buf *out, struct calendar *calendar, const struct record *record,
		bool nanoseconds)
{
	uint64_t ns = record->time_ns + (record->host ? record->host->wall_offset_ns : 0);
	time_t second = ns / NSEC_PER_SEC;
	struct tm date;

	if ((!calendar->len || second != calendar->second) && localtime_r(&second, &date)) {
		calendar->second = second;
		calendar->len = strftime(calendar->text, sizeof(calendar->text), "%F %T", &date);
	}
	buf_add(out, calendar->text, calendar->len);
	buf_take(out, put_fraction(buf_room(out, FRACTION_ROOM), ns % NSEC_PER_SEC, nanoseconds));
}

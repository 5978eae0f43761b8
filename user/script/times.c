// SPDX-License-Identifier: MIT
#include "script/times.h"

void format_seconds(struct buf *out, uint64_t ns, bool nanoseconds)
{
	buf_u64(out, ns / NSEC_PER_SEC);
	format_fraction(out, ns % NSEC_PER_SEC, nanoseconds);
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
	format_fraction(out, ns % NSEC_PER_SEC, nanoseconds);
}

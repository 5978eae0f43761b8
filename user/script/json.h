/* SPDX-License-Identifier: MIT */
/* The parts of a line that JSON Lines and Chrome traces share. Each member ends in a comma. */
#pragma once

#include "script/line.h"

/* `key` is quoted, with its colon. */
static inline void json_number(const char *key, uint64_t number, struct buf *out)
{
	buf_str(out, key);
	buf_u64(out, number);
	buf_char(out, ',');
}

/* NULL is null. */
void json_string(const char *key, const char *text, struct buf *out);

/* With no comma. */
void json_value(const struct value *value, struct buf *out);

/* Ends an object or an array with `bracket`, in place of the comma after its last member. */
static inline void json_close(char bracket, struct buf *out)
{
	out->len -= out->data[out->len - 1] == ',';
	buf_char(out, bracket);
}

/* A member for each argument of the event, and for each that it carries. */
void json_args(const struct layout *layout, const struct line *line, const struct value *args,
	       struct buf *out);
/* "truncated", if any of those arguments was cut. */
void json_truncated(const struct layout *layout, const struct line *line, const struct value *args,
		    struct buf *out);
/* A list of frames, each with those of the PLACE_FIELDS that are in `fields`. */
void json_stack(const char *key, struct stack stack, unsigned int fields, struct buf *out);
/* "period", "addr", "ip", "sym" and so on, and the stacks, as far as the line has them. */
void json_place(const struct line *line, struct buf *out);
/* "queued_ns" and "self_ns", as far as the line has them. */
void json_shares(const struct line *line, struct buf *out);
/* "why", if the line has one. */
void json_why(const struct layout *layout, const struct line *line, struct buf *out);
/* "counters", if the line has any. */
void json_counters(const struct layout *layout, const struct value *counters, struct buf *out);

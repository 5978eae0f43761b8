/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/record.h"

/* Appends a STREAM_CALL as strace has it: NAME(ARG, ARG) = RESULT. */
void text_call(const struct record *record, struct buf *out);

/* Appends a value that has no name: a string in quotes, a command line as a list. */
void text_value(const struct value *value, enum field_look look, struct buf *out);

/* SPDX-License-Identifier: MIT */
/* Why the exits of a function cannot all be found. */
#pragma once

enum doubt {
	NO_DOUBT,
	DOUBT_NOT_CALLED, /* it starts with a frame that is not its own */
	DOUBT_EXTENT,
	DOUBT_UNDECODED,
	DOUBT_UNREACHED,
	DOUBT_FALLS_THROUGH,
	DOUBT_ODD_EXIT,
	DOUBT_POINTER,
	DOUBT_PLT,
	DOUBT_STRAY_JUMP,
	DOUBT_SHARED,
	DOUBT_UNPROBEABLE,
	DOUBT_TOO_LARGE,
	NR_DOUBTS,
};

/* A clause about a function or one that it jumps to, such as "it jumps through a pointer". */
const char *doubt_text(enum doubt doubt);

// SPDX-License-Identifier: MIT
#include "code/doubt.h"

static const char *const texts[NR_DOUBTS] = {
	[NO_DOUBT] = "all of its exits are known",
	[DOUBT_NOT_CALLED] = "it is not entered by a call",
	[DOUBT_EXTENT] = "nothing tells where its code ends",
	[DOUBT_UNDECODED] = "not all of its code can be decoded",
	[DOUBT_UNREACHED] = "some of its code may be data",
	[DOUBT_FALLS_THROUGH] = "it runs on into the code that follows",
	[DOUBT_ODD_EXIT] = "it leaves in an unusual way",
	[DOUBT_POINTER] = "it jumps through a pointer",
	[DOUBT_PLT] = "it jumps to another file",
	[DOUBT_STRAY_JUMP] = "it jumps to code that is not the start of a function",
	[DOUBT_SHARED] = "it shares code with another function",
	[DOUBT_UNPROBEABLE] = "it leaves by an instruction that cannot be probed",
	[DOUBT_TOO_LARGE] = "it leads to too much code",
};

const char *doubt_text(enum doubt doubt)
{
	return texts[doubt];
}

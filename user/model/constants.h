/* SPDX-License-Identifier: MIT */
/* Names for the common numbers of system calls, as this architecture has them. */
#pragma once

#include "base/buf.h"
#include "model/enumeration.h"

#define MAX_ERRNO 4095

struct constant {
	const char *name;
	uint64_t value;
};

/* A number is one of the `choices` in its bits of `choice_mask`, and any `flags` in the rest. */
struct constants {
	uint64_t choice_mask;
	const struct constant *choices; /* each list ends with no name, or is NULL */
	const struct constant *flags;
	bool is_octal;
};

/* For this argument of this call; or NULL. */
const struct constants *constants_for(const char *call, const char *arg);
extern const struct constants address_families;

/* The name of a choice, or NULL. */
const char *constants_choice(const struct constants *set, uint64_t number);
/* Whether any set has this name. */
bool constant_exists(const char *name);
bool constants_value(const struct constants *set, const char *name, uint64_t *number);
/* Such as O_WRONLY|O_CREAT|0x40000000. */
void constants_format(const struct constants *set, uint64_t number, struct buf *out);

/* For the caller to free. */
struct enumeration *errno_names(void);

/* With these the kernel interrupts a call. The program sees EINTR, or the call starts again. */
static inline bool errno_restarts(uint64_t code)
{
	return code >= 512 && code <= 516 && code != 515;
}

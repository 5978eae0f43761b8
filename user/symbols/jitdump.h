/* SPDX-License-Identifier: MIT */
/* A jit-PID.dump, in which a runtime logs each piece of code as it generates or moves it. */
#pragma once

#include "symbols/jit_functions.h"

/* Start with { .fd = -1 }. */
struct jitdump {
	struct jit_functions functions; /* as of the last jitdump_advance() */
	struct range_map upcoming;	/* the first that each address will have after that */
	int fd;
	bool is_timed; /* on the clock of the events */
	uint64_t size;
	uint64_t applied_to;  /* an offset; 0 until the file's header has been read */
	uint64_t foreseen_to; /* the same, for `upcoming` */
	uint64_t due_ns;      /* of the record at `applied_to`, if that is known */
};

/* A process maps its dump, to tell profilers where it is. */
bool is_jitdump_path(const char *path);

/* Takes over `fd`. What another file has given stays, until it is replaced. */
void jitdump_open(struct jitdump *dump, int fd);
void jitdump_free(struct jitdump *dump);

/* Notices that the file has grown. */
void jitdump_update(struct jitdump *dump);

/* Applies the records up to a time, so that an address that is used again has the right name. */
void jitdump_advance(struct jitdump *dump, uint64_t time_ns);

/* For an address that has no name yet: code may run before it is logged, or the clocks differ. */
const struct range *jitdump_foresee(struct jitdump *dump, uint64_t address);

/* SPDX-License-Identifier: MIT */
/* Counts as plain rows, and the interface of whatever counts them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "model/target.h"

#define COMM_SIZE 16
#define NO_CPU (-1)

/*
 * An unscaled count, with the nanoseconds for which its counter was wanted and for which it had the
 * PMU. A count that cannot be multiplexed has running == enabled, which may be 0.
 */
struct reading {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

enum owner_kind {
	OWNER_TARGET, /* no thread in particular */
	OWNER_THREAD,
	OWNER_OVERFLOW, /* all the threads that came past the limit on threads */
};

struct count_owner {
	enum owner_kind kind;
	int cpu;	 /* or NO_CPU */
	uint64_t serial; /* tells apart threads that had the same tid */
	uint32_t pid;
	uint32_t tid;
	char comm[COMM_SIZE];
	bool exited;	    /* this is the thread's last row */
	const char *cgroup; /* from a source that counts each event in several; else NULL */
};

/* What one owner added since its previous row. */
struct count_row {
	struct count_owner owner;
	const struct reading *readings; /* one for each of the source's events, in their order */
};

/* The row is only lent for the call. */
typedef void count_row_handler(void *context, const struct count_row *row);

/* A source is opened counting, except that one on a command waits for its exec. */
struct count_source {
	int (*enable)(struct count_source *source, bool on, struct error *err);
	/* Hands over all that was counted up to now and has not been handed over. */
	int (*collect)(struct count_source *source, count_row_handler *handle, void *context,
		       struct error *err);
	/*
	 * To be called whenever `wake_fd` is readable, and harmless at other times. It hands over
	 * the last rows of threads that exited, to make room for new ones; they belong to the
	 * interval that is open.
	 */
	int (*tend)(struct count_source *source, count_row_handler *handle, void *context,
		    struct error *err);
	/* Calls `say` with one line for each kind of loss or limitation that the run met. */
	void (*report)(struct count_source *source, void (*say)(void *context, const char *line),
		       void *context);
	/*
	 * May be NULL. After collect(): if one of its events is known to be short from now on, the
	 * cause and then, after a semicolon, the remedy; else NULL. The text lasts until close().
	 */
	const char *(*shortfall)(struct count_source *source, size_t event);
	void (*close)(struct count_source *source);
	int wake_fd;		    /* or -1, and `tend` may be NULL */
	struct load_hook on_loaded; /* to be run if the target is a command */
};

static inline void reading_add(struct reading *sum, struct reading more)
{
	sum->value += more.value;
	sum->enabled += more.enabled;
	sum->running += more.running;
}

static inline struct reading reading_since(struct reading now, struct reading before)
{
	return (struct reading){ now.value - before.value, now.enabled - before.enabled,
				 now.running - before.running };
}

/* False if the counter was wanted and never got the PMU. */
static inline bool reading_was_counted(struct reading reading)
{
	return reading.running || !reading.enabled;
}

/* The count, scaled up to the whole time for which it was wanted. */
static inline uint64_t reading_scaled(struct reading reading)
{
	if (!reading.running || reading.running >= reading.enabled)
		return reading.value;
	return (unsigned __int128)reading.value * reading.enabled / reading.running;
}

/* SPDX-License-Identifier: MIT */
/*
 * A stage is a sink that passes records on, and a chain is stages that end in a printer or a
 * recording. A chain is built from its head, so each stage binds to what the one before gives out.
 */
#pragma once

#include "model/record.h"

/* Closing it closes `next` first, which may still use what the stage gives out. */
struct stage {
	struct record_sink sink;
	struct record_sink *next;
};

static inline int stage_pass(struct stage *stage, const struct record *record, struct error *err)
{
	return stage->next->write(stage->next, record, err);
}

/* The `flush` of a stage that holds nothing back. */
int stage_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err);

static inline int stage_close_next(struct stage *stage, struct error *err)
{
	return stage->next->close(stage->next, err);
}

/* It must stay at its address until it is ended. */
struct chain {
	const struct stream_info *info; /* of what its last stage gives out */
	struct record_sink *head;
	struct record_sink **tail;
};

void chain_start(struct chain *chain, const struct stream_info *info);

/* The chain takes the stage, which gives out what `info` describes. */
void chain_append(struct chain *chain, struct stage *stage, const struct stream_info *info);

/* A sink that takes all, and does nothing. */
struct record_sink *nowhere(void);

/*
 * Returns the head, which owns all the rest. If `last` is NULL, frees the stages and returns
 * NULL.
 */
struct record_sink *chain_end(struct chain *chain, struct record_sink *last);

// SPDX-License-Identifier: MIT
#include "stages/stage.h"

int stage_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct record_sink *next = container_of(sink, struct stage, sink)->next;

	return next->flush(next, complete_ns, err);
}

void chain_start(struct chain *chain, const struct stream_info *info)
{
	*chain = (struct chain){ .info = info, .tail = &chain->head };
}

void chain_append(struct chain *chain, struct stage *stage, const struct stream_info *info)
{
	*chain->tail = &stage->sink;
	chain->tail = &stage->next;
	chain->info = info;
}

static int drop_record(struct record_sink *sink UNUSED, const struct record *record UNUSED,
		       struct error *err UNUSED)
{
	return SINK_OPEN;
}

static int flush_nothing(struct record_sink *sink UNUSED, uint64_t complete_ns UNUSED,
			 struct error *err UNUSED)
{
	return SINK_OPEN;
}

static int close_nothing(struct record_sink *sink UNUSED, struct error *err UNUSED)
{
	return 0;
}

struct record_sink *nowhere(void)
{
	static struct record_sink sink = { drop_record, flush_nothing, close_nothing };

	return &sink;
}

struct record_sink *chain_end(struct chain *chain, struct record_sink *last)
{
	*chain->tail = last ?: nowhere();
	if (last)
		return chain->head;
	chain->head->close(chain->head, &(struct error){ 0 });
	return NULL;
}

// SPDX-License-Identifier: MIT
#include "stages/pairing.h"

#include "base/mem.h"
#include "stages/spans.h"
#include "stages/usage.h"

struct pairing {
	struct stage stage;
	struct span_roles roles;
	struct spans *spans;
	struct value used[]; /* for each counter */
};

/* A span is its end's record, with what the begin adds. */
static void complete(struct pairing *pairing, struct record *span, const struct span_begin *begin)
{
	const struct stream_info *info = &pairing->roles.info;
	bool is_same_thread = begin->thread == record_identity(info, span, F_THREAD);

	span->duration_ns = MAX(span->time_ns, begin->time_ns) - begin->time_ns;
	span->title = begin->event;
	span->first_pid = begin->pid;
	span->first_tid = begin->tid;
	span->carried = begin->carried;
	span->nr_carried = begin->nr_carried;
	if (!info->nr_counters)
		return;
	usage_between(is_same_thread ? begin->counters : NULL, span->counters, info->nr_counters,
		      pairing->used);
	span->used = pairing->used;
}

static int pairing_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct pairing *pairing = container_of(sink, struct pairing, stage.sink);
	const struct span_begin *begin = spans_see(pairing->spans, record);
	const struct span_role *role;
	struct record copy;

	if (record->kind != RECORD_EVENT)
		return stage_pass(&pairing->stage, record, err);
	role = &pairing->roles.by_event[record->event->index];
	if (!begin && (role->begins || role->ends))
		return SINK_OPEN;
	copy = *record;
	copy.event = &pairing->roles.events[record->event->index];
	if (begin)
		complete(pairing, &copy, begin);
	return stage_pass(&pairing->stage, &copy, err);
}

static int pairing_close(struct record_sink *sink, struct error *err)
{
	struct pairing *pairing AUTO_FREE = container_of(sink, struct pairing, stage.sink);
	int result = stage_close_next(&pairing->stage, err);

	spans_close(pairing->spans);
	span_roles_free(&pairing->roles);
	return result;
}

int pairing_append(struct chain *chain, const struct span_options *options, struct error *err)
{
	struct pairing *pairing;

	if (!options->begin)
		return 0;
	pairing = xcalloc(1, sizeof(*pairing) + chain->info->nr_counters * sizeof(*pairing->used));
	if (span_roles_find(&pairing->roles, chain->info, options, err)) {
		span_roles_free(&pairing->roles);
		free(pairing);
		return -1;
	}
	pairing->stage.sink = (struct record_sink){ pairing_write, stage_flush, pairing_close };
	pairing->spans = spans_new(&pairing->roles);
	chain_append(chain, &pairing->stage, &pairing->roles.info);
	return 0;
}

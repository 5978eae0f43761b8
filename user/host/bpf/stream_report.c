// SPDX-License-Identifier: MIT
/* What a stream has missed or lost, in words. */
#include <inttypes.h>

#include "host/bpf/misses.h"
#include "host/bpf/stream_state.h"

static void tell_of_miss(struct stream *stream, const struct event *event)
{
	const char *cause = misses_cause(stream->tracer->misses, event);
	size_t told = stream->causes.count;

	if (cause && strmap_add(&stream->causes, cause, strlen(cause))->index == told)
		loss_notes_add(stream->notes, "events are missing: %s", cause);
}

/* Someone who watches a stream fall silent should not have to end it to learn why. */
void stream_tell_of_misses(struct stream *stream)
{
	const struct plan_request *request = &stream->tracer->plan.request;

	misses_update(stream->tracer->misses);
	for (size_t i = 0; i < request->nr_streamed; i++)
		tell_of_miss(stream, &request->streamed[i]);
	for (size_t i = 0; i < request->nr_counted; i++)
		tell_of_miss(stream, request->counted[i]);
}

static void say(void *notes, const char *line)
{
	loss_notes_add(notes, "%s", line);
}

static bool hides_multiplexing(const struct stream *stream)
{
	const struct tracer *tracer = stream->tracer;

	for (uint32_t i = 0; tracer->counters_lack_times && i < tracer->plan.config.nr_counters;
	     i++) {
		struct reading times = cpu_counters_times(stream->counters, i);

		if (times.running < times.enabled)
			return true;
	}
	return false;
}

/* Only a full ring is helped by a larger one. */
static void report_lost(struct stream *stream)
{
	const volatile struct bt_state *state = stream->tracer->state;
	const struct {
		uint64_t count;
		const char *why;
	} causes[] = {
		{ state->lost_to_locks,
		  "samples were lost because another CPU held the lock of their buffer, as one that came online shares it; start the run again" },
		{ state->lost_to_scratch,
		  "events were lost because too many threads were preempted while they wrote one; trace fewer threads, or narrow the events with --filter" },
		{ stream->malformed,
		  "events were lost because they were garbled; report this as a bug" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].count)
			loss_notes_add(stream->notes, "%" PRIu64 " %s", causes[i].count,
				       causes[i].why);
	if (stream->lost > state->lost_to_locks + state->lost_to_scratch)
		loss_notes_add(
			stream->notes,
			"events came faster than they could be written; raise --buffer-size (now %" PRIu64
			"K for each CPU), or narrow them with --filter",
			stream->rings.rings[0].size >> 10);
}

void stream_report(struct stream *stream)
{
	stream_tell_of_misses(stream);
	tracer_report(stream->tracer, say, stream->notes);
	if (stream->sideband)
		sideband_report(stream->sideband, stream->notes);
	if (stream->waits)
		wait_queue_report(stream->waits, stream->notes);
	if (hides_multiplexing(stream))
		loss_notes_add(
			stream->notes,
			"the counters were multiplexed, which this kernel hides from BPF, so they are too low; name fewer --counters");
	if (stream->late)
		loss_notes_add(
			stream->notes,
			"%" PRIu64
			" events came too late for their place, and are out of order; the CPUs' clocks disagree",
			stream->late);
	if (stream->cut_short)
		loss_notes_add(
			stream->notes,
			"a thread was left without a CPU while it wrote an event, and the events behind that one are missing");
	report_lost(stream);
}

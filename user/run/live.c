// SPDX-License-Identifier: MIT
#include "run/live.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/stream.h"
#include "host/events/resolve.h"
#include "host/events/topdown.h"
#include "host/perf/counter_support.h"
#include "host/probes/executable.h"
#include "host/probes/probes.h"
#include "host/process/threads.h"
#include "host/process/watch.h"
#include "model/late_names.h"
#include "model/loss.h"
#include "parse/spec/activity_args.h"
#include "parse/spec/event_release.h"
#include "parse/spec/span_spec.h"
#include "symbols/symbolizer.h"

/* An event waits at most two of these, and its ring's slack, before it is written. */
#define ROUND_NS (10 * NSEC_PER_MSEC)

#define LAST_NAMES_NS (2 * NSEC_PER_SEC)

#define DEFAULT_MAX_STRING 256
#define MAX_STRING 65536
#define MAX_FRAMES 127 /* the kernel's own default limit */
#define DEFAULT_DWARF_STACK_BYTES 32768
#define SLOW_TO_EMPTY_BYTES (16 << 20)

struct live {
	const struct live_options *options;
	struct target target;
	struct watch *watch;
	struct event_list events;
	struct event_list counters;
	const struct event **counted;
	struct stream *stream;
	struct loss_tally tally;
	struct loss_notes notes;
	int fifo; /* held open until the sink has it; or -1 */
};

static bool has_kind(const struct event_list *list, enum event_kind kind)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].kind == kind)
			return true;
	return false;
}

/* Nearly every wait is in the C library, which distributions build without frame pointers. */
static bool walks_frames(const struct live *live)
{
	if (live->options->call_graph != CALL_GRAPH_ANY)
		return live->options->call_graph == CALL_GRAPH_FP;
	return !has_kind(&live->events, EVENT_BLOCKED_TIME) &&
	       !has_kind(&live->events, EVENT_RUNQ_WAIT);
}

static int choose_capture(const struct live *live, struct capture *capture, struct error *err)
{
	const struct live_options *options = live->options;
	unsigned int dwarf_bytes =
		options->stack_bytes ? options->stack_bytes : DEFAULT_DWARF_STACK_BYTES;

	if (options->max_string > MAX_STRING)
		return fail_usage(err, "--strlen is at most %d; lower it", MAX_STRING);
	if (dwarf_bytes > BT_MAX_STACK_BYTES)
		return fail_usage(err,
				  "--call-graph can copy at most %d bytes of stack; lower the size",
				  BT_MAX_STACK_BYTES);
	*capture = (struct capture){
		.max_string = options->max_string ? options->max_string : DEFAULT_MAX_STRING,
		.frequency_hz = options->frequency_hz,
		.period = options->period,
		.shortest_wait_ns = options->shortest_wait_ns,
		.shortest_for_why_ns = options->shortest_for_why_ns,
		.stacks_only_for_why = options->stacks_only_for_why,
		.waker_stacks = options->waker_stacks,
		.owner_parts = options->owner_parts,
	};
	if (options->call_graph == CALL_GRAPH_NONE)
		return 0;
	capture->max_frames = MAX_FRAMES;
	capture->python = options->naming.interpreters;
	capture->walk_user_frames = walks_frames(live);
	capture->stack_bytes = capture->walk_user_frames ? FIRST_STACK_WORDS_SIZE : dwarf_bytes;
	return 0;
}

static void note_warnings(struct live *live, const struct event_list *list)
{
	const char *warning;

	for (size_t i = 0; list->probes && (warning = probe_catalog_warning(list->probes, &i));)
		loss_notes_add(&live->notes, "%s", warning);
}

static int list_probes(void *context, const char *events, struct strmap *names, struct error *err)
{
	struct live *live = context;
	struct event_list *list = &live->events;
	size_t first = list->count;
	int result = resolve_events(list, &(struct event_request){ events }, &live->target, err);

	for (size_t i = first; i < list->count; i++) {
		strmap_add(names, list->events[i].name, strlen(list->events[i].name));
		event_release(&list->events[i]);
	}
	list->count = first;
	return result;
}

static int take_request(void *context, const struct event_request *part,
			const struct event_request *whole, struct error *err)
{
	struct live *live = context;
	struct event_request streamed = *part;
	size_t first = live->events.count;

	streamed.is_streamed = true;
	if (resolve_events(&live->events, &streamed, &live->target, err))
		return -1;
	for (size_t i = first; i < live->events.count; i++) {
		live->events.events[i].request = whole;
		live->events.events[i].use = part->use;
	}
	return 0;
}

static bool is_trigger(const struct event *events, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (events[i].use == PART_FOR_TRIGGER && !strcmp(events[i].name, name))
			return true;
	return false;
}

/* A trigger is printed too, so it stands for a default probe of its name, and needs no other. */
static int add_defaults(struct live *live, struct error *err)
{
	struct event_list *list = &live->events;
	size_t first = list->count, kept = first;

	if (resolve_default_probes(list, &live->target, err) &&
	    !requests_find(&live->options->events, PART_FOR_TRIGGER))
		return -1;
	for (size_t i = first; i < list->count; i++) {
		if (is_trigger(list->events, first, list->events[i].name))
			event_release(&list->events[i]);
		else
			list->events[kept++] = list->events[i];
	}
	list->count = kept;
	return 0;
}

static int resolve(struct live *live, struct error *err)
{
	const struct live_options *options = live->options;
	const struct request_taker taker = { list_probes, take_request, live };

	for (size_t i = 0; i < options->events.count; i++)
		if (request_expand(&options->events.items[i], &taker, err))
			return -1;
	if (events_set_activities(live->events.events, live->events.count, err))
		return -1;
	if (requests_leave_defaults(&options->events) && add_defaults(live, err))
		return -1;
	if (options->sees_parking && resolve_parking_probes(&live->events, err))
		return -1;
	for (size_t i = 0; i < options->counters.count; i++)
		if (resolve_events(&live->counters,
				   &(struct event_request){ options->counters.items[i], NULL },
				   &live->target, err))
			return -1;
	topdown_arrange(&live->counters);
	if (try_groups(&live->counters, err))
		return -1;
	live->counted = xcalloc(live->counters.count, sizeof(*live->counted));
	for (size_t i = 0; i < live->counters.count; i++)
		live->counted[i] = &live->counters.events[i];
	return 0;
}

/* Probes that name their file are a target in themselves. Anything else takes -a to mean it. */
static int default_target(struct live *live, struct error *err)
{
	if (live->target.kind != TARGET_NONE)
		return 0;
	for (size_t i = 0; i < live->events.count; i++)
		if (live->events.events[i].kind != EVENT_PROBE)
			return fail_usage(
				err,
				"%s needs a target; give a command, -p PID, or -a for the whole system",
				live->events.events[i].use & PART_FOR_SPAN
					? live->events.events[i].request->events
					: live->events.events[i].name);
	live->target.kind = TARGET_SYSTEM;
	return 0;
}

/* Opening a FIFO waits for its reader, which the target should not have to pay for. */
static int await_reader(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) || !S_ISFIFO(status.st_mode))
		return -1;
	return open(path, O_WRONLY | O_CLOEXEC);
}

static void note_left_out(struct live *live)
{
	char *left_out AUTO_FREE = explain_left_out(&live->target);

	if (left_out)
		loss_notes_add(&live->notes, "%s", left_out);
}

/* Samples begin and end no spans, and would cost the other CPUs something. */
static void widen_cpus(struct live *live)
{
	for (size_t i = 0; live->options->marks_cuts && i < live->events.count; i++)
		if (live->events.events[i].kind != EVENT_COUNTER)
			live->target.cpus = (struct id_list){ 0 };
}

static int attach(struct live *live, struct error *err)
{
	const struct live_options *options = live->options;
	struct stream_options stream = {
		.request = { .target = &live->target,
			     .command_pid = watch_command_pid(live->watch),
			     .shortcuts = options->shortcuts,
			     .max_threads = options->max_threads },
		.buffer_bytes = options->buffer_bytes,
		.naming = options->naming,
		.task_events = options->task_events,
		.command_line = options->command_line,
		.notes = &live->notes,
	};

	if (resolve(live, err) || choose_capture(live, &stream.request.capture, err) ||
	    default_target(live, err))
		return -1;
	widen_cpus(live);
	live->fifo = await_reader(options->output_path);
	note_left_out(live);
	stream.request.streamed = live->events.events;
	stream.request.nr_streamed = live->events.count;
	stream.request.counted = live->counted;
	stream.request.nr_counted = live->counters.count;
	live->stream = stream_open(&stream, err);
	if (!live->stream)
		return -1;
	watch_on_loaded(live->watch, stream_load_hook(live->stream));
	note_warnings(live, &live->events);
	note_warnings(live, &live->counters);
	loss_notes_show(&live->notes);
	return 0;
}

/* Returns a sink_state, or -1. */
static int write_round(struct live *live, struct record_sink *sink, struct error *err)
{
	const struct record *record;

	loss_notes_show(&live->notes);
	if (loss_notes_write(&live->notes, sink, err))
		return -1;
	while ((record = stream_next(live->stream))) {
		int state = sink->write(sink, record, err);

		loss_tally_add(&live->tally, record);
		if (state != SINK_OPEN)
			return state;
	}
	return sink->flush(sink, stream_complete_ns(live->stream), err);
}

/* The command is left alone until the waits that are under way have been cut. */
static int write_last_rounds(struct live *live, struct record_sink *sink, struct error *err)
{
	int more;

	while ((more = stream_stop(live->stream, err)) > 0) {
		int state = write_round(live, sink, err);

		if (state != SINK_OPEN)
			return state;
	}
	watch_stop(live->watch);
	return more ?: write_round(live, sink, err);
}

static int pump(struct live *live, struct record_sink *sink, struct error *err)
{
	uint64_t deadline_ns = monotonic_ns() + ROUND_NS;
	int fds[STREAM_WAKE_FDS];

	stream_wake_fds(live->stream, fds);
	while (watch_wait(live->watch, deadline_ns, fds, STREAM_WAKE_FDS, NULL) == END_NONE) {
		int state;

		deadline_ns = monotonic_ns() + ROUND_NS;
		stream_poll(live->stream);
		state = write_round(live, sink, err);
		if (state != SINK_OPEN)
			return state;
	}
	return write_last_rounds(live, sink, err);
}

/*
 * The rings could overflow while a large file is emptied under a running command. So that is done
 * first, if the command is one that the kernel should be able to run.
 */
static bool must_clear_output_first(const struct live *live)
{
	const struct live_options *options = live->options;
	char *program AUTO_FREE = NULL;
	struct stat status;

	if (!live->target.command || !options->empties_output || !options->output_path ||
	    stat(options->output_path, &status) || status.st_size < SLOW_TO_EMPTY_BYTES)
		return false;
	program = find_executable(live->target.command[0], &(struct error){ 0 });
	return program;
}

static int start(struct live *live, struct record_sink *sink, struct error *err)
{
	if (must_clear_output_first(live) && sink->flush(sink, 0, err) < 0)
		return -1;
	return watch_start(live->watch, err) || sink->flush(sink, 0, err) < 0 ? -1 : 0;
}

/* A runtime that was told to end may name its code as it exits. */
static void await_late_names(struct live *live)
{
	const struct late_names *late = stream_info(live->stream)->late_names;

	if (late && late->are_wanted && late->nr_open_tickets)
		watch_await_command(live->watch, monotonic_ns() + LAST_NAMES_NS);
}

static int trace(struct live *live, sink_opener *open_sink, void *context, struct error *err)
{
	struct record_sink *sink = open_sink(context, stream_info(live->stream), err);
	struct error later;
	bool failed;

	close_fd(&live->fifo);
	if (!sink)
		return -1;
	failed = start(live, sink, err) || pump(live, sink, err) < 0;
	watch_stop(live->watch);
	await_late_names(live);
	stream_report(live->stream);
	failed = failed || loss_notes_write(&live->notes, sink, err);
	return sink->close(sink, failed ? &later : err) || failed ? -1 : 0;
}

int run_live(const struct live_options *options, sink_opener *open_sink, void *context,
	     struct error *err)
{
	const struct watch_options watched = {
		.timeout_ms = options->timeout_ms,
		.stdout_to_stderr = options->to_stdout,
		.output_fd = options->to_stdout ? STDOUT_FILENO : -1,
	};
	struct live live = { .options = options, .target = options->target, .fifo = -1 };
	struct run_outcome outcome;
	bool failed;

	watch_prepare_process();
	live.watch = watch_open(&live.target, &watched, err);
	if (!live.watch)
		return -1;
	failed = attach(&live, err) || trace(&live, open_sink, context, err);
	loss_notes_show(&live.notes);
	if (live.stream)
		stream_close(live.stream);
	/* The command may write to stderr until it ends, and the loss is to be the last line. */
	outcome = watch_finish(live.watch);
	loss_tally_report(&live.tally);

	close_fd(&live.fifo);
	loss_notes_free(&live.notes);
	free(live.counted);
	event_list_free(&live.counters);
	event_list_free(&live.events);
	return failed ? -1 : outcome.status;
}

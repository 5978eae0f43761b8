// SPDX-License-Identifier: MIT
#include "run/stat_run.h"

#include "base/clock.h"

/*
 * on_started() waits this long, as its own time would count in that of a command that is
 * quicker.
 */
#define START_NOTICE_NS (100 * NSEC_PER_MSEC)
/* A command that takes longer than this to end does so without probes. */
#define PROMPT_EXIT_NS (100 * NSEC_PER_MSEC)

enum {
	WAKE_SOURCES,
	WAKE_CONTROL,
};

struct loop {
	const struct run_request *request;
	struct counted_run *run;
	struct watch *watch; /* NULL once it is finished */
	struct tally interval;
	struct tally *open; /* where counts go now: `interval`, or without -I the total */
	uint64_t interval_ns;
	uint64_t start_ns; /* of the clock; in the future during a delay */
	uint64_t read_ns;  /* when the counters were last read */
	bool is_delayed;
	bool is_paused;	   /* until --control says otherwise */
	uint64_t pause_ns; /* how far the pause has been added to a tally */
	unsigned int nr_intervals;
	uint64_t notice_ns; /* when on_started() is due; NO_DEADLINE once it is done */
	enum run_end end;
	bool has_failed_output;
	struct error output_error;
};

static void finish_watch(struct loop *loop)
{
	if (!loop->watch)
		return;
	watch_stop(loop->watch);
	if (!watch_await_command(loop->watch, monotonic_ns() + PROMPT_EXIT_NS))
		sources_detach(&loop->run->sources);
	loop->run->outcome = watch_finish(loop->watch);
	loop->watch = NULL;
}

static void tally_pause(struct loop *loop, uint64_t now)
{
	if (loop->is_paused)
		loop->open->paused_ns += now - loop->pause_ns;
	loop->pause_ns = now;
}

static int read_counters(struct loop *loop, struct error *err)
{
	uint64_t now = MAX(monotonic_ns(), loop->read_ns);

	loop->open->length_ns += now - loop->read_ns;
	loop->read_ns = now;
	tally_pause(loop, now);
	return sources_collect(&loop->run->sources, loop->open, err);
}

/* A job is worth more than its counts, so it runs on when those cannot be written. */
static void give_up_output(struct loop *loop)
{
	loop->has_failed_output = true;
	if (!loop->request->chosen->target->command)
		loop->end = END_BY_TOOL;
	if (!loop->end)
		notes_say(loop->request->notes, "%s; the command runs on", loop->output_error.text);
}

static void notify_start(struct loop *loop)
{
	const struct run_request *request = loop->request;

	if (loop->notice_ns != NO_DEADLINE &&
	    request->on_started(request->context, &loop->output_error))
		give_up_output(loop);
	loop->notice_ns = NO_DEADLINE;
}

static void close_interval(struct loop *loop)
{
	const struct run_request *request = loop->request;

	notify_start(loop);
	if (!loop->has_failed_output &&
	    request->on_interval(request->context, &loop->interval, loop->nr_intervals,
				 loop->read_ns - loop->start_ns, &loop->output_error))
		give_up_output(loop);
	loop->nr_intervals++;
	if (request->wants_total)
		tally_merge(&loop->run->total, &loop->interval);
	tally_reset(&loop->interval);
}

static int switch_counters(struct loop *loop, bool on, struct error *err)
{
	/* A word from --control overrides what is left of a delay. */
	if (loop->is_delayed)
		loop->start_ns = loop->read_ns = monotonic_ns();
	loop->is_delayed = false;
	/* The switch itself is counted time, so that one thread never shows as more than a CPU. */
	tally_pause(loop, monotonic_ns());
	loop->is_paused &= !on;
	if (sources_enable(&loop->run->sources, on, err))
		return -1;
	tally_pause(loop, monotonic_ns());
	loop->is_paused = !on;
	notes_say(loop->request->notes, "events %s", on ? "enabled" : "disabled");
	return 0;
}

static int obey_control(struct loop *loop, struct error *err)
{
	struct control *control = loop->request->control;
	enum control_command command = control_next(control);

	if (command == CONTROL_NONE)
		return 0;
	if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) &&
	    switch_counters(loop, command == CONTROL_ENABLE, err))
		return -1;
	if (command == CONTROL_STOP) {
		loop->end = END_BY_TOOL;
		loop->run->was_stopped = true;
	}
	if (command == CONTROL_UNKNOWN)
		notes_add_loss(loop->request->notes,
			       "--control: ignored '%s'; send enable, disable, ping or stop",
			       control->word);
	control_acknowledge(control);
	return 0;
}

/* Ticks stay on the grid: a late one does not move the next, and one that was missed is gone. */
static uint64_t next_deadline(const struct loop *loop)
{
	if (loop->is_delayed)
		return loop->start_ns;
	if (!loop->interval_ns)
		return NO_DEADLINE;
	return loop->read_ns + loop->interval_ns -
	       (loop->read_ns - loop->start_ns) % loop->interval_ns;
}

/* Waits for one thing to happen, and sees to it. Sets loop->end if that ends the run. */
static int step(struct loop *loop, struct error *err)
{
	const int fds[] = {
		[WAKE_SOURCES] = loop->run->sources.wake_fd,
		[WAKE_CONTROL] = loop->request->control->fd,
	};
	unsigned int ready;

	loop->end = watch_wait(loop->watch, MIN(next_deadline(loop), loop->notice_ns), fds,
			       ARRAY_SIZE(fds), &ready);
	if (loop->end)
		return 0;
	if (ready & 1 << WAKE_SOURCES && sources_tend(&loop->run->sources, loop->open, err))
		return -1;
	if (ready & 1 << WAKE_CONTROL && obey_control(loop, err))
		return -1;
	if (!loop->end && monotonic_ns() >= loop->notice_ns)
		notify_start(loop);
	if (loop->end || monotonic_ns() < next_deadline(loop))
		return 0;
	if (loop->is_delayed)
		return switch_counters(loop, true, err);
	if (loop->nr_intervals + 1 == loop->request->timing.interval_count) {
		loop->end = END_BY_TOOL;
		return 0;
	}
	if (read_counters(loop, err))
		return -1;
	sources_explain_shortfalls(&loop->run->sources, loop->request->notes);
	close_interval(loop);
	return 0;
}

/* A command that still runs may take seconds to die, which the last interval does not wait for. */
static int wind_up(struct loop *loop, struct error *err)
{
	struct counted_run *run = loop->run;

	if (read_counters(loop, err))
		return -1;
	if (loop->is_delayed)
		notes_add_loss(loop->request->notes,
			       "the run ended before counting began; shorten -D (--delay)");
	sources_report(&run->sources, loop->request->notes);
	watch_stop(loop->watch);
	if (!loop->interval_ns || loop->end == END_TARGET_EXITED) {
		finish_watch(loop);
		if (sources_add_rusage(&run->sources, &run->outcome.usage, loop->open, err))
			return -1;
	}
	notify_start(loop);
	if (loop->interval_ns)
		close_interval(loop);
	return 0;
}

static int start(struct loop *loop, struct error *err)
{
	const struct run_request *request = loop->request;
	struct watch_options options = request->watch;
	struct sources *sources = &loop->run->sources;
	int delay_ms = request->timing.delay_ms;

	if (request->timing.timeout_ms)
		options.timeout_ms = request->timing.timeout_ms + MAX(delay_ms, 0);
	loop->watch = watch_open(request->chosen->target, &options, err);
	if (!loop->watch ||
	    sources_open(sources, request->chosen, watch_command_pid(loop->watch), delay_ms, err))
		return -1;
	request->on_ready(request->context);
	watch_on_loaded(loop->watch, sources_load_hook(sources));
	sources_explain(sources, request->chosen, request->notes);
	if (delay_ms)
		notes_say(request->notes, "events disabled");

	loop->is_delayed = delay_ms > 0;
	loop->start_ns = loop->read_ns = monotonic_ns() + MAX(delay_ms, 0) * NSEC_PER_MSEC;
	loop->is_paused = delay_ms == DELAY_FOR_EVER;
	loop->pause_ns = loop->start_ns;
	loop->notice_ns = request->chosen->target->command ? monotonic_ns() + START_NOTICE_NS : 0;
	if (sources_start(sources, err) || watch_start(loop->watch, err))
		return -1;
	loop->run->has_started = watch_has_started(loop->watch);
	return 0;
}

int count_run(const struct run_request *request, struct counted_run *run, struct error *err)
{
	struct loop loop = {
		.request = request,
		.run = run,
		.interval_ns = request->timing.interval_ms * NSEC_PER_MSEC,
	};
	int failed;

	*run = (struct counted_run){ .sources = NO_SOURCES };
	tally_init(&run->total, &request->chosen->shape);
	tally_init(&loop.interval, &request->chosen->shape);
	loop.open = loop.interval_ns ? &loop.interval : &run->total;

	failed = start(&loop, err);
	while (!failed && !loop.end)
		failed = step(&loop, err);
	if (!failed && run->has_started)
		failed = wind_up(&loop, err);
	finish_watch(&loop);
	tally_free(&loop.interval);
	if (failed || !loop.has_failed_output)
		return failed;
	*err = loop.output_error;
	return -1;
}

void counted_run_free(struct counted_run *run)
{
	sources_close(&run->sources);
	tally_free(&run->total);
}

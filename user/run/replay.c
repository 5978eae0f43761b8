// SPDX-License-Identifier: MIT
#include "run/replay.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/signals.h"
#include "model/loss.h"
#include "run/replay_files.h"

#define RECORDS_A_TICK 1024
#define PROGRESS_DELAY_NS (500 * NSEC_PER_MSEC)
#define PROGRESS_PERIOD_NS (200 * NSEC_PER_MSEC)
/* Ctrl-C reaches the writer of a pipe too, and this is how long it has to send what it holds. */
#define PIPE_GRACE_NS (2 * NSEC_PER_SEC)

struct replay {
	const struct replay_options *options;
	struct replay_files files;
	struct record_sink *sink;
	int sink_state; /* or -1, with `err` filled in */
	struct error *err;
	struct file_totals read; /* without what the window has left out */
	struct loss_notes notes;
	bool has_read_all;

	uint64_t progress_due_ns; /* or NO_DEADLINE */
	bool progress_shown;
	uint64_t stop_ns; /* or NO_DEADLINE */
	bool stopped;
};

static bool reads_a_pipe(const struct replay_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		if (!files->files[i].input.is_file)
			return true;
	}
	return false;
}

static void show_progress(struct replay *replay)
{
	uint64_t done = 0, size = 0;

	for (size_t i = 0; i < replay->files.count; i++) {
		done += replay->files.files[i].input.offset;
		size += replay->files.files[i].input.size;
	}
	stderr_printf("\rbtscript: read %" PRIu64 " events", replay->read.events);
	if (size && !reads_a_pipe(&replay->files))
		stderr_printf(", %.0f%%", 100.0 * MIN(done, size) / size);
	replay->progress_shown = true;
}

/* Does what is due by the clock. */
static void tick(struct replay *replay)
{
	uint64_t now = monotonic_ns();

	if (signal_caught().number && replay->stop_ns == NO_DEADLINE)
		replay->stop_ns = now + (reads_a_pipe(&replay->files) ? PIPE_GRACE_NS : 0);
	if (now >= replay->stop_ns)
		replay->stopped = true;
	if (now >= replay->progress_due_ns) {
		show_progress(replay);
		replay->progress_due_ns = now + PROGRESS_PERIOD_NS;
	}
}

/* What comes through a pipe may be live, so the sink must not sit on it. */
static bool on_wait(void *context, bool silent)
{
	struct replay *replay = context;

	if (!replay->sink)
		return false;
	tick(replay);
	/* Before the first event, a flush would replace the output of a call that may be wrong. */
	if (silent && replay->read.events && replay->sink_state == SINK_OPEN)
		replay->sink_state =
			replay->sink->flush(replay->sink, replay->read.span.last_ns, replay->err);
	return replay->stopped || replay->sink_state != SINK_OPEN;
}

static uint64_t complete_ns(const struct replay *replay)
{
	uint64_t end_ns = replay->has_read_all ? replay_files_end_ns(&replay->files) : 0;

	return MAX(replay->read.span.last_ns, end_ns);
}

static int pump(struct replay *replay)
{
	struct record_source *source = replay->files.source;
	/* A pipe is stopped at its end instead, so that its reader gives out what it holds. */
	bool may_stop = !reads_a_pipe(&replay->files);
	const struct record *record;

	for (unsigned int count = 1; replay->sink_state == SINK_OPEN; count++) {
		int got = source->next(source, &record, replay->err);

		if (got < 0)
			return -1;
		replay->has_read_all = !got;
		if (!got || replay->sink_state != SINK_OPEN)
			break;
		if (count == 1)
			signals_defer(true);
		file_totals_count(&replay->read, record);
		replay->sink_state = replay->sink->write(replay->sink, record, replay->err);
		if (count % RECORDS_A_TICK)
			continue;
		tick(replay);
		if (replay->stopped && may_stop)
			break;
	}
	if (replay->sink_state == SINK_OPEN)
		replay->sink_state =
			replay->sink->flush(replay->sink, complete_ns(replay), replay->err);
	return replay->sink_state < 0 ? -1 : 0;
}

static void report_outside(struct time_window range, struct time_window span)
{
	struct buf text AUTO(buf_free) = { 0 };

	if (range.first_ns)
		buf_printf(&text, TIME_FORMAT, TIME_PARTS(range.first_ns));
	buf_char(&text, ',');
	if (range.last_ns != UINT64_MAX)
		buf_printf(&text, TIME_FORMAT, TIME_PARTS(range.last_ns));
	if (window_is_empty(span))
		note("--time %s lies outside the input, which has no events", buf_string(&text));
	else
		note("--time %s lies outside the input, whose events are from " TIME_FORMAT
		     " to " TIME_FORMAT "; give absolute times, or percent",
		     buf_string(&text), TIME_PARTS(span.first_ns), TIME_PARTS(span.last_ns));
}

static int report(struct replay *replay)
{
	const struct replay_options *options = replay->options;
	struct file_totals totals = replay_files_skipped(&replay->files);
	bool damaged;

	file_totals_add(&totals, &replay->read);
	for (size_t i = 0; replay->has_read_all && !replay->stopped && i < options->nr_ranges; i++)
		if (!windows_overlap(options->ranges[i], totals.span))
			report_outside(options->ranges[i], totals.span);
	loss_notes_show(&replay->notes);
	damaged = replay_files_report(&replay->files);
	if (replay->stopped)
		note("interrupted before the end of the input");
	loss_tally_report(&(struct loss_tally){ .delivered = totals.events, .lost = totals.lost });
	return damaged ? STATUS_FAILED : 0;
}

static int play(struct replay *replay)
{
	struct error later;
	int result;

	/* A file is given up at once until its first record; the writer of a pipe is waited for. */
	signals_defer(reads_a_pipe(&replay->files));
	if (replay->options->progress && isatty(STDERR_FILENO))
		replay->progress_due_ns = monotonic_ns() + PROGRESS_DELAY_NS;
	result = pump(replay);
	if (replay->progress_shown)
		stderr_printf("\r\033[K");
	replay_files_notes(&replay->files, &replay->notes);
	result = result ?: loss_notes_write(&replay->notes, replay->sink, replay->err);
	if (replay->sink->close(replay->sink, result ? &later : replay->err) < 0 || result)
		return -1;
	return report(replay);
}

int run_replay(const struct replay_options *options, sink_opener *open_sink, void *context,
	       struct error *err)
{
	struct replay replay = {
		.options = options,
		.read = NO_TOTALS,
		.files = { .on_wait = on_wait, .wait_context = &replay },
		.err = err,
		.progress_due_ns = NO_DEADLINE,
		.stop_ns = NO_DEADLINE,
	};
	int status = -1;

	signals_catch(false);
	/* Both then come as errors of write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!replay_files_open(&replay.files, options,
			       options->window ? *options->window : ALL_TIME, err))
		replay.sink = open_sink(context, replay.files.source->info, err);
	if (replay.sink)
		status = play(&replay);
	replay_files_close(&replay.files);
	loss_notes_free(&replay.notes);
	return status;
}

/* With an empty window a reader gives nothing, and only adds up what it leaves out. */
static int read_totals(struct replay_files *files, const struct replay_options *options,
		       struct file_totals *totals, struct error *err)
{
	const struct record *record;

	if (replay_files_open(files, options, NO_TIME, err) ||
	    files->source->next(files->source, &record, err) < 0)
		return -1;
	*totals = replay_files_skipped(files);
	return 0;
}

int run_survey(const struct replay_options *options, survey_handler *handle, void *context,
	       struct error *err)
{
	struct replay_files files AUTO(replay_files_close) = { 0 };
	struct loss_notes notes AUTO(loss_notes_free) = { 0 };
	char *merged AUTO_FREE = NULL;
	struct survey survey;

	if (read_totals(&files, options, &survey.totals, err))
		return -1;
	merged = xasprintf("%zu files, merged", files.count);
	survey.info = files.source->info;
	survey.format = files.count == 1 ? files.files->reader->format : merged;
	if (handle(context, &survey, err))
		return -1;
	replay_files_notes(&files, &notes);
	loss_notes_show(&notes);
	return replay_files_report(&files) ? STATUS_FAILED : 0;
}

static bool is_pipe(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status))
		return false;
	return !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool names_a_pipe(const struct string_list *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		if (is_pipe(inputs->items[i]))
			return true;
	return false;
}

int replay_ahead(const struct replay_options *options, record_reviewer *review, void *context,
		 struct error *err)
{
	struct replay_files files AUTO(replay_files_close) = { 0 };
	const struct record *record;
	int state = SINK_OPEN;

	if (names_a_pipe(&options->inputs))
		return 0;
	if (replay_files_open(&files, options, options->window ? *options->window : ALL_TIME, err))
		return -1;
	while (state == SINK_OPEN && files.source->next(files.source, &record, err) > 0)
		state = review(context, record, err);
	return state < 0 ? -1 : 0;
}

int replay_time_span(const struct replay_options *options, struct time_window *span,
		     struct error *err)
{
	struct replay_files files AUTO(replay_files_close) = { 0 };
	struct file_totals totals;

	if (names_a_pipe(&options->inputs))
		return fail_usage(err,
				  "--time in percent needs the end of the input, and a pipe can "
				  "be read only once; give times in seconds");
	if (read_totals(&files, options, &totals, err))
		return -1;
	*span = totals.span;
	return 0;
}

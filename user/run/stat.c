// SPDX-License-Identifier: MIT
/* The order of runs: warm-ups, repeats and rivals, the hooks around each, and then the means. */
#include "run/stat.h"

#include <signal.h>
#include <unistd.h>

#include "base/backlog.h"
#include "base/mem.h"
#include "base/signals.h"
#include "host/process/tool_times.h"
#include "run/stat_output.h"
#include "run/stat_run.h"
#include "run/stat_subject.h"

#define PROGRESS_AFTER_NS NSEC_PER_SEC

struct series {
	const struct stat_options *options;
	struct subject *subjects;
	size_t nr_subjects;
	struct stat_output output;
	struct control control;
	uint64_t start_ns;

	/* The run under way. */
	struct subject *subject;
	unsigned int number; /* from 1, among the warm-ups or among the counted runs */
	bool is_warmup;

	bool is_stopped; /* through --control, or because nobody reads on */
	bool has_run;
	int status;
};

static bool is_over(const struct series *series)
{
	return series->is_stopped || signal_caught().number;
}

static bool repeats(const struct series *series)
{
	return series->options->repeat.runs != 1;
}

/* "run 2 of 5", for the caller to free. */
static char *name_run(const struct series *series)
{
	const struct repeat_options *repeat = &series->options->repeat;
	unsigned int planned = series->is_warmup ? repeat->warmups : repeat->runs;
	struct buf name = { 0 };

	buf_printf(&name, "%srun %u", series->is_warmup ? "warm-up " : "", series->number);
	if (planned != REPEAT_FOR_EVER)
		buf_printf(&name, " of %u", planned);
	if (series->nr_subjects > 1)
		buf_printf(&name, " of %s", series->subject->title);
	return buf_string(&name);
}

static void announce_run(struct series *series)
{
	const struct stat_options *options = series->options;
	const struct repeat_options *repeat = &options->repeat;
	uint64_t done = series->number - 1 + (series->is_warmup ? 0 : repeat->warmups);
	uint64_t left = (uint64_t)repeat->warmups + repeat->runs - done;
	uint64_t spent_ns = monotonic_ns() - series->start_ns;
	char *name AUTO_FREE = name_run(series);

	if (options->verbose && (repeats(series) || series->is_warmup)) {
		notes_say(&series->output.notes, "%s", name);
	} else if (done && repeat->runs != REPEAT_FOR_EVER && !options->timing.interval_ms &&
		   spent_ns >= PROGRESS_AFTER_NS) {
		notes_show_progress(&series->output.notes, name, spent_ns / done * left);
	}
}

static struct watch_options watch_options_of(const struct series *series)
{
	const char *path = series->options->output_path;

	return (struct watch_options){
		.stdout_to_stderr = path && !strcmp(path, "-"),
		.output_fd = series->output.file.fd,
	};
}

static int run_hook(struct series *series, const char *flag, const char *script, struct error *err)
{
	char *shell[] = { "/bin/sh", "-c", (char *)script, NULL };
	struct target target = { .kind = TARGET_COMMAND, .command = shell };
	struct watch_options options = watch_options_of(series);
	struct run_outcome outcome;
	uint64_t start_ns = monotonic_ns();
	struct watch *watch;
	int failed;

	if (!script)
		return 0;
	options.output_fd = -1;
	options.is_cleanup = !strcmp(flag, "--post");
	watch = watch_open(&target, &options, err);
	if (!watch)
		return -1;
	failed = watch_start(watch, err);
	if (!failed)
		watch_wait(watch, NO_DEADLINE, NULL, 0, NULL);
	outcome = watch_finish(watch);
	if (failed || !outcome.status ||
	    (signal_caught().number && signal_caught().time_ns > start_ns))
		return failed;

	char *name AUTO_FREE = name_run(series);

	return fail(err, "%s failed with status %d in %s; fix '%s'", flag, outcome.status, name,
		    script);
}

static struct sheet sheet_of(const struct series *series, const struct subject *subject,
			     enum sheet_kind kind, const struct tally *tally)
{
	return (struct sheet){
		.kind = kind,
		.tally = tally,
		.title = subject->title,
		.command = subject->command,
		.run = series->number,
		.seconds = subject->seconds,
	};
}

static void on_ready(void *context)
{
	struct series *series = context;

	subject_explain(series->subject, &series->output.notes);
	announce_run(series);
}

static int on_started(void *context, struct error *err)
{
	struct series *series = context;

	series->has_run = true;
	return stat_output_begin(&series->output, &series->subjects->chosen.shape, err);
}

static int on_interval(void *context, const struct tally *tally, unsigned int number,
		       uint64_t time_ns, struct error *err)
{
	struct series *series = context;
	struct sheet sheet = sheet_of(series, series->subject, SHEET_INTERVAL, tally);

	if (series->is_warmup)
		return 0;
	sheet.interval = number;
	sheet.time_ns = time_ns;
	if (stat_output_export(&series->output, tally, err))
		return -1;
	return stat_output_print(&series->output, sheet, err);
}

static bool prints_each_run(const struct stat_options *options)
{
	if (options->style.has_table && options->style.syntax != SYNTAX_PLAIN)
		return true;
	return options->repeat.runs <= 1 && (!options->timing.interval_ms || options->summary);
}

static int take_results(struct series *series, const struct counted_run *run, struct error *err)
{
	const struct stat_options *options = series->options;
	struct subject *subject = series->subject;
	struct sheet sheet = sheet_of(series, subject, SHEET_RUN, &run->total);

	if (repeats(series))
		subject_add_run(subject, &run->total);
	if (!options->timing.interval_ms && stat_output_export(&series->output, &run->total, err))
		return -1;
	sheet.has_usage = subject->target.kind == TARGET_COMMAND;
	sheet.user_ns = timeval_ns(run->outcome.usage.ru_utime);
	sheet.system_ns = timeval_ns(run->outcome.usage.ru_stime);
	return prints_each_run(options) ? stat_output_print(&series->output, sheet, err) : 0;
}

static int judge_run(struct series *series, const struct counted_run *run, struct error *err)
{
	const struct run_outcome *outcome = &run->outcome;

	series->status = outcome->status;
	series->is_stopped = run->was_stopped || outcome->end == END_READER_LEFT;
	if (!repeats(series) && !series->is_warmup) {
		if (outcome->signal && outcome->signal != SIGINT)
			notes_say(&series->output.notes, "%s: %s",
				  series->subject->target.command[0], strsignal(outcome->signal));
		return take_results(series, run, err);
	}
	/* A run that was cut short would spoil the means, unless it is all there is. */
	if (is_over(series) && (series->is_warmup || series->subject->runs.runs))
		return 0;
	if (outcome->status && !is_over(series)) {
		char *name AUTO_FREE = name_run(series);

		if (outcome->signal)
			error_set(err, outcome->status, 0, "%s failed: %s", name,
				  strsignal(outcome->signal));
		else
			error_set(err, outcome->status, 0, "%s failed with status %d", name,
				  outcome->status);
		return error_append(
			err, "; to repeat a command that fails, wrap it in sh -c '... || true'");
	}
	return series->is_warmup ? 0 : take_results(series, run, err);
}

static int count_once(struct series *series, struct error *err)
{
	const struct stat_options *options = series->options;
	const struct run_request request = {
		.chosen = &series->subject->chosen,
		.timing = options->timing,
		.watch = watch_options_of(series),
		.control = &series->control,
		.notes = &series->output.notes,
		.wants_total = options->summary || repeats(series),
		.on_ready = on_ready,
		.on_started = on_started,
		.on_interval = on_interval,
		.context = series,
	};
	struct counted_run run;
	int failed;

	if (options->repeat.sync)
		sync();
	if (subject_prepare(series->subject, options, err))
		return -1;
	failed = count_run(&request, &run, err);
	if (!failed && run.has_started)
		failed = judge_run(series, &run, err);
	counted_run_free(&run);
	return failed;
}

static int run_once(struct series *series, struct error *err)
{
	const struct repeat_options *repeat = &series->options->repeat;
	struct error ignored;
	int failed;

	/* What a stalled reader has not taken of one run must not pile up with the next. */
	backlog_drain();
	if (run_hook(series, "--pre", repeat->pre, err))
		return -1;
	/* With no results to print and nothing to undo, a signal need not wait for the set-up. */
	signals_defer(series->has_run || (repeat->pre && repeat->post));
	if (is_over(series))
		return 0;
	failed = count_once(series, err);
	/* --post may have to undo what --pre did. */
	return run_hook(series, "--post", repeat->post, failed ? &ignored : err) | failed;
}

/* The commands take turns, so that a drift in the machine's state falls on all alike. */
static int run_rounds(struct series *series, unsigned int count, struct error *err)
{
	for (series->number = 1; count == REPEAT_FOR_EVER || series->number <= count;
	     series->number++) {
		for (size_t i = 0; i < series->nr_subjects; i++) {
			series->subject = &series->subjects[i];
			if (is_over(series) || series->output.file.reader_left)
				return 0;
			if (run_once(series, err))
				return -1;
		}
	}
	return 0;
}

static int print_means(struct series *series, struct error *err)
{
	struct sheet *means AUTO_FREE = xcalloc(series->nr_subjects, sizeof(*means));
	struct subject *subjects = series->subjects;
	size_t count = 0;

	for (; count < series->nr_subjects && subjects[count].runs.runs; count++) {
		means[count] =
			sheet_of(series, &subjects[count], SHEET_MEANS, &subjects[count].runs);
		means[count].baseline = count ? means : NULL;
		if (stat_output_print(&series->output, means[count], err))
			return -1;
	}
	for (size_t i = 1; i < count && !series->options->quiet; i++)
		if (report_print_changes(&series->output.report, &means[i], err))
			return -1;
	for (size_t i = 0; i < count && count > 1; i++)
		subject_warn_of_outliers(&subjects[i], &series->output.notes);
	return 0;
}

/* A signal that came before or between runs ended no command, yet a shell's loop is to stop. */
static bool must_die_of_signal(const struct series *series)
{
	int number = signal_caught().number;

	if (!series->has_run)
		return number;
	return number == SIGINT && repeats(series) && !series->status;
}

static int run_series(struct series *series, struct error *err)
{
	const struct stat_options *options = series->options;
	struct error later;
	int failed = stat_output_open(&series->output, options, err);

	series->start_ns = monotonic_ns();
	series->is_warmup = true;
	if (!failed && options->repeat.warmups)
		failed = run_rounds(series, options->repeat.warmups, err);
	series->is_warmup = false;
	if (!failed)
		failed = run_rounds(series, options->repeat.runs, err);
	if (must_die_of_signal(series))
		signals_die_at_exit(signal_caught().number);
	/* The runs before a failure are still worth their means. The first failure is told. */
	failed |= print_means(series, failed ? &later : err);
	failed |= stat_output_close(&series->output, failed ? &later : err);
	return failed;
}

int run_stat(const struct stat_options *options, struct error *err)
{
	const struct string_list *rivals = &options->repeat.rivals;
	struct series series = {
		.options = options,
		.subjects = xcalloc(1 + rivals->count, sizeof(*series.subjects)),
		.control = NO_CONTROL,
	};
	int failed;

	watch_prepare_process();
	failed = options->control ? control_open(&series.control, options->control, err) : 0;
	for (size_t i = 0; !failed && i <= rivals->count; i++)
		failed = subject_init(&series.subjects[series.nr_subjects++], options,
				      i ? rivals->items[i - 1] : NULL, err);
	if (!failed)
		failed = run_series(&series, err);
	for (size_t i = 0; i < series.nr_subjects; i++)
		subject_free(&series.subjects[i]);
	free(series.subjects);
	control_close(&series.control);
	return failed ? -1 : series.status;
}

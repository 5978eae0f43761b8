// SPDX-License-Identifier: MIT
/* What btstat's flags imply, and the combinations that an option rule cannot express. */
#include <stdlib.h>
#include <unistd.h>

#include "cmd/btstat_options.h"
#include "stat/prometheus.h"

#define DEFAULT_COMPARED_RUNS 10

struct btstat_settings btstat_defaults(void)
{
	return (struct btstat_settings){
		.run = { .repeat.runs = 1, .style.big_numbers = true, .output_fd = STDERR_FILENO },
	};
}

void btstat_settings_free(struct btstat_settings *settings)
{
	common_options_free(&settings->common);
	id_list_free(&settings->run.target.cpus);
	formulas_free(&settings->run.counting.formulas);
	free(settings->run.counting.cgroups.items);
	free(settings->run.repeat.rivals.items);
	free(settings->run.prometheus.labels.items);
}

static bool has_cgroups(const struct count_options *counting)
{
	return counting->cgroups.count || counting->each_cgroup;
}

static int check_target(struct stat_options *run, struct error *err)
{
	struct target *target = &run->target;
	bool needs_system = run->cpu_list || has_cgroups(&run->counting);
	const char *first = target->command ? target->command[0] : "";

	if (needs_system && target->ids.count)
		return fail_usage(err, "%s and %s each name a target; keep one of them",
				  run->cpu_list ? "-C" : "a cgroup",
				  target->kind == TARGET_THREADS ? "-t" : "-p");
	if (needs_system || target->kind == TARGET_NONE)
		target->kind = TARGET_SYSTEM;
	if (!strcmp(first, "record") || !strcmp(first, "report"))
		return fail_usage(err,
				  "%s is a subcommand of perf stat that btstat does not have; "
				  "write the counts with -j -o FILE, or give the program's path",
				  first);
	return 0;
}

static int check_timing(struct stat_options *run, struct error *err)
{
	const struct timing *timing = &run->timing;

	if (!timing->interval_ms && (timing->interval_count || run->style.clears_screen))
		return fail_usage(err, "%s needs -I (--interval-print); add it",
				  timing->interval_count ? "--interval-count" : "--interval-clear");
	if (timing->delay_ms == DELAY_FOR_EVER && !run->control)
		return fail_usage(err, "-D -1 would never count; add --control to start it");
	return 0;
}

static int check_repeats(struct btstat_settings *settings, struct error *err)
{
	struct stat_options *run = &settings->run;
	struct repeat_options *repeat = &run->repeat;
	bool ends = run->target.command || run->timing.timeout_ms || run->timing.interval_count;

	if (repeat->rivals.count && !settings->has_repeat)
		repeat->runs = DEFAULT_COMPARED_RUNS;
	if (repeat->rivals.count && !run->target.command)
		return fail_usage(err, "--vs needs a command to compare with; add it at the end");
	if (repeat->runs == 1 && (repeat->rivals.count || run->style.has_table))
		return fail_usage(err, "%s needs -r (--repeat) with at least 2 runs; add it",
				  repeat->rivals.count ? "--vs" : "--table");
	if ((repeat->runs != 1 || repeat->warmups) && !ends)
		return fail_usage(err, "%s needs runs that end; add a command or --timeout",
				  repeat->runs != 1 ? "-r (--repeat)" : "--warmup");
	return 0;
}

static int check_grouping(struct btstat_settings *settings, struct error *err)
{
	struct stat_options *run = &settings->run;
	struct count_options *counting = &run->counting;
	const char *picks_threads = run->style.top	    ? "--top"
				    : run->style.sort	    ? "--sort"
				    : counting->all_threads ? "--all-threads"
							    : NULL;
	bool ids_change = run->repeat.runs != 1 && run->target.kind == TARGET_COMMAND;
	bool one_cgroup = !counting->each_cgroup && counting->cgroups.count <= 1 &&
			  !(counting->cgroups.count && strchr(counting->cgroups.items->names, ','));

	if (counting->grouping == BY_TARGET && (picks_threads || one_cgroup)) {
		if (run->prometheus.path)
			counting->grouping = BY_COMM;
		else if (picks_threads || settings->wide)
			counting->grouping = ids_change ? BY_COMM : BY_THREAD;
	}

	const char *flag = grouping_info(counting->grouping)->flag;

	if (picks_threads && !groups_threads(counting->grouping))
		return fail_usage(err, "%s cannot be used with %s; it is for rows of threads",
				  picks_threads, flag);
	if (flag && !groups_threads(counting->grouping) && run->target.kind != TARGET_SYSTEM)
		return fail_usage(err, "%s needs CPUs as the target; add -a or -C", flag);
	if ((counting->grouping == BY_THREAD || counting->grouping == BY_PROCESS) &&
	    (ids_change || run->repeat.rivals.count))
		return fail_usage(err,
				  "%s cannot be repeated on a command, whose ids differ in each "
				  "run; use --per-comm",
				  flag);
	/* The totals of a chosen target list all its threads, as perf's do. */
	counting->all_threads |= !run->timing.interval_ms && run->target.kind != TARGET_SYSTEM;
	if (counting->formulas.count && exposition_reserve(&run->prometheus, "metric", err))
		return -1;
	return exporter_check_labels(&run->prometheus, counting->grouping, err);
}

static void check_style(struct btstat_settings *settings)
{
	struct stat_options *run = &settings->run;
	struct report_style *style = &run->style;
	bool has_totals = run->summary || (run->timing.interval_ms && run->repeat.runs != 1);

	style->syntax = settings->json ? SYNTAX_JSON : style->separator ? SYNTAX_CSV : SYNTAX_PLAIN;
	style->layout = settings->wide		? LAYOUT_WIDE
			: settings->metric_only ? LAYOUT_METRICS
						: LAYOUT_LONG;
	style->has_intervals = run->timing.interval_ms;
	style->marks_summary = has_totals && !settings->no_csv_summary;
	style->has_noise = run->repeat.runs != 1;
	style->has_commands = run->repeat.rivals.count;
	/* Only plain output has a footer to give the time in. */
	run->counting.adds_duration =
		style->syntax != SYNTAX_PLAIN && (run->counting.no_defaults || style->has_commands);
	/* A metric is printed under a count, so there must be one. */
	for (size_t i = 0; i < run->counting.formulas.count; i++)
		run->counting.adds_duration |=
			run->counting.no_defaults && !run->counting.formulas.items[i].nr_terms;
}

int check_options(struct btstat_settings *settings, struct error *err)
{
	struct stat_options *run = &settings->run;

	run->counting.events = settings->common.events;
	run->counting.max_threads = settings->common.max_threads;
	run->timing.timeout_ms = settings->common.timeout_ms;
	if (check_target(run, err) || check_timing(run, err) || check_repeats(settings, err) ||
	    check_grouping(settings, err))
		return -1;
	check_style(settings);
	return 0;
}

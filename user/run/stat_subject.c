// SPDX-License-Identifier: MIT
#include "run/stat_subject.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/suggest.h"
#include "host/process/threads.h"
#include "run/stat_metrics.h"

static char *join_words(char *const *words)
{
	struct buf line = { 0 };

	for (size_t i = 0; words[i]; i++)
		buf_printf(&line, "%s%s", i ? " " : "", words[i]);
	return buf_string(&line);
}

static char *title_of(const struct subject *subject, const struct stat_options *options)
{
	const struct target *target = &subject->target;
	const char *cpu_list = options->cpu_list;
	struct buf title = { 0 };

	if (target->kind == TARGET_COMMAND || options->repeat.rivals.count)
		return xasprintf("'%s'", subject->command);
	if (target->kind == TARGET_SYSTEM)
		return cpu_list ? xasprintf("'CPU(s) %s'", cpu_list) : xstrdup("'system wide'");
	buf_printf(&title, "%s id '", target->kind == TARGET_THREADS ? "thread" : "process");
	for (size_t i = 0; i < target->ids.count; i++)
		buf_printf(&title, "%s%u", i ? "," : "", target->ids.ids[i]);
	buf_char(&title, '\'');
	return buf_string(&title);
}

/* The first command runs without a shell, so a fair rival does too unless it needs one. */
static int split_rival(struct subject *subject, const char *rival, struct error *err)
{
	int result = wordexp(rival, &subject->words, WRDE_NOCMD);

	if (result == WRDE_SYNTAX)
		return fail_usage(err, "--vs: cannot read the command %s; check its quotes", rival);
	if (!result && !subject->words.we_wordc)
		return fail_usage(err, "--vs: the command is empty; give one to compare with");
	subject->target.command = subject->words.we_wordv;
	if (result || strchr(subject->words.we_wordv[0], '=')) {
		subject->shell[0] = "/bin/sh";
		subject->shell[1] = "-c";
		subject->shell[2] = subject->command;
		subject->target.command = subject->shell;
	}
	return 0;
}

static int check_sort(const struct columns *columns, const char *heading, struct error *err)
{
	struct suggestions near = { .typed = heading };
	size_t column = columns_find(columns, heading);

	if (column != NO_COLUMN && !columns->items[column].supported)
		return fail_usage(err, "--sort: this machine cannot count %s; choose another event",
				  heading);
	if (column != NO_COLUMN)
		return 0;
	for (size_t i = 0; i < columns->count; i++)
		suggest_consider(&near, columns->items[i].heading);
	error_set(err, STATUS_USAGE, 0, "--sort: %s is not among the events", heading);
	return suggest_append(&near, "add it with -e, and name it as it is printed", err);
}

static int make_plan(struct subject *subject, const struct stat_options *options, struct error *err)
{
	subject->has_plan = true;
	if (stat_events_init(&subject->chosen, &options->counting, &subject->target, err))
		return -1;
	tally_init(&subject->runs, &subject->chosen.shape);
	if (stat_metrics_check_names(&subject->chosen.shape, &options->style, err))
		return -1;
	if (options->style.sort)
		return check_sort(&subject->chosen.shape.columns, options->style.sort, err);
	return 0;
}

/* --pre may build the probed files, or point a link or the loader at others. */
static bool probes_depend_on_pre(const struct stat_options *options)
{
	return options->repeat.pre && names_probes(&options->counting);
}

int subject_prepare(struct subject *subject, const struct stat_options *options, struct error *err)
{
	if (!subject->has_plan)
		return make_plan(subject, options, err);
	if ((!subject->target.ids.count && probes_depend_on_pre(options)) ||
	    stat_events_has_stale_probes(&subject->chosen))
		return stat_events_renew_probes(&subject->chosen, err);
	return 0;
}

int subject_init(struct subject *subject, const struct stat_options *options, const char *rival,
		 struct error *err)
{
	char **command = options->target.command;

	*subject = (struct subject){ .target = options->target };
	subject->command = rival ? xstrdup(rival) : command ? join_words(command) : NULL;
	subject->title = title_of(subject, options);
	if (rival && split_rival(subject, rival, err))
		return -1;
	return probes_depend_on_pre(options) ? 0 : make_plan(subject, options, err);
}

void subject_free(struct subject *subject)
{
	tally_free(&subject->runs);
	stat_events_free(&subject->chosen);
	wordfree(&subject->words);
	free(subject->seconds);
	free(subject->command);
	free(subject->title);
}

void subject_add_run(struct subject *subject, const struct tally *run)
{
	size_t count = subject->runs.runs;

	*ARRAY_PUSH(subject->seconds, count) = (double)run->length_ns / NSEC_PER_SEC;
	tally_add_run(&subject->runs, run);
}

void subject_explain(struct subject *subject, struct notes *notes)
{
	char *left_out AUTO_FREE =
		subject->is_explained ? NULL : explain_left_out(&subject->target);

	subject->is_explained = true;
	if (left_out && notes_are_muted(notes))
		notes_add_loss(notes, "%s", left_out);
	else if (left_out)
		notes_advise(notes, "%s", left_out);
	stat_events_explain(&subject->chosen, notes);
	if (subject->shell[0])
		notes_advise(notes, "%s needs a shell, which is counted with it", subject->title);
}

void subject_warn_of_outliers(const struct subject *subject, struct notes *notes)
{
	size_t worst;
	size_t outliers = count_outliers(subject->seconds, subject->runs.runs, &worst);

	if (outliers)
		notes_advise(notes, "%zu of %u runs of %s %s, run %zu the most (%.6f s); %s",
			     outliers, subject->runs.runs, subject->title,
			     outliers == 1 ? "is an outlier" : "are outliers", worst + 1,
			     subject->seconds[worst],
			     worst ? "try again on a quieter machine"
				   : "fill the caches with --warmup");
}

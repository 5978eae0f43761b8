// SPDX-License-Identifier: MIT
#include "cmd/btscript_table.h"

#include "script/formats.h"

struct flag {
	bool given;
	const char *name;
};

#define FIRST_GIVEN(...) first_given((const struct flag[]){ __VA_ARGS__, { true, NULL } })

static const char *first_given(const struct flag *flag)
{
	while (!flag->given)
		flag++;
	return flag->name;
}

static int check_beside(const struct btscript_settings *settings, const char *flag,
			struct error *err)
{
	const struct script_options *script = &settings->chain.script;
	const struct style *style = &script->style;
	const char *other = FIRST_GIVEN({ script->per_event, "--per-event-dump" },
					{ style->show_lost, "--show-lost-events" },
					{ style->show_tasks, "--show-task-events" });

	if (settings->chain.recording)
		return fail_usage(err,
				  "%s cannot be used with -w; record first, then give it to "
				  "btscript -i FILE",
				  flag);
	if (other)
		return fail_usage(err, "%s cannot be used with %s; drop one of them", flag, other);
	if (!format_can(style, SHOWS_SUMS))
		return fail_usage(err, "%s has no place in %s output; drop one of them", flag,
				  formats[style->format].name);
	return 0;
}

static int check_details(const struct btscript_settings *settings, bool has_rows, struct error *err)
{
	const struct table_options *table = &settings->chain.table;
	const char *detail = FIRST_GIVEN({ table->top, "--top" }, { table->sort, "--sort" },
					 { table->max_keys, "--max-keys" });

	if (detail && !has_rows)
		return fail_usage(err, "%s is for the rows of a table; add --by KEY", detail);
	if (table->is_bare_histogram && !settings->common.events.count &&
	    !settings->replay.inputs.count)
		return fail_usage(err, "--hist needs durations or a value; add --begin and --end, "
				       "--span or --value");
	if (table->is_bare_histogram && settings->chain.why.is_wanted)
		return fail_usage(err,
				  "--why goes under the rows of a table; add --by all to --hist");
	if (settings->chain.script.style.clears_screen &&
	    settings->chain.script.style.format != FORMAT_TEXT)
		return fail_usage(err, "--interval-clear is for text; drop it");
	return 0;
}

int btscript_choose_table(struct btscript_settings *settings, struct error *err)
{
	struct table_options *table = &settings->chain.table;
	const struct script_options *script = &settings->chain.script;
	bool is_weight = format_can(&script->style, SHOWS_WEIGHTS);
	const char *with_rows = FIRST_GIVEN(
		{ table->keys.are_given && !format_can(&script->style, SHOWS_LABELS), "--by" },
		{ table->value && !is_weight, "--value" }, { table->interval_ms, "-I" },
		{ settings->chain.prometheus.path, "--prometheus" });
	const char *flag = with_rows ?: table->has_histogram ? "--hist" : NULL;

	table->is_wanted = flag;
	table->is_bare_histogram = flag && !with_rows;
	table->is_live = settings->job == JOB_TRACE;
	table->fits_terminal =
		script->style.clears_screen && (!script->output || !strcmp(script->output, "-"));
	if ((flag && check_beside(settings, flag, err)) || check_details(settings, with_rows, err))
		return -1;
	if (with_rows && !table->keys.are_given && !table->value && !table->has_histogram)
		return option_table_keys(&table->keys, field_name(F_EVENT), err);
	return 0;
}

// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>

#include "base/mem.h"
#include "base/output.h"
#include "cmd/btscript_options.h"
#include "cmd/btscript_waits.h"
#include "script/header.h"
#include "stages/event_choice.h"

static int review_choice(void *choice, const struct record *record, struct error *err)
{
	return event_choice_check(choice, record, err);
}

/* It may take a second pass over the input, which only a file that is at stake is worth. */
static int check_choice(const struct btscript_settings *settings, struct event_choice *choice,
			struct error *err)
{
	if (settings->live.to_stdout || event_choice_is_checked(choice))
		return 0;
	return replay_ahead(&settings->replay, review_choice, choice, err);
}

/* For a file. In a live run the kernel has done this part. */
static int append_choice(struct chain *chain, const struct btscript_settings *settings,
			 struct error *err)
{
	const struct live_options *asked = &settings->live;
	struct event_choice *choice;

	if (!asked->events.count && !asked->counters.count)
		return 0;
	choice = event_choice_append(chain, &asked->events, &asked->counters,
				     settings->chain.spans.has_spans, err);
	return choice ? check_choice(settings, choice, err) : -1;
}

static struct record_sink *open_chain(void *context, const struct stream_info *info,
				      struct error *err)
{
	struct btscript_settings *settings = context;
	struct grid *grid = &settings->chain.grid;
	struct chain chain;

	chain_start(&chain, info);
	if (settings->job == JOB_TRACE)
		*grid = (struct grid){ true, info->start_ns };
	else if (settings->chain.table.interval_ms)
		grid_finder_append(&chain, grid);
	if (settings->job == JOB_REPLAY &&
	    (btscript_check_why(settings, info, err) || append_choice(&chain, settings, err) ||
	     btscript_check_wakers(settings, chain.info, err)))
		return chain_end(&chain, NULL);
	return chain_complete(&chain, &settings->chain, &settings->live.events, err);
}

static int trace(struct btscript_settings *settings, char **argv, struct error *err)
{
	struct buf command_line AUTO(buf_free) = { 0 };
	struct live_options options = settings->live;

	for (char **word = argv; *word; word++)
		buf_printf(&command_line, "%s%s", word == argv ? "" : " ", *word);
	options.command_line = buf_string(&command_line);
	options.shortcuts = chain_shortcuts(&settings->chain);
	return run_live(&options, open_chain, settings, err);
}

static int replay(struct btscript_settings *settings, struct error *err)
{
	struct time_ranges *times = &settings->chain.selection.times;
	struct replay_options options = settings->replay;
	struct time_window *ranges AUTO_FREE = xcalloc(times->count, sizeof(*ranges));
	struct time_window window;

	options.ranges = ranges;
	for (size_t i = 0; !times->relative && i < times->count; i++)
		ranges[options.nr_ranges++] =
			(struct time_window){ times->items[i].first, times->items[i].last };
	if (times->relative) {
		if (replay_time_span(&options, &window, err))
			return -1;
		time_ranges_anchor(times, (struct time_range){ .first = window.first_ns,
							       .last = window.last_ns });
		chain_options_fit(&settings->chain);
	}
	if (times->count) {
		struct time_range hull = time_ranges_hull(times);

		/* What a span or --with takes from an earlier event may lie anywhere before. */
		window.first_ns =
			settings->chain.spans.has_spans ||
					requests_find(&settings->live.events, PART_FOR_WITH)
				? 0
				: hull.first;
		/* The wait that a span hangs in may end at any time after. */
		window.last_ns = settings->chain.spans.unended && settings->chain.why.is_wanted
					 ? UINT64_MAX
					 : hull.last;
		options.window = &window;
	}
	return run_replay(&options, open_chain, settings, err);
}

static int describe(void *context, const struct survey *survey, struct error *err)
{
	const struct btscript_settings *settings = context;
	const struct file_totals *file = &survey->totals;
	struct header_totals totals = { survey->format, file->events, file->lost,
					file->span.first_ns, file->span.last_ns };
	struct output output;

	if (output_open(&output, settings->chain.script.output, O_TRUNC, 0666, err))
		return -1;
	header_format(survey->info, &totals, &output.buf);
	return output_close(&output, err);
}

static int run(struct btscript_settings *settings, int argc, char **argv, struct error *err)
{
	enum parse_result parsed = tool_parse(&btscript_tool, argc, argv, settings,
					      &settings->common, &settings->live.target, err);

	if (parsed != PARSE_RUN)
		return parsed == PARSE_DONE ? 0 : -1;
	settings->live.naming.symfs = settings->common.symfs;
	if (btscript_check(settings, err))
		return -1;
	if (settings->job == JOB_TRACE)
		return trace(settings, argv, err);
	signal(SIGPIPE, SIG_IGN);
	if (settings->job == JOB_DESCRIBE)
		return run_survey(&settings->replay, describe, settings, err);
	return replay(settings, err);
}

int main(int argc, char **argv)
{
	struct btscript_settings settings = { 0 };
	struct error err;
	int status = run(&settings, argc, argv, &err);

	common_options_free(&settings.common);
	table_keys_free(&settings.chain.table.keys);
	free(settings.chain.prometheus.labels.items);
	selection_free(&settings.chain.selection);
	free(settings.live.counters.items);
	free(settings.replay.inputs.items);
	return tool_exit(status, &err);
}

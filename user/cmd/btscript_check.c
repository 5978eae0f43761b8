// SPDX-License-Identifier: MIT
/* What btscript does, given what. */
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/btscript_options.h"
#include "recording/writer.h"
#include "script/event_names.h"

static const char *const format_names[] = {
	[FORMAT_TEXT] = "text",	    [FORMAT_JSON] = "json",	[FORMAT_CSV] = "csv",
	[FORMAT_FOLDED] = "folded", [FORMAT_CHROME] = "chrome",
};

static int choose_format(struct btscript_settings *settings, struct error *err)
{
	struct style *style = &settings->script.style;
	enum format implied = settings->json	 ? FORMAT_JSON
			      : style->separator ? FORMAT_CSV
						 : FORMAT_TEXT;

	style->format = settings->format ? FORMAT_TEXT : implied;
	while (settings->format && strcmp(settings->format, format_names[style->format]) != 0)
		if (++style->format == ARRAY_SIZE(format_names))
			return fail_usage(err,
					  "--format: unknown format '%s'; use text, json, csv, "
					  "folded or chrome",
					  settings->format);
	if (implied != FORMAT_TEXT && implied != style->format)
		return fail_usage(err, "--format %s cannot be used with %s; drop one of them",
				  settings->format, settings->json ? "-j" : "-x");
	style->separator = style->separator ?: ",";
	return 0;
}

#define IN(format) (1U << FORMAT_##format)
#define IN_LINES (IN(TEXT) | IN(JSON) | IN(CSV))

static int check_format(const struct btscript_settings *settings, struct error *err)
{
	const struct style *style = &settings->script.style;
	const struct {
		bool given;
		unsigned int formats;
		const char *flag;
	} uses[] = {
		{ settings->script.spans.histogram, IN_LINES, "--hist" },
		{ settings->reltime, IN_LINES, "--reltime" },
		{ settings->deltatime, IN_LINES, "--deltatime" },
		{ style->delta_scope, IN_LINES, "--delta-by" },
		{ style->header, IN(TEXT) | IN(CSV), "--header" },
		{ settings->header_only, IN(TEXT), "--header-only" },
		{ style->show_tasks, IN(TEXT) | IN(JSON), "--show-task-events" },
		{ style->show_lost, IN(TEXT) | IN(JSON) | IN(CHROME), "--show-lost-events" },
		{ settings->live.counters.count, ~IN(FOLDED), "--counters" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].given && !(uses[i].formats & 1U << style->format))
			return fail_usage(err, "%s has no place in %s output; drop one of them",
					  uses[i].flag, format_names[style->format]);
	return 0;
}

static int choose_time_mode(struct btscript_settings *settings, struct error *err)
{
	struct style *style = &settings->script.style;
	bool has_column = fields_asked(&style->fields) & FIELD(DELTATIME);
	bool is_delta = settings->deltatime || (style->delta_scope && !has_column);

	if (is_delta && settings->reltime)
		return fail_usage(err,
				  "--reltime cannot be used with --delta-by; add -F +deltatime "
				  "to see both");
	style->time_mode = is_delta	       ? TIME_DELTA
			   : settings->reltime ? TIME_RELATIVE
					       : TIME_ABSOLUTE;
	if (!style->nanoseconds)
		time_ranges_widen(&settings->script.selection.times);
	return 0;
}

static int choose_job(struct btscript_settings *settings, struct error *err)
{
	const struct span_options *spans = &settings->script.spans;
	struct event_requests *events = &settings->common.events;
	struct target *target = &settings->live.target;
	bool has_own_events = events->count;
	int name_files;

	if (spans->begin && (request_span_events(events, spans->begin, err) ||
			     request_span_events(events, spans->end, err)))
		return -1;
	if (settings->cgroup) {
		target->kind = TARGET_CGROUP;
		target->cgroup = settings->cgroup;
	}
	if (target->kind != TARGET_NONE && settings->replay.inputs.count)
		return fail_usage(err, "-i reads a file, so it takes no target; drop the command, "
				       "-p, -t, -a or --cgroup, or select with --pid or --tid");
	settings->job = target->kind != TARGET_NONE ? JOB_TRACE : JOB_REPLAY;
	if (settings->job == JOB_TRACE || settings->replay.inputs.count || !events->count)
		return 0;

	name_files = requests_name_files(events, err);
	if (name_files > 0) {
		target->kind = TARGET_SYSTEM;
		settings->job = JOB_TRACE;
	} else if (!name_files && has_own_events) {
		return fail_usage(err, "-e needs a target; add a command, -p PID, -a for the whole "
				       "system, or -i FILE");
	}
	return name_files < 0 ? -1 : 0;
}

static int plan_trace(struct btscript_settings *settings, struct error *err)
{
	const struct script_options *script = &settings->script;
	struct live_options *live = &settings->live;
	bool is_folded = script->style.format == FORMAT_FOLDED;

	if (settings->header_only || script->selection.times.relative)
		return fail_usage(err, "%s needs a file; record with -w FILE, then read it with -i",
				  settings->header_only ? "--header-only" : "--time in percent");
	live->timeout_ms = settings->common.timeout_ms;
	live->max_threads = settings->common.max_threads;
	live->call_graph = settings->call_graph.mode;
	live->stack_bytes = settings->call_graph.stack_bytes;
	if (!live->call_graph && (settings->frame_pointers || is_folded))
		live->call_graph = CALL_GRAPH_FP;
	/* A span may begin on any CPU. */
	if (!script->spans.begin)
		live->target.cpus = script->selection.cpus;
	/* What is kept for a thread ends with it. */
	live->task_events = settings->recording || script->style.show_tasks ||
			    (script->spans.begin ? !script->spans.key : live->counters.count) ||
			    script->style.delta_scope == DELTA_THREAD ||
			    script->style.delta_scope == DELTA_PROCESS;
	return 0;
}

static const char *default_input(void)
{
	return access("btscript.data", F_OK) ? "perf.data" : "btscript.data";
}

static bool is_same_file(const char *input, const char *output)
{
	struct stat in, out;

	return !(strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in)) &&
	       !stat(output, &out) && S_ISREG(in.st_mode) && in.st_dev == out.st_dev &&
	       in.st_ino == out.st_ino;
}

static int plan_replay(struct btscript_settings *settings, struct error *err)
{
	const struct live_options *live = &settings->live;
	const struct string_list *inputs = &settings->replay.inputs;
	const struct {
		bool given;
		const char *flag;
	} live_only[] = {
		{ live->frequency_hz, "--freq" },
		{ live->period, "--period" },
		{ settings->frame_pointers, "-g" },
		{ settings->call_graph.mode, "--call-graph" },
		{ live->max_string, "--strlen" },
		{ live->buffer_bytes, "--buffer-size" },
		{ settings->common.max_threads, "--max-threads" },
		{ settings->common.no_inherit, "--no-inherit" },
		{ settings->common.probe_scope, "--probe-scope" },
		{ settings->common.kernel_returns, "--kernel-returns" },
		{ settings->common.timeout_ms, "--timeout" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(live_only); i++)
		if (live_only[i].given)
			return fail_usage(err, "%s is for tracing, not for reading a file; %s",
					  live_only[i].flag,
					  inputs->count ? "drop it"
							: "add a command, -p PID or -a");
	for (size_t i = 0; settings->script.output && i < MAX(inputs->count, 1); i++) {
		const char *input = inputs->count ? inputs->items[i] : default_input();

		if (!settings->script.per_event && is_same_file(input, settings->script.output))
			return fail_usage(err, "-o %s would overwrite the input; name another file",
					  settings->script.output);
	}
	if (settings->header_only)
		settings->job = JOB_DESCRIBE;
	return 0;
}

static int plan_output(struct btscript_settings *settings, struct error *err)
{
	const struct string_list *inputs = &settings->replay.inputs;
	struct script_options *script = &settings->script;
	bool to_stdout;

	if (script->per_event && script->output && !strcmp(script->output, "-"))
		return fail_usage(err, "--per-event-dump writes files; give -o a name for them");
	if (script->per_event && !script->output) {
		if (inputs->count && strcmp(inputs->items[0], "-") != 0)
			script->output = inputs->items[0];
		else if (settings->job == JOB_REPLAY && !inputs->count)
			script->output = default_input();
		else
			script->output = "btscript.data";
	}
	script->output = script->output ?: "-";
	to_stdout = !strcmp(settings->recording ?: script->output, "-");
	settings->live.to_stdout = to_stdout;
	settings->live.empties_output = !settings->recording;
	if (!to_stdout && !script->per_event)
		settings->live.output_path = settings->recording ?: script->output;
	/* The reader of a pipe may be drawing on the same terminal. */
	settings->replay.progress = !to_stdout || lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
	return 0;
}

static void plan_naming(struct btscript_settings *settings)
{
	const struct style *style = &settings->script.style;
	unsigned int asked = fields_asked(&style->fields);
	struct naming *naming = &settings->live.naming;

	naming->ip = asked & PLACE_FIELDS & ~FIELD(IP) || style->format == FORMAT_FOLDED;
	naming->srcline = asked & FIELD(SRCLINE);
	naming->inlines = !settings->no_inline;
	if (settings->recording)
		*naming = naming_for_recording(*naming);
	settings->replay.naming = *naming;
}

int btscript_check(struct btscript_settings *settings, struct error *err)
{
	if (choose_format(settings, err) || check_format(settings, err) ||
	    choose_time_mode(settings, err) || choose_job(settings, err) ||
	    (settings->job == JOB_TRACE ? plan_trace : plan_replay)(settings, err))
		return -1;
	settings->live.events = settings->common.events;
	plan_naming(settings);
	return plan_output(settings, err);
}

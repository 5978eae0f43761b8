// SPDX-License-Identifier: MIT
/* What btscript does, given what. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/terminal.h"
#include "cmd/btscript_flight.h"
#include "cmd/btscript_options.h"
#include "cmd/btscript_spans.h"
#include "cmd/btscript_table.h"
#include "cmd/btscript_waits.h"
#include "recording/writer.h"
#include "script/formats.h"
#include "stages/event_names.h"

static int find_format(const char *name, enum format *format, struct error *err)
{
	struct buf known AUTO(buf_free) = { 0 };

	for (enum format i = 0; i < NR_FORMATS; i++) {
		if (!strcmp(name, formats[i].name)) {
			*format = i;
			return 0;
		}
		buf_printf(&known, "%s%s",
			   !i			? ""
			   : i + 1 < NR_FORMATS ? ", "
						: " or ",
			   formats[i].name);
	}
	return fail_usage(err, "--format: unknown format '%s'; use %s", name, buf_string(&known));
}

static int choose_format(struct btscript_settings *settings, struct error *err)
{
	struct style *style = &settings->chain.script.style;
	enum format implied = settings->json	 ? FORMAT_JSON
			      : style->separator ? FORMAT_CSV
						 : FORMAT_TEXT;

	style->format = implied;
	if (settings->format && find_format(settings->format, &style->format, err))
		return -1;
	if (implied != FORMAT_TEXT && implied != style->format)
		return fail_usage(err, "--format %s cannot be used with %s; drop one of them",
				  settings->format, settings->json ? "-j" : "-x");
	style->separator = style->separator ?: ",";
	return 0;
}

static int check_format(const struct btscript_settings *settings, struct error *err)
{
	const struct style *style = &settings->chain.script.style;
	const struct {
		bool given;
		enum format_ability needs;
		const char *flag;
	} uses[] = {
		{ settings->reltime, SHOWS_DELTAS, "--reltime" },
		{ settings->deltatime, SHOWS_DELTAS, "--deltatime" },
		{ settings->chain.deltas.is_scoped, SHOWS_DELTAS, "--delta-by" },
		{ style->slice_name, SHOWS_SLICES, "--name" },
		{ style->header, SHOWS_HEADER, "--header" },
		{ settings->header_only, SHOWS_TOTALS, "--header-only" },
		{ style->show_tasks, SHOWS_TASKS, "--show-task-events" },
		{ style->show_lost, SHOWS_LOSSES, "--show-lost-events" },
		{ settings->live.counters.count, SHOWS_COUNTERS, "--counters" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].given && !format_can(style, uses[i].needs))
			return fail_usage(err, "%s has no place in %s output; drop one of them",
					  uses[i].flag, formats[style->format].name);
	return 0;
}

static int choose_time_mode(struct btscript_settings *settings, struct error *err)
{
	struct style *style = &settings->chain.script.style;
	const struct delta_options *deltas = &settings->chain.deltas;
	unsigned int asked = fields_asked(&style->fields);
	bool is_delta = settings->deltatime || (deltas->is_scoped && !(asked & FIELD(DELTATIME)));

	if (is_delta && settings->reltime)
		return fail_usage(err,
				  "--reltime cannot be used with --delta-by; add -F +deltatime "
				  "to see both");
	style->time_mode = is_delta	       ? TIME_DELTA
			   : settings->reltime ? TIME_RELATIVE
					       : TIME_ABSOLUTE;
	if (!style->nanoseconds)
		time_ranges_widen(&settings->chain.selection.times);
	return 0;
}

/* Where one hit is both, --with must have it before a span begins. */
static void put_with_first(struct event_requests *requests)
{
	for (size_t i = 0, first = 0; i < requests->count; i++) {
		struct event_request request = requests->items[i];

		if (request.use != PART_FOR_WITH)
			continue;
		memmove(&requests->items[first + 1], &requests->items[first],
			(i - first) * sizeof(request));
		requests->items[first++] = request;
	}
}

static int choose_job(struct btscript_settings *settings, struct error *err)
{
	struct event_requests *events = &settings->common.events;
	struct target *target = &settings->live.target;
	bool has_own_events = false;
	int name_files;

	for (size_t i = 0; i < events->count; i++)
		has_own_events |= !events->items[i].use;
	if (btscript_choose_spans(settings, err) || btscript_choose_waits(settings, err))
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

/* The owner's fields that a filter may test outside the kernel: on a span, or in a replay. */
static unsigned int filtered_later(const struct btscript_settings *settings)
{
	const struct event_requests *requests = &settings->common.events;
	unsigned int fields = 0;

	for (size_t i = 0; i < requests->count; i++) {
		const struct event_request *request = &requests->items[i];

		if (!request->filter ||
		    (request->use != PART_FOR_SPAN && !settings->chain.recording))
			continue;
		for (enum field field = F_PPID; field <= F_UID; field++)
			fields |= strstr(request->filter, field_name(field)) ? 1U << field : 0;
	}
	return fields;
}

/* Their frames find their places by stack pointers, which only unwinding gives. */
static int choose_interpreters(struct btscript_settings *settings, struct error *err)
{
	struct live_options *live = &settings->live;
	bool walks = live->call_graph == CALL_GRAPH_FP;

	if (settings->python && walks)
		return fail_usage(err, "--python unwinds by DWARF; drop --call-graph fp");
	if (settings->python)
		live->call_graph = CALL_GRAPH_DWARF;
	live->naming.interpreters = settings->python || (settings->chain.why.is_wanted && !walks);
	return 0;
}

static int prepare_trace(struct btscript_settings *settings, struct error *err)
{
	const struct chain_options *chain = &settings->chain;
	const struct style *style = &chain->script.style;
	struct live_options *live = &settings->live;
	bool is_folded = style->format == FORMAT_FOLDED && !chain->why.is_wanted;
	bool has_with = requests_find(&settings->common.events, PART_FOR_WITH);

	if (settings->header_only || chain->selection.times.relative)
		return fail_usage(err, "%s needs a file; record with -w FILE, then read it with -i",
				  settings->header_only ? "--header-only" : "--time in percent");
	btscript_prepare_waits(settings);
	live->timeout_ms = settings->common.timeout_ms;
	live->max_threads = settings->common.max_threads;
	live->owner_parts =
		owner_parts(fields_asked(&style->fields) | table_fields_asked(&chain->table) |
			    filtered_later(settings));
	live->call_graph = settings->call_graph.mode;
	if (choose_interpreters(settings, err))
		return -1;
	live->stack_bytes = settings->call_graph.stack_bytes;
	if (!live->call_graph &&
	    (settings->frame_pointers || is_folded || btscript_waits_need_stacks(settings)))
		live->call_graph = CALL_GRAPH_ANY;
	if (!live->call_graph &&
	    (table_needs_stacks(&chain->table) || style->format == FORMAT_PPROF ||
	     (chain->spans.unended && !style->hide_stacks)))
		live->call_graph = CALL_GRAPH_DWARF;
	btscript_prepare_why(settings);
	/* A span may begin, and --with may hit, on any CPU. */
	if (!chain->spans.has_spans && !has_with)
		live->target.cpus = chain->selection.cpus;
	live->sees_parking =
		chain->spans.has_spans && (chain->why.is_wanted || live->counters.count);
	live->marks_cuts = chain->recording;
	/* What is kept for a thread ends with it. */
	live->task_events = settings->chain.recording || style->show_tasks || has_with ||
			    (chain->spans.has_spans || live->counters.count) ||
			    chain->deltas.scope == F_THREAD || chain->deltas.scope == F_PROCESS ||
			    table_fields_asked(&chain->table) & FIELD(PROCESS);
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

static int prepare_replay(struct btscript_settings *settings, struct error *err)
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
		{ settings->python, "--python" },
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
	for (size_t i = 0; settings->chain.script.output && i < MAX(inputs->count, 1); i++) {
		const char *input = inputs->count ? inputs->items[i] : default_input();

		if (!settings->chain.script.per_event &&
		    is_same_file(input, settings->chain.script.output))
			return fail_usage(err, "-o %s would overwrite the input; name another file",
					  settings->chain.script.output);
	}
	if (settings->header_only)
		settings->job = JOB_DESCRIBE;
	return 0;
}

static int prepare_output(struct btscript_settings *settings, struct error *err)
{
	const struct string_list *inputs = &settings->replay.inputs;
	struct script_options *script = &settings->chain.script;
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
	to_stdout = !strcmp(settings->chain.recording ?: script->output, "-");
	script->style.columns = to_stdout ? terminal_size(STDOUT_FILENO).columns : 0;
	settings->live.to_stdout = to_stdout;
	settings->live.empties_output = !settings->chain.recording;
	if (!to_stdout && !script->per_event)
		settings->live.output_path = settings->chain.recording ?: script->output;
	/* The reader of a pipe may be drawing on the same terminal. */
	settings->replay.progress = !to_stdout || lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
	return 0;
}

static void prepare_naming(struct btscript_settings *settings)
{
	const struct style *style = &settings->chain.script.style;
	unsigned int asked =
		fields_asked(&style->fields) | table_fields_asked(&settings->chain.table);
	struct naming *naming = &settings->live.naming;

	naming->ip = asked & PLACE_FIELDS & ~FIELD(IP) || format_can(style, SHOWS_WEIGHTS);
	naming->srcline = asked & FIELD(SRCLINE) || style->format == FORMAT_PPROF;
	naming->inlines = !settings->no_inline;
	if (settings->chain.recording)
		*naming = naming_for_recording(*naming);
	settings->replay.naming = *naming;
}

int btscript_check(struct btscript_settings *settings, struct error *err)
{
	if (choose_format(settings, err) || check_format(settings, err) ||
	    choose_time_mode(settings, err) || choose_job(settings, err) ||
	    btscript_choose_flight(settings, err) || btscript_choose_table(settings, err) ||
	    (settings->job == JOB_TRACE ? prepare_trace : prepare_replay)(settings, err))
		return -1;
	put_with_first(&settings->common.events);
	settings->live.events = settings->common.events;
	chain_options_fit(&settings->chain);
	prepare_naming(settings);
	return prepare_output(settings, err);
}

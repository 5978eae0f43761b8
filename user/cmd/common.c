// SPDX-License-Identifier: MIT
#include "cmd/common.h"

#include <errno.h>
#include <unistd.h>

#include "base/backlog.h"
#include "base/mem.h"
#include "base/output.h"
#include "base/signals.h"
#include "run/list.h"

int option_events_for(struct event_requests *requests, const char *value, unsigned int use)
{
	*ARRAY_PUSH(requests->items, requests->count) = (struct event_request){ value, .use = use };
	return 0;
}

int option_events_once(struct event_requests *requests, const char *value, unsigned int use,
		       struct error *err)
{
	if (requests_find(requests, use))
		return fail_usage(err, "given twice; keep one");
	return option_events_for(requests, value, use);
}

struct event_request requests_take_out(struct event_requests *requests, unsigned int use)
{
	struct event_request *place = requests_find(requests, use), request = *place;

	memmove(place, place + 1, (requests->items + --requests->count - place) * sizeof(*place));
	return request;
}

int option_events(void *field, const char *value, struct error *err UNUSED)
{
	return option_events_for(field, value, 0);
}

/* It is the last; but a --begin or an --end leaves a filter to an -e that is before it. */
static struct event_request *request_to_filter(const struct event_requests *requests)
{
	struct event_request *last = &requests->items[requests->count - 1];

	if (last->use != PART_FOR_BEGIN && last->use != PART_FOR_END)
		return last;
	for (size_t i = requests->count; i--;)
		if (!requests->items[i].use)
			return &requests->items[i];
	return last;
}

int option_filter(void *field, const char *value, struct error *err)
{
	const struct event_requests *requests = field;
	struct event_request *request;

	if (!requests->count)
		return fail_usage(err, "no event to filter; put it after the -e that it is for");
	request = request_to_filter(requests);
	if (request->filter)
		return fail_usage(err, "this -e already has a filter; join the two with &&");
	request->filter = value;
	return 0;
}

int option_list(void *field, const char *value, struct error *err UNUSED)
{
	*(struct list_request *)field = (struct list_request){ .wanted = true, .glob = value };
	return 0;
}

int option_separator(void *field, const char *value, struct error *err)
{
	if (!*value || strpbrk(value, "\"\r\n"))
		return fail_usage(err, "a separator cannot be empty, a quote or a line break; "
				       "write -x, for commas");
	*(const char **)field = strcmp(value, "\\t") ? value : "\t";
	return 0;
}

int option_probe_scope(void *field, const char *value, struct error *err)
{
	bool is_file = !strcmp(value, "file");

	if (!is_file && strcmp(value, "target") != 0)
		return fail_usage(err, "unknown scope '%s'; write target or file", value);
	*(enum probe_scope *)field = is_file ? PROBE_SCOPE_FILE : PROBE_SCOPE_TARGET;
	return 0;
}

static int choose_target(const struct common_options *common, char **command, struct target *target,
			 struct error *err)
{
	if (!!common->pids.count + !!common->tids.count + common->all_cpus > 1)
		return fail_usage(err, "-p, -t and -a each name a target; keep one of them");
	if (common->children && !common->pids.count)
		return fail_usage(err, "--children adds to the processes of -p; give -p PID");

	target->command = *command ? command : NULL;
	target->no_inherit = common->no_inherit;
	target->children = common->children;
	target->probe_scope = common->probe_scope;
	target->kernel_returns = common->kernel_returns;
	target->symfs = common->symfs;
	if (common->pids.count) {
		target->kind = TARGET_PROCESSES;
		target->ids = common->pids;
	} else if (common->tids.count) {
		target->kind = TARGET_THREADS;
		target->ids = common->tids;
	} else if (common->all_cpus) {
		target->kind = TARGET_SYSTEM;
	} else {
		target->kind = target->command ? TARGET_COMMAND : TARGET_NONE;
	}
	return 0;
}

static int describe(const struct tool *tool, bool help, struct error *err)
{
	struct output out = output_to_fd(STDOUT_FILENO, "standard output");

	if (help) {
		buf_str(&out.buf, tool->usage);
		options_help(&tool->table, &out.buf);
	} else {
		buf_printf(&out.buf, "%s " BTTOOLS_VERSION "\n", program_invocation_short_name);
	}
	return output_close(&out, err);
}

enum parse_result tool_parse(const struct tool *tool, int argc, char **argv, void *settings,
			     struct common_options *common, struct target *target,
			     struct error *err)
{
	int first_word = options_parse(&tool->table, argc, argv, settings, err);

	if (first_word < 0)
		return PARSE_FAILED;
	if (common->help || common->version)
		return describe(tool, common->help, err) ? PARSE_FAILED : PARSE_DONE;
	if (choose_target(common, argv + first_word, target, err))
		return PARSE_FAILED;
	if (common->list.wanted)
		return run_list(common->list.glob, target, err) ? PARSE_FAILED : PARSE_DONE;
	return PARSE_RUN;
}

void common_options_free(struct common_options *common)
{
	free(common->events.items);
	id_list_free(&common->pids);
	id_list_free(&common->tids);
}

int tool_exit(int status, const struct error *err)
{
	if (status < 0)
		status = error_report(err);
	if (!backlog_drain() && !status)
		status = STATUS_FAILED;
	signals_exit();
	return status;
}

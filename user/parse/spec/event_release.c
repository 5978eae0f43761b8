// SPDX-License-Identifier: MIT
#include "parse/spec/event_release.h"

#include <stdlib.h>

#include "parse/spec/expression_parse.h"
#include "parse/spec/filter_parse.h"
#include "parse/trace/tracepoint.h"

void event_args_free(struct event_arg *args, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(args[i].name);
		free(args[i].length_name);
		expression_free(args[i].expression);
		free(args[i].bound);
		enumeration_free(args[i].enumeration);
	}
	free(args);
}

void event_release(struct event *event)
{
	free(event->name);
	free(event->unit);
	free(event->cgroup);
	id_list_free(&event->cpus);
	free(event->pmu);
	free(event->box_name);
	free(event->format);
	if (event->tracepoint)
		tracepoint_free(event->tracepoint);
	event_args_free(event->args, event->nr_args);
	filter_free(event->filter);
}

// SPDX-License-Identifier: MIT
#include "parse/spec/event_release.h"

#include <stdlib.h>

#include "parse/spec/filter_parse.h"
#include "parse/trace/tracepoint.h"

void event_args_free(struct event_arg *args, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(args[i].name);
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

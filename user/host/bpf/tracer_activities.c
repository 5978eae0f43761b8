// SPDX-License-Identifier: MIT
#include "host/bpf/tracer_activities.h"

#include "host/bpf/tracer_load.h"

#define MAX_DISK_REQUESTS 32768

void tracer_activities_fit(const struct tracer *tracer)
{
	const struct bt_activity_config *config = &tracer->plan.config.activities;
	struct tracer_bpf *object = tracer->object;

	bpf_program__set_autoload(object->progs.activity_exec,
				  config->exec_sites[0] || config->exec_sites[1]);
	bpf_program__set_autoload(object->progs.activity_exit, config->exit_site);
	if (!config->issue_site)
		return;
	bpf_program__set_autoload(object->progs.activity_getrq, true);
	bpf_program__set_autoload(object->progs.activity_issue, true);
	bpf_program__set_autoload(object->progs.activity_requeue, true);
	bpf_program__set_autoload(object->progs.activity_completion, true);
	bpf_map__set_max_entries(object->maps.askers, MAX_DISK_REQUESTS);
	bpf_map__set_max_entries(object->maps.issued, MAX_DISK_REQUESTS);
}

int tracer_activities_attach(struct tracer *tracer, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program (program, tracer->object->obj)
		if (!strncmp(bpf_program__name(program), "activity_", strlen("activity_")) &&
		    tracer_attach_fixed(tracer, program, err))
			return -1;
	return 0;
}

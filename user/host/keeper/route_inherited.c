// SPDX-License-Identifier: MIT
/*
 * The kernel sets the breakpoints of a tracefs event in each process that has a perf event on it,
 * and a child inherits those before it runs. The programs hang on the tracefs event as a whole, by
 * way of perf events that nobody inherits: an heir's exit would take them off.
 */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/keeper/definitions.h"
#include "host/keeper/heirs.h"
#include "host/keeper/route.h"
#include "model/counts.h"

/*
 * A process for those events to be opened on, which has the file mapped for the kernel to vet the
 * instructions. They work on once it is gone, and then put breakpoints nowhere.
 */
static pid_t fork_stand_in(const struct probe_file *file)
{
	struct file_image image UNUSED AUTO(route_unmap) = route_map(file);
	pid_t parent = getpid(), pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		pause();
	_exit(0);
}

static int hang_programs(const struct uprobe_setup *setup, const struct uprobe_batch *batch,
			 struct attached_batch *attached, struct error *err)
{
	const struct perf_event_attr attr = definition_attr(attached->definition);
	struct perf_place place = { fork_stand_in(batch->file), NO_CPU, NO_GROUP, false };
	int failed = 0;

	if (place.pid < 0)
		return fail_errno(err, errno, "cannot start a process to try the probes on");
	for (size_t i = 0; i < setup->nr_programs && !failed; i++)
		failed = fd_list_keep(&attached->fds,
				      perf_event_link(setup->programs[i], &attr, place,
						      batch->index, "uprobe", err));
	kill(place.pid, SIGKILL);
	waitpid(place.pid, NULL, 0);
	return failed ? route_explain(batch, err->code, err) : 0;
}

static int attach(struct uprobe_setup *setup, const struct uprobe_batch *batch,
		  struct attached_batch *attached, struct error *err)
{
	struct bequest bequest = { .name = batch->name, .program = -1 };

	if (!setup->definitions)
		setup->definitions = definitions_open(setup->event_users, err);
	if (!setup->definitions)
		return -1;
	attached->definition = definition_add(setup->definitions, batch);
	if (!attached->definition)
		return route_explain(batch, errno, err);
	bequest.attr = definition_attr(attached->definition);
	return hang_programs(setup, batch, attached, err)
		       ?: heirs_bequeath(setup->heirs, &bequest, err);
}

static void detach(struct uprobe_setup *setup, struct attached_batch *attached)
{
	struct perf_event_attr attr;

	if (!attached->definition)
		return;
	attr = definition_attr(attached->definition);
	heirs_revoke(setup->heirs, &attr);
	definition_remove(setup->definitions, attached->definition, &attached->fds);
	attached->definition = NULL;
}

const struct uprobe_route inherited_route = {
	.works_here = definitions_are_allowed,
	.is_inherited = true,
	.attach = attach,
	.detach = detach,
};

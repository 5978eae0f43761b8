// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/keeper/route.h"
#include "model/counts.h"

/* The uprobe PMU's format. */
#define RETURN_PROBE 1
#define SEMAPHORE_SHIFT 32

static int attach_breakpoint(const struct uprobe_setup *setup, const struct perf_event_attr *attr,
			     uint32_t site, struct fd_list *fds, struct error *err)
{
	/* A uprobe runs the program that was attached last first. */
	for (size_t turn = setup->nr_programs; turn--;) {
		for (size_t i = 0; i < setup->pids.count; i++) {
			struct perf_place place = { setup->pids.ids[i], NO_CPU, NO_GROUP, false };

			if (place.pid == EVERY_PROCESS)
				place = (struct perf_place){ ANY_TASK, setup->online_cpu,
							     NO_GROUP };
			if (fd_list_keep(fds, perf_event_link(setup->programs[turn], attr, place,
							      site, "uprobe", err)) &&
			    err->code != ESRCH)
				return -1;
		}
	}
	return 0;
}

static int attach(struct uprobe_setup *setup, const struct uprobe_batch *batch,
		  struct attached_batch *attached, struct error *err)
{
	char *type AUTO_FREE = read_text_at(AT_FDCWD, "/sys/bus/event_source/devices/uprobe/type");
	struct file_image image UNUSED AUTO(route_unmap) = route_map(batch->file);
	struct file_link link = route_link_to(batch->file);

	if (!type)
		return fail(err,
			    "this kernel has no uprobes; boot one built with CONFIG_UPROBE_EVENTS");
	for (size_t i = 0; i < batch->count; i++) {
		const struct breakpoint *breakpoint = &batch->breakpoints[i];
		const struct perf_event_attr attr = {
			.type = strtoul(type, NULL, 10),
			.config = breakpoint->semaphore << SEMAPHORE_SHIFT |
				  (batch->is_return ? RETURN_PROBE : 0),
			.uprobe_path = (uintptr_t)link.path,
			.probe_offset = breakpoint->offset,
		};

		if (attach_breakpoint(setup, &attr, breakpoint->site, &attached->fds, err))
			return route_explain(batch, err->code, err);
	}
	return 0;
}

/* The last resort, so only attaching tells whether it works. */
const struct uprobe_route perf_route = {
	.attach = attach,
	.detach = route_close,
};

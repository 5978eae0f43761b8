// SPDX-License-Identifier: MIT
#include "host/bpf/tracer_shortcuts.h"

#include "base/macros.h"
#include "host/bpf/tracer_load.h"

/* Further threads, and further calls, stream their begins. Only those in use take memory. */
#define MAX_PADS 16384
#define MAX_HELD_CALLS 65536
/* Each CPU starts at two of its own. */
#define LEAST_SHEETS 16

static void size_or_omit(struct bpf_map *map, size_t count)
{
	bpf_map__set_max_entries(map, MAX(count, 1));
	bpf_map__set_autocreate(map, count);
}

#define TAKE_SPARING(name) (object->progs.on_##name = object->progs.sparing_##name)

/* From here on, each goes by the name of its twin. */
static void take_sparing_programs(struct tracer_bpf *object)
{
	TAKE_SPARING(uprobe);
	TAKE_SPARING(uprobe_with_text);
	TAKE_SPARING(chain);
	TAKE_SPARING(chain_with_text);
	TAKE_SPARING(defined);
	TAKE_SPARING(defined_with_text);
	TAKE_SPARING(kprobe);
	TAKE_SPARING(tracepoint);
	TAKE_SPARING(syscall_enter);
	TAKE_SPARING(syscall_exit);
}

void tracer_shortcuts_fit(const struct tracer *tracer)
{
	struct tracer_bpf *object = tracer->object;
	const struct bt_shortcut_config *config = &tracer->plan.config.shortcuts;
	size_t nr_sheets = config->sums ? MAX(LEAST_SHEETS, 2 * tracer->online.count) : 0;

	object->rodata->config.shortcuts.nr_sheets = nr_sheets;
	if (config->holds || config->sums)
		take_sparing_programs(object);
	size_or_omit(object->maps.shortcuts,
		     config->holds || config->sums ? tracer->plan.nr_sites : 0);
	size_or_omit(object->maps.pads, config->holds ? MAX_PADS : 0);
	size_or_omit(object->maps.blank_pad, config->holds);
	size_or_omit(object->maps.held_calls, config->holds_calls ? MAX_HELD_CALLS : 0);
	size_or_omit(object->maps.sheets, nr_sheets);
}

int tracer_shortcuts_fill(struct tracer *tracer)
{
	const struct plan *plan = &tracer->plan;
	struct bt_shortcut *shortcuts;

	if (!bpf_map__autocreate(tracer->object->maps.shortcuts))
		return 0;
	shortcuts = tracer_share(tracer, tracer->object->maps.shortcuts);
	if (!shortcuts)
		return -1;
	memcpy(shortcuts, plan->shortcuts, plan->nr_sites * sizeof(*shortcuts));
	tracer->nr_sheets = tracer->object->rodata->config.shortcuts.nr_sheets;
	if (tracer->nr_sheets)
		tracer->sheets = tracer_share(tracer, tracer->object->maps.sheets);
	return tracer->nr_sheets && !tracer->sheets ? -1 : 0;
}

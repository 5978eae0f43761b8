// SPDX-License-Identifier: MIT
#include "host/bpf/tracer_load.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/mem.h"
#include "host/bpf/kernel_btf.h"
#include "host/bpf/object.h"
#include "host/bpf/refusals.h"
#include "host/bpf/tracer_activities.h"
#include "host/bpf/tracer_shortcuts.h"
#include "host/bpf/tracer_waits.h"
#include "host/keeper/route.h"

#define ENOTSUPP 524 /* of the kernel's own */
#define MIN_FOLLOWED_THREADS 131072
#define MIN_ANNOUNCED_THREADS 32768
/* Of calls that have yet to return. A fork or exit of a process that has any goes through all. */
#define MAX_MARKS 32768

static struct bpf_program *uprobe_program(const struct tracer *tracer, enum hook hook)
{
	const struct plan *plan = &tracer->plan;
	const struct tracer_bpf *object = tracer->object;
	bool sleeps = plan->uprobes_read_text && !needs_two_uprobe_programs(plan);

	if (hook == HOOK_DEFINED_UPROBE)
		return sleeps ? object->progs.on_defined_with_text : object->progs.on_defined;
	if (plan->config.longest_uprobe_chain > 1)
		return sleeps ? object->progs.on_chain_with_text : object->progs.on_chain;
	return sleeps ? object->progs.on_uprobe_with_text : object->progs.on_uprobe;
}

struct bpf_program *tracer_program(const struct tracer *tracer, enum hook hook, unsigned int copy)
{
	char name[32];

	if (hook == HOOK_TRACEPOINT)
		return tracer->object->progs.on_tracepoint;
	if (hook == HOOK_KPROBE)
		return tracer->object->progs.on_kprobe;
	if (hook == HOOK_UPROBE || hook == HOOK_DEFINED_UPROBE)
		return uprobe_program(tracer, hook);
	snprintf(name, sizeof(name), hook == HOOK_SAMPLER ? "on_sample_%u" : "on_raw_%u", copy);
	return bpf_object__find_program_by_name(tracer->object->obj, name);
}

static void choose_site_programs(const struct tracer *tracer)
{
	const struct plan *plan = &tracer->plan;
	struct tracer_bpf *object = tracer->object;

	for (const struct plan_site *site = plan->sites; site < plan->sites + plan->nr_sites;
	     site++) {
		struct bpf_program *program = object->progs.on_syscall_enter;

		if (site->hook == HOOK_WAIT || site->hook == HOOK_ACTIVITY)
			continue;
		if (site->hook != HOOK_SYSCALL)
			program = tracer_program(tracer, site->hook, site->copy);
		else if (site->event->syscall_side == SYSCALL_EXIT)
			program = object->progs.on_syscall_exit;
		bpf_program__set_autoload(program, true);
	}
	/* Only attaching tells whether an event has a raw tracepoint of its name. */
	if (plan->nr_with_hook[HOOK_RAW_TRACEPOINT])
		bpf_program__set_autoload(object->progs.on_tracepoint, true);
	bpf_program__set_autoload(object->progs.before_uprobe, needs_two_uprobe_programs(plan));
	bpf_program__set_autoload(object->progs.kprobe_misses, plan->nr_with_hook[HOOK_KPROBE]);
	if (tracer->route) {
		bpf_program__set_expected_attach_type(tracer_program(tracer, HOOK_UPROBE, 0),
						      tracer->route->attach_type);
		bpf_program__set_expected_attach_type(object->progs.before_uprobe,
						      tracer->route->attach_type);
	}
}

static void choose_programs(const struct tracer *tracer)
{
	const struct bt_config *config = &tracer->plan.config;
	struct tracer_bpf *object = tracer->object;
	bool is_open = config->scope == BT_SCOPE_SYSTEM || config->scope == BT_SCOPE_CGROUP;
	bool follows_threads = !is_open || config->switches;
	struct bpf_program *program;

	bpf_object__for_each_program (program, object->obj)
		bpf_program__set_autoload(program, false);
	bpf_program__set_autoload(object->progs.introduce,
				  config->in_pid_namespace || config->children ||
					  (is_open && config->leave_out_self));
	bpf_program__set_autoload(object->progs.sweep,
				  follows_threads && config->scope != BT_SCOPE_COMMAND);
	bpf_program__set_autoload(object->progs.on_birth, follows_threads);
	bpf_program__set_autoload(object->progs.on_rename, follows_threads && !config->by_name);
	bpf_program__set_autoload(object->progs.on_rename_by_name,
				  follows_threads && config->by_name);
	bpf_program__set_autoload(object->progs.on_command, config->scope == BT_SCOPE_COMMAND);
	bpf_program__set_autoload(object->progs.find_cgroups, config->nr_cgroups);
	bpf_program__set_autoload(object->progs.on_mkdir, config->nr_cgroups);
	bpf_program__set_autoload(object->progs.on_rmdir, config->nr_cgroups);
	bpf_program__set_autoload(object->progs.on_move, config->nr_cgroups && config->switches);
	bpf_program__set_autoload(object->progs.on_free, follows_threads && !config->switches);
	bpf_program__set_autoload(object->progs.on_switch, config->switches);
	bpf_program__set_autoload(object->progs.on_arrival, config->switches);
	bpf_program__set_autoload(object->progs.flush, config->switches);
	bpf_program__set_autoload(object->progs.on_wakeup, config->waits);
	bpf_program__set_autoload(object->progs.on_hotplug,
				  config->nr_counters || tracer->plan.nr_with_hook[HOOK_SAMPLER]);
	bpf_program__set_autoload(object->progs.after_birth, config->has_heirs);
	bpf_program__set_autoload(object->progs.event_users,
				  config->has_heirs || tracer->plan.nr_with_hook[HOOK_KPROBE]);
	bpf_program__set_autoload(object->progs.on_exec, tracer->route || config->has_heirs);
	bpf_program__set_autoload(
		object->progs.on_thread_exit,
		(tracer->route || tracer->plan.nr_with_hook[HOOK_DEFINED_UPROBE]) && !is_open);
	bpf_program__set_autoload(object->progs.copy_marks, config->has_marks);
	bpf_program__set_autoload(object->progs.drop_marks, config->has_marks);
	bpf_program__set_autoload(object->progs.drop_pad, config->shortcuts.holds);
	choose_site_programs(tracer);
}

static void size_map(struct bpf_map *map, size_t count)
{
	bpf_map__set_max_entries(map, MAX(count, 1));
}

static void size_maps(const struct tracer *tracer)
{
	const struct plan *plan = &tracer->plan;
	const struct bt_config *config = &plan->config;
	struct tracer_bpf *object = tracer->object;
	size_t threads = MAX(plan->request.max_threads, config->nr_thread_slots);
	/* Strings are read with their NUL and one more byte, and stacks a page at a time. */
	size_t string_size = roundup(config->max_string + 2, 8);
	/* To the verifier, a word of any length may start at the end of a command line. */
	size_t section_size = MAX(config->max_section, string_size) + BT_SMALLEST_PAGE +
			      config->activities.max_argv;

	if (bpf_program__autoload(object->progs.on_birth))
		size_map(object->maps.threads, MAX(4 * threads, MIN_FOLLOWED_THREADS));
	size_map(object->maps.seeds, plan->request.target->ids.count);
	size_map(object->maps.cgroups, config->nr_cgroups);
	size_map(object->maps.keys_by_name, config->nr_cgroups);
	size_map(object->maps.keys_by_id, 2 * (size_t)config->nr_cgroups);
	size_map(object->maps.marks, config->has_marks ? MAX_MARKS : 0);
	size_map(object->maps.marking_processes, config->has_marks ? MAX_MARKS : 0);
	size_map(object->maps.sites_by_offset, config->inherits_probes
						       ? plan->nr_sites
						       : plan->nr_with_hook[HOOK_DEFINED_UPROBE]);
	size_map(object->maps.sites_by_place,
		 config->inherits_probes ? plan->nr_batches * BT_SMALLEST_PAGE : 0);
	size_map(object->maps.programs, 2 * plan->nr_batches);
	/* At the start it takes every thread there is. libbpf rounds it up to a power of two. */
	if (config->has_heirs && config->scope != BT_SCOPE_COMMAND)
		size_map(object->maps.news,
			 MAX(threads, MIN_ANNOUNCED_THREADS) * 2 * sizeof(struct bt_news));
	size_map(object->maps.cpus, tracer->nr_cpus);
	size_map(object->maps.sites, plan->nr_sites);
	size_map(object->maps.fetches, plan->nr_fetches);
	size_map(object->maps.filters, plan->nr_filters);
	size_map(object->maps.slots, tracer->nr_slots);
	size_map(object->maps.free_slots, config->nr_thread_slots);
	size_map(object->maps.dirty_slots, howmany(tracer->nr_slots, 8));
	size_map(object->maps.scratch, config->nr_scratch);
	size_map(object->maps.wastebins, plan->uprobes_read_text ? tracer->nr_cpus : 0);
	size_map(object->maps.counters, (size_t)tracer->nr_cpus * config->nr_counters);
	size_map(object->maps.rings, (size_t)tracer->nr_cpus * (1 + config->samples_apart));
	bpf_map__set_value_size(object->maps.slots, tracer->slot_size);
	bpf_map__set_value_size(object->maps.wastebins, string_size);
	bpf_map__set_value_size(object->maps.scratch, sizeof(__u64) + config->max_record +
							      sizeof(struct bt_section) +
							      section_size);
}

/*
 * A real-time kernel restocks a map's free entries from a thread, which a burst of births or calls
 * can outrun. Elsewhere, allocating them all would only slow the start.
 */
static void stock_maps(const struct tracer_bpf *object)
{
	struct utsname kernel;

	if (uname(&kernel) || !strstr(kernel.version, "PREEMPT_RT"))
		return;
	bpf_map__set_map_flags(object->maps.threads, 0);
	bpf_map__set_map_flags(object->maps.marks, 0);
	bpf_map__set_map_flags(object->maps.marking_processes, 0);
}

static void fit_object(const struct tracer *tracer)
{
	tracer->object->rodata->config = tracer->plan.config;
	tracer_shortcuts_fit(tracer);
	choose_programs(tracer);
	size_maps(tracer);
	stock_maps(tracer->object);
	tracer_waits_fit(tracer);
	tracer_activities_fit(tracer);
}

static int explain(int code, struct error *err)
{
	if (code == EPERM) {
		error_set(err, STATUS_FAILED, code, "cannot load BPF programs");
		return error_append(err, "; run as root, or with CAP_BPF and CAP_PERFMON");
	}
	if (access(KERNEL_BTF, R_OK))
		return fail(err, "this kernel does not describe its types in " KERNEL_BTF
				 "; boot one built with CONFIG_DEBUG_INFO_BTF");
	if (code == ENOMEM)
		return fail(err, "the kernel has no memory for the BPF maps; lower --max-threads");
	error_set(err, STATUS_FAILED, code, "the kernel refused the BPF programs");
	return error_append(err, "; they need Linux 6.1 or later, not in confidentiality lockdown"
				 " (BTTOOLS_DEBUG=1 shows the details)");
}

static int print_if_debugging(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv("BTTOOLS_DEBUG") ? vfprintf(stderr, format, args)
								: 0;
}

static void choose_route(struct tracer *tracer)
{
	struct plan *plan = &tracer->plan;
	struct bt_config *config = &plan->config;
	bool is_confined = plan_confines_probes(plan);

	if (plan->nr_batches) {
		tracer->route = route_choose(is_confined);
		config->inherits_probes = tracer->route->is_inherited;
		config->probes_by_leader = is_confined && !tracer->route->is_inherited;
	}
	config->nr_batches = plan->nr_batches;
	if (plan->nr_batches == 1 && plan->batches->count == 1)
		config->only_breakpoint = plan->batches->breakpoints->site + 1;
	config->inherits_samplers =
		config->scope == BT_SCOPE_COMMAND && plan->nr_with_hook[HOOK_SAMPLER];
	config->has_heirs = config->inherits_probes || config->inherits_samplers ||
			    (is_confined && plan->nr_with_hook[HOOK_DEFINED_UPROBE]);
}

int tracer_load(struct tracer *tracer, struct error *err)
{
	int code;

	libbpf_set_print(print_if_debugging);
	choose_route(tracer);
	code = object_load(tracer, fit_object);
	/* Without the JIT compiler, the kernel calls no kfunc. */
	if (code == ENOTSUPP && tracer->plan.config.word_type) {
		tracer->plan.config.software_counters = 0;
		code = object_load(tracer, fit_object);
	}
	if (code == EINVAL && tracer->plan.config.timed_counters && refuses_counter_times()) {
		tracer->plan.config.timed_counters = 0;
		tracer->counters_lack_times = true;
		code = object_load(tracer, fit_object);
	}
	return code ? explain(code, err) : 0;
}

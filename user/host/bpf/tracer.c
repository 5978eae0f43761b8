// SPDX-License-Identifier: MIT
#include "host/bpf/tracer.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/cgroup_keys.h"
#include "host/bpf/misses.h"
#include "host/bpf/tracer_load.h"
#include "host/bpf/tracer_shortcuts.h"
#include "host/bpf/tracer_waits.h"
#include "host/keeper/keeper.h"
#include "host/machine/cpus.h"
#include "host/perf/slow_close.h"
#include "host/process/threads.h"

#define INITIAL_PID_NAMESPACE_INODE 0xeffffffcU
#define MIN_SCRATCH_BUFFERS 32

/* BPF's clock knows nothing of time namespaces. */
static int64_t time_namespace_offset(void)
{
	char *offsets AUTO_FREE = read_text_at(AT_FDCWD, "/proc/self/timens_offsets");
	int64_t seconds, nanoseconds;

	if (!offsets ||
	    sscanf(offsets, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
		return 0;
	return seconds * (int64_t)NSEC_PER_SEC + nanoseconds;
}

static void list_processes(struct tracer *tracer)
{
	struct thread_list threads = threads_of(tracer->plan.request.target);

	if (tracer->plan.config.scope == BT_SCOPE_COMMAND)
		id_list_add(&tracer->first_processes, tracer->plan.config.command_pid);
	for (size_t i = 0; i < threads.count; i++)
		id_list_add(&tracer->first_processes, threads.items[i].pid);
	free(threads.items);
}

/* Completes the plan with what only this machine can tell. */
static int survey(struct tracer *tracer, struct error *err)
{
	struct bt_config *config = &tracer->plan.config;
	int nr_cpus = libbpf_num_possible_cpus();
	struct stat namespace;

	if (cpus_online(&(struct id_list){ 0 }, &tracer->online, err))
		return -1;
	if (nr_cpus < 0)
		return fail_errno(err, -nr_cpus, "cannot count the CPUs");
	if (tracer->plan.nr_batches)
		list_processes(tracer);
	tracer->nr_cpus = config->nr_cpus = nr_cpus;
	tracer->clock_offset_ns = time_namespace_offset();
	tracer->slot_size = sizeof(struct bt_slot) + config->nr_totals * sizeof(__u64);
	/* Neighbours may be written from different CPUs. */
	tracer->slot_size = roundup(tracer->slot_size, 64);
	if (config->scope == BT_SCOPE_CGROUP) {
		tracer->cgroups = cgroup_keys_new(tracer, err);
		if (!tracer->cgroups)
			return -1;
	}
	tracer->nr_slots = BT_FIRST_THREAD_SLOT + config->nr_thread_slots +
			   (config->by_cpu ? MAX(config->nr_cgroups, 1) * tracer->nr_cpus : 0);
	config->in_pid_namespace = stat("/proc/self/ns/pid", &namespace) ||
				   namespace.st_ino != INITIAL_PID_NAMESPACE_INODE;
	if (config->streams_sections)
		config->nr_scratch = MAX(MIN_SCRATCH_BUFFERS, 2 * tracer->online.count);
	return tracer_waits_survey(tracer, err);
}

void *tracer_share(struct tracer *tracer, const struct bpf_map *map)
{
	size_t size = (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	if (address == MAP_FAILED)
		return NULL;
	*ARRAY_PUSH(tracer->arrays, tracer->nr_arrays) = (struct shared_array){ address, size };
	return address;
}

static int index_by_offset(const struct tracer *tracer, __u64 key, __u64 site, struct error *err)
{
	if (bpf_map_update_elem(bpf_map__fd(tracer->object->maps.sites_by_offset), &key,
				&(__u64){ site + 1 }, BPF_NOEXIST))
		return fail_errno(err, errno, "cannot hand the probes' offsets to BPF");
	return 0;
}

static int index_defined(const struct tracer *tracer, struct error *err)
{
	const struct plan *plan = &tracer->plan;

	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct plan_site *site = &plan->sites[i];

		if (site->hook == HOOK_DEFINED_UPROBE && !site->is_chained &&
		    index_by_offset(tracer,
				    bt_offset_key(defined_cookie(plan, site), site->place->offset),
				    i, err))
			return -1;
	}
	return 0;
}

/* At the kernel's return probe, the instruction pointer is not at the breakpoint. */
static int index_batch(const struct tracer *tracer, const struct uprobe_batch *batch,
		       __u64 *by_place, struct error *err)
{
	uint32_t sharers[BT_SMALLEST_PAGE] = { 0 };

	for (size_t i = 0; i < batch->count; i++)
		sharers[batch->breakpoints[i].offset % BT_SMALLEST_PAGE]++;
	for (size_t i = 0; i < batch->count; i++) {
		__u64 offset = batch->breakpoints[i].offset, site = batch->breakpoints[i].site;

		if (sharers[offset % BT_SMALLEST_PAGE] == 1 && !batch->is_return)
			by_place[bt_place_key(batch->index, offset)] = site + 1;
		else if (index_by_offset(tracer, bt_offset_key(batch->index, offset), site, err))
			return -1;
	}
	return 0;
}

static int fill_maps(struct tracer *tracer, struct error *err)
{
	const struct plan *plan = &tracer->plan;
	const struct target *target = plan->request.target;
	struct tracer_bpf *object = tracer->object;
	struct bt_site *sites = tracer_share(tracer, object->maps.sites);
	struct bt_fetch *fetches = tracer_share(tracer, object->maps.fetches);
	struct bt_filter *filters = tracer_share(tracer, object->maps.filters);
	__u64 *sites_by_place = tracer_share(tracer, object->maps.sites_by_place);

	tracer->state = &object->bss->state;
	tracer->sites = sites;
	tracer->cpus = tracer_share(tracer, object->maps.cpus);
	tracer->slots = tracer_share(tracer, object->maps.slots);
	tracer->free_slots = tracer_share(tracer, object->maps.free_slots);
	tracer->dirty_slots = tracer_share(tracer, object->maps.dirty_slots);
	tracer->cgroup_entries = tracer_share(tracer, object->maps.cgroups);
	if (!sites || !sites_by_place || !fetches || !filters || !tracer->cpus || !tracer->slots ||
	    !tracer->free_slots || !tracer->dirty_slots || !tracer->cgroup_entries ||
	    tracer_shortcuts_fill(tracer))
		return fail_errno(err, errno, "cannot map the BPF arrays");

	for (size_t i = 0; i < plan->nr_sites; i++)
		sites[i] = plan->sites[i].abi;
	for (size_t i = 0; plan->config.inherits_probes && i < plan->nr_batches; i++)
		if (index_batch(tracer, &plan->batches[i], sites_by_place, err))
			return -1;
	if (index_defined(tracer, err))
		return -1;
	for (size_t i = 0; i < plan->nr_fetches; i++)
		fetches[i] = plan->fetches[i];
	for (size_t i = 0; i < plan->nr_filters; i++)
		filters[i] = plan->filters[i];
	memcpy(object->bss->syscall_sites, plan->syscall_sites, sizeof(plan->syscall_sites));
	for (uint32_t cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		tracer->cpus[cpu].slot = BT_NO_SLOT;
		tracer->cpus[cpu].left_out = target->cpus.count && !id_list_has(&target->cpus, cpu);
	}
	for (size_t i = 0; i < target->ids.count; i++)
		if (bpf_map_update_elem(bpf_map__fd(object->maps.seeds), &target->ids.ids[i],
					&(bool){ true }, BPF_ANY))
			return fail_errno(err, errno, "cannot hand the target's ids to BPF");
	return 0;
}

struct tracer *tracer_open(const struct plan_request *request, uint32_t wake_bytes,
			   struct error *err)
{
	struct tracer *tracer = xcalloc(1, sizeof(*tracer));

	tracer->visit = -1;
	if (!plan_build(&tracer->plan, request, err) && !survey(tracer, err)) {
		tracer->plan.config.wake_bytes = wake_bytes;
		if (!tracer_load(tracer, err) && !fill_maps(tracer, err))
			return tracer;
	}
	tracer_close(tracer);
	return NULL;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	if (tracer->state)
		tracer_stop(tracer);
	close_fd(&tracer->visit);
	misses_close(tracer->misses);
	cgroup_keys_free(tracer->cgroups);
	fd_list_close(&tracer->attached);
	keeper_dismiss(tracer->keeper);
	for (size_t i = 0; i < tracer->nr_arrays; i++)
		munmap(tracer->arrays[i].address, tracer->arrays[i].size);
	tracer_bpf__destroy(tracer->object);
	close_in_background(tracer->attached_slowly.fds, tracer->attached_slowly.count);

	free(tracer->attached_slowly.fds);
	free(tracer->arrays);
	id_list_free(&tracer->online);
	id_list_free(&tracer->first_processes);
	plan_free(&tracer->plan);
	free(tracer);
}

/* Fails only for a CPU that is offline, on which there is nothing to flush. */
static void flush_cpu(struct tracer *tracer, uint32_t cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	bpf_prog_test_run_opts(bpf_program__fd(tracer->object->progs.flush), &options);
}

void tracer_flush_cpus(struct tracer *tracer)
{
	for (uint32_t cpu = 0; tracer->plan.config.switches && cpu < tracer->nr_cpus; cpu++)
		if (tracer->cpus[cpu].slot != BT_NO_SLOT && !tracer->cpus[cpu].left_out)
			flush_cpu(tracer, cpu);
}

void tracer_prime_cpus(struct tracer *tracer)
{
	const struct bt_config *config = &tracer->plan.config;
	bool can_change = config->switches && (config->by_name || config->nr_cgroups);

	for (uint32_t cpu = 0; can_change && cpu < tracer->nr_cpus; cpu++)
		if (!tracer->cpus[cpu].primed)
			flush_cpu(tracer, cpu);
}

int tracer_iterator(const struct bpf_program *program, union bpf_iter_link_info *range)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = range,
		    .iter_info_len = range ? sizeof(*range) : 0);
	int link AUTO_CLOSE =
		bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);

	return link < 0 ? -1 : bpf_iter_create(link);
}

int tracer_iterate(const struct bpf_program *program, union bpf_iter_link_info *range,
		   const char *things, struct error *err)
{
	int iterator AUTO_CLOSE = tracer_iterator(program, range);
	char nothing;

	/* The kernel takes a break after each million tasks. */
	while (iterator < 0 || read(iterator, &nothing, 1) < 0)
		if (iterator < 0 || errno != EAGAIN)
			return fail_errno(err, errno, "cannot go through the kernel's %s", things);
	return 0;
}

/* Adopts the threads that exist already. A listing of /proc would race with their births. */
static int sweep(const struct bpf_program *program, struct error *err)
{
	return bpf_program__autoload(program) ? tracer_iterate(program, NULL, "threads", err) : 0;
}

int tracer_start(struct tracer *tracer, struct error *err)
{
	const struct tracer_bpf *object = tracer->object;
	LIBBPF_OPTS(bpf_test_run_opts, here);

	if (bpf_program__autoload(object->progs.introduce) &&
	    bpf_prog_test_run_opts(bpf_program__fd(object->progs.introduce), &here))
		return fail_errno(err, errno, "cannot run a BPF program");
	tracer->misses = misses_open(tracer, bpf_map__fd(object->maps.programs), err);
	if (!tracer->misses || (tracer->cgroups && cgroup_keys_start(tracer->cgroups, err)) ||
	    tracer_attach(tracer, err) || sweep(object->progs.sweep, err) ||
	    tracer_start_keeper(tracer, err))
		return -1;
	for (uint32_t cpu = 0; tracer->plan.config.switches && cpu < tracer->nr_cpus; cpu++) {
		if (tracer->plan.config.scope != BT_SCOPE_COMMAND)
			flush_cpu(tracer, cpu);
		tracer->cpus[cpu].primed = true;
	}
	tracer->state->from_ns = tracer_now(tracer);
	tracer->state->until_ns = UINT64_MAX;
	tracer->state->running = true;
	return 0;
}

void tracer_stop(struct tracer *tracer)
{
	/* The last visit must take in every thread. */
	if (tracer->state->running)
		close_fd(&tracer->visit);
	tracer->state->until_ns = MIN(tracer->state->until_ns, tracer_now(tracer));
	tracer->state->running = false;
}

uint64_t tracer_now(const struct tracer *tracer)
{
	return monotonic_ns() - tracer->clock_offset_ns;
}

uint64_t program_skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	if (bpf_program__autoload(program))
		bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

static uint64_t skipped_tracepoints(const struct tracer *tracer)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program (program, tracer->object->obj)
		if (program != tracer->object->progs.on_kprobe)
			skipped += program_skipped_runs(program);
	return skipped;
}

void tracer_report(const struct tracer *tracer, void (*say)(void *context, const char *line),
		   void *context)
{
	const struct bt_config *config = &tracer->plan.config;
	const volatile struct bt_state *state = tracer->state;
	bool samples_each_cpu =
		tracer->plan.nr_with_hook[HOOK_SAMPLER] && config->scope != BT_SCOPE_COMMAND;
	const struct {
		uint64_t count;
		const char *what;
	} losses[] = {
		{ state->overflowed,
		  config->waits
			  ? "threads came past the limit on threads: their counts are pooled and their waits are left out; raise --max-threads"
			  : "threads came past the limit on threads: their counts are pooled; raise --max-threads" },
		{ state->keyless_cgroups,
		  "new cgroups got no rows, as too many were live at once or their paths were too long; start the run again" },
		{ state->undecided,
		  "hits were left out because --filter could not read an argument, such as a string in a page not yet touched; filter on something else" },
		{ state->calls_in_32_bits,
		  "system calls of 32-bit code were left out; -e raw_syscalls:sys_enter shows their numbers" },
		{ state->unfollowed_requests,
		  "disk requests were left out, as too many were under way; narrow the target" },
		{ state->failed_reads,
		  "reads found that a pinned event had lost its place on the PMU; drop :D" },
		{ skipped_tracepoints(tracer),
		  "tracepoint hits, of any process, came while a BPF program ran and were skipped; trace fewer tracepoints at once" },
		{ samples_each_cpu ? state->hotplugs : 0,
		  "steps of CPU hotplug took place, and a CPU that came online was not sampled; start the run again" },
	};

	misses_report_doubts(tracer->misses, say, context);
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		char *line AUTO_FREE = xasprintf("%" PRIu64 " %s", losses[i].count, losses[i].what);

		if (losses[i].count)
			say(context, line);
	}
}

int tracer_rings_fd(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->object->maps.rings);
}

int tracer_counters_fd(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->object->maps.counters);
}

int tracer_alerts_fd(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->object->maps.alerts);
}

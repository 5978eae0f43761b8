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

struct tracer *tracer_open(const struct plan_request *request, uint32_t wake_bytes,
			   struct error *err)
{
	struct tracer *tracer = xcalloc(1, sizeof(*tracer));

	tracer->visit = -1;
	if (!plan_build(&tracer->plan, request, err) && !survey(tracer, err)) {
		tracer->plan.config.wake_bytes = wake_bytes;
		if (!tracer_load(tracer, err) && !tracer_fill(tracer, err))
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

/* Of two such programs, one always runs; see bpf/wait_programs.h. */
static bool has_twin(const struct bpf_program *program)
{
	return strstr(bpf_program__name(program), "_twin_");
}

static uint64_t skipped_tracepoints(const struct tracer *tracer)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program (program, tracer->object->obj)
		if (program != tracer->object->progs.on_kprobe && !has_twin(program))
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

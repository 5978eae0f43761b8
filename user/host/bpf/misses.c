// SPDX-License-Identifier: MIT
#include "host/bpf/misses.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "host/bpf/kprobe_misses.h"
#include "host/keeper/keeper.h"
#include "host/probes/code_copiers.h"
#include "host/probes/copied_code.h"
#include "host/probes/file_watch.h"

/* Reading a process's mappings holds up its own changes to them. */
#define LOOK_AT_PROCESSES_NS NSEC_PER_SEC

#define USE_FILE_SCOPE "--probe-scope file misses none"
#define FOLLOW_FORKS \
	"run as root or with CAP_SYS_ADMIN and CAP_DAC_OVERRIDE, or use --probe-scope file"
#define NO_HUGE_PAGES "turn off the program's huge pages for code"

enum program_name {
	NAME_OF_FILE,
	NAME_AS_GIVEN,
	NR_NAMES
};

struct watched_file {
	struct file_watch watch;
	char names[NR_NAMES][BT_COMM_SIZE];
};

struct misses {
	struct tracer *tracer;
	int programs_map;
	struct watched_file *files; /* one for each batch */
	uint64_t looked_ns;
	char *common_cause;  /* of all events */
	struct idmap causes; /* by the address of the event */
};

/* Takes over the cause. An event keeps its first. */
static void blame_site(void *context, const struct plan_site *site, char *cause)
{
	struct misses *misses = context;

	if (misses_cause(misses, site->event))
		free(cause);
	else
		idmap_put(&misses->causes, (uintptr_t)site->event, cause);
}

/* Gives the cause to the uprobes on this file, or with NULL on any. */
static void blame(struct misses *misses, const struct probe_file *file, const char *cause)
{
	const struct plan *plan = &misses->tracer->plan;

	for (size_t i = 0; cause && i < plan->nr_sites; i++) {
		const struct plan_site *site = &plan->sites[i];

		if (site->place && site->hook != HOOK_KPROBE &&
		    (!file || site->place->file == file))
			blame_site(misses, site, xstrdup(cause));
	}
}

static char *check_copies(const struct uprobe_batch *batch, const struct proc_maps *maps)
{
	for (size_t i = 0; i < batch->count; i++)
		if (code_is_copied(maps, batch->file->version.inode, batch->breakpoints[i].offset))
			return xasprintf(
				"process %u runs a copy of the code of %s in anonymous memory, which no probe reaches; " NO_HUGE_PAGES,
				maps->mappings->pid, batch->file->path);
	return NULL;
}

static void check_processes(struct misses *misses)
{
	const struct plan *plan = &misses->tracer->plan;
	const struct id_list *pids = &misses->tracer->first_processes;
	struct error ignored;

	for (size_t i = 0; plan->nr_batches && i < pids->count; i++) {
		struct proc_maps maps AUTO(proc_maps_free) = { 0 };

		if (proc_maps_read_all(pids->ids[i], &maps, &ignored))
			continue;
		for (size_t j = 0; j < plan->nr_batches; j++) {
			char *cause AUTO_FREE =
				check_copies(&plan->batches[j], &maps)
					?: file_watch_check_process(&misses->files[j].watch, &maps);

			blame(misses, plan->batches[j].file, cause);
		}
	}
}

static void foresee_copies(struct misses *misses, const struct uprobe_batch *batch)
{
	struct copy_forecast copy =
		forecast_copy(binary_of(batch->file), misses->tracer->plan.request.target);
	char *cause AUTO_FREE = NULL;

	for (size_t i = 0; i < batch->count && !cause; i++)
		if (batch->breakpoints[i].offset >= copy.start &&
		    batch->breakpoints[i].offset < copy.end)
			cause = xasprintf(
				"a probe in %s would be copied with its code, and kill the process: %s",
				batch->file->path, copy.reason);
	blame(misses, batch->file, cause);
}

static void watch_file(struct misses *misses, struct watched_file *watched,
		       const struct probe_file *file)
{
	const struct bt_program program = { .inode = file->version.inode };
	char real[PATH_MAX] = "";

	watched->watch = file_watch_start(file);
	if (!file->is_program || readlink(route_link_to(file).path, real, sizeof(real) - 1) < 0)
		return;
	real[undeleted_length(real)] = '\0';
	strncat(watched->names[NAME_OF_FILE], basename(real), BT_COMM_SIZE - 1);
	strncat(watched->names[NAME_AS_GIVEN], basename(file->path), BT_COMM_SIZE - 1);
	for (size_t i = 0; i < NR_NAMES; i++)
		bpf_map_update_elem(misses->programs_map, watched->names[i], &program, BPF_ANY);
}

struct misses *misses_open(struct tracer *tracer, int programs_map, struct error *err)
{
	const struct plan *plan = &tracer->plan;
	struct misses *misses = xcalloc(1, sizeof(*misses));
	const struct idmap_entry *first;

	misses->tracer = tracer;
	misses->programs_map = programs_map;
	misses->files = xcalloc(plan->nr_batches, sizeof(*misses->files));
	for (size_t i = 0; i < plan->nr_batches; i++) {
		watch_file(misses, &misses->files[i], plan->batches[i].file);
		foresee_copies(misses, &plan->batches[i]);
	}
	if (plan->config.scope != BT_SCOPE_COMMAND)
		check_processes(misses);
	first = idmap_next(&misses->causes, &(size_t){ 0 });
	if (!first)
		return misses;
	error_set(err, STATUS_FAILED, 0, "%s", (const char *)first->value);
	misses_close(misses);
	return NULL;
}

void misses_close(struct misses *misses)
{
	if (!misses)
		return;
	idmap_free(&misses->causes, free);
	free(misses->common_cause);
	free(misses->files);
	free(misses);
}

static struct file_use use_of(const struct misses *misses, const struct watched_file *watched)
{
	const struct tracer *tracer = misses->tracer;
	uint64_t exec_ns = tracer->state->last_exec_ns;
	struct file_use use = {
		.last_exec_ns =
			exec_ns ? exec_ns + clock_ns(CLOCK_REALTIME) - tracer_now(tracer) : 0,
		.may_map_unseen = !tracer->plan.request.target->ids.count,
	};

	for (size_t i = 0; watched->watch.file->is_program && i < NR_NAMES; i++) {
		struct bt_program program = { 0 };

		bpf_map_lookup_elem(misses->programs_map, watched->names[i], &program);
		use.has_run |= program.has_run;
		use.namesake_has_run |= program.namesake_has_run;
	}
	return use;
}

static void check_file(struct misses *misses, size_t batch)
{
	const struct file_watch *watch = &misses->files[batch].watch;
	enum guard guard = keeper_guard(misses->tracer->keeper, batch);
	char *cause AUTO_FREE = NULL;

	/* A map system call makes the kernel skip tracepoints, so that waits for a change. */
	if (file_watch_is_due(watch)) {
		struct file_use use = use_of(misses, &misses->files[batch]);

		use.was_unwritten = guard == GUARD_HOLDS;
		cause = file_watch_check(watch, &use);
	}
	if (!cause && guard == GUARD_GAVE_WAY)
		cause = xasprintf(
			"%s was opened to be changed, so its probes were taken out; trace it once it is in place",
			watch->file->path);
	blame(misses, watch->file, cause);
}

static void check_traps(struct misses *misses)
{
	const struct tracer *tracer = misses->tracer;

	for (size_t i = 0; tracer->state->has_fatal_trap && i < tracer->plan.nr_sites; i++) {
		const struct probe_site *place = tracer->plan.sites[i].place;

		if (place && tracer->state->fatal_traps[place->offset % BT_SMALLEST_PAGE]) {
			blame(misses, NULL,
			      "a process died of SIGTRAP at a probe, most likely because it had copied its code with the breakpoint in it; " NO_HUGE_PAGES);
			return;
		}
	}
}

static char *explain_site(const struct plan_site *site, uint64_t missed)
{
	if (site->abi.role == BT_STARTUP)
		return xasprintf(
			"%" PRIu64
			" of the loads of %s during the run left its probes silent, since the kernel misses semaphores that lld or mold laid out; make it the command itself, use -p once it is loaded, or link it with -z separate-loadable-segments",
			missed, site->place->file->path);
	if (site->abi.role == BT_DEPTH_CHECK)
		return xstrdup(
			"calls were nested more than 64 deep, where the kernel's return probe stops; probe a function whose exits can all be found");
	return xstrdup(
		"too many calls were waiting to return through another function; probe fewer");
}

static void check_sites(struct misses *misses)
{
	const struct tracer *tracer = misses->tracer;

	for (size_t i = 0; tracer->state->missed && i < tracer->plan.nr_sites; i++) {
		const struct plan_site *site = &tracer->plan.sites[i];
		uint64_t missed = tracer->sites[i].missed;

		if (missed)
			blame_site(misses, site, explain_site(site, missed));
	}
}

static void check_keeper(struct misses *misses)
{
	const struct plan *plan = &misses->tracer->plan;

	if (!keeper_has_died(misses->tracer->keeper))
		return;
	for (size_t i = 0; i < plan->nr_sites; i++)
		if (plan->sites[i].place)
			blame_site(
				misses, &plan->sites[i],
				xstrdup("bttools-keeper, the process that holds the probes, was killed; run again"));
}

static bool has_lost_leader(const struct tracer *tracer)
{
	return tracer->state->leader_is_lost ||
	       (tracer->state->leader_has_left && !tracer->route->keeps_breakpoints);
}

void misses_update(struct misses *misses)
{
	const struct tracer *tracer = misses->tracer;
	uint64_t now = monotonic_ns();

	if (tracer->state->untracked && !misses->common_cause)
		misses->common_cause = xstrdup(
			"threads could not be followed, and their events are missing; raise --max-threads");
	if (!plan_has_probes(&tracer->plan))
		return;
	check_keeper(misses);
	kprobe_misses_find(tracer, blame_site, misses);
	if (has_lost_leader(tracer))
		blame(misses, NULL,
		      "the kernel's probes go by a process's first thread, which has exited; " FOLLOW_FORKS);
	for (size_t i = 0; i < tracer->plan.nr_batches; i++)
		check_file(misses, i);
	check_traps(misses);
	check_sites(misses);
	if (!misses->looked_ns || now - misses->looked_ns >= LOOK_AT_PROCESSES_NS) {
		misses->looked_ns = now;
		check_processes(misses);
	}
}

const char *misses_cause(const struct misses *misses, const struct event *event)
{
	return misses->common_cause ?: idmap_get(&misses->causes, (uintptr_t)event);
}

void misses_report_doubts(const struct misses *misses, void (*say)(void *context, const char *line),
			  void *context)
{
	const struct tracer *tracer = misses->tracer;
	const volatile struct bt_state *state = tracer->state;
	bool probes = tracer->plan.nr_batches || tracer->plan.nr_with_hook[HOOK_DEFINED_UPROBE];
	char *of_kprobes AUTO_FREE = kprobe_misses_doubt(tracer);
	bool by_leader = tracer->plan.config.probes_by_leader;
	const struct {
		bool applies;
		const char *line;
	} doubts[] = {
		{ by_leader && state->late_births,
		  "the target forked, and hits in its children were missed; " FOLLOW_FORKS },
		{ state->leader_has_left && !has_lost_leader(tracer),
		  "a process's first thread has exited, so hits in files that it loaded afterwards were missed; " FOLLOW_FORKS },
		{ probes && !by_leader && (state->late_execs || state->late_births),
		  state->late_execs
			  ? "the kernel took the probes from a process that ran a setuid program, and its first hits may have been missed; " USE_FILE_SCOPE
			  : "a process began before its parent had the probes, as after a setuid exec, and its first hits may have been missed; " USE_FILE_SCOPE },
		{ tracer->plan.config.inherits_samplers && state->sampler_gaps,
		  "the kernel stopped sampling a process that ran a setuid program, and its first samples may be missing; -p and -a miss none" },
		{ state->loose_exits,
		  "processes ended within moments of their start, which before Linux 6.12 can take another's probes away, so hits may have been missed; " USE_FILE_SCOPE },
		{ state->unserved,
		  "some threads could not be given the probes or samplers, so events may have been missed; raise the hard limit of `ulimit -n`, or use --probe-scope file" },
		{ of_kprobes, of_kprobes },
		{ tracer->plan.has_unwatched_shadows,
		  "the kernel misses semaphores that lld or mold laid out, so any further load of such a file left its probes silent; link it with -z separate-loadable-segments" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(doubts); i++)
		if (doubts[i].applies)
			say(context, doubts[i].line);
}

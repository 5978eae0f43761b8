// SPDX-License-Identifier: MIT
#include "host/perf/sideband.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/cgroup.h"
#include "host/machine/cpus.h"
#include "host/perf/family.h"
#include "host/perf/sideband_rings.h"
#include "host/process/live_files.h"

/*
 * Events on the target's own threads cost other processes nothing, but take a descriptor for each
 * thread and CPU. Past this many, each CPU reports on all, and what is not ours is dropped.
 */
#define MAX_THREAD_EVENTS 256
#define NR_STRANGERS 1021

struct sideband {
	struct sideband_rings rings;
	struct family family;
	struct live_files files;
	uint64_t nr_lost;
	struct record current;
	struct stranger {
		uint32_t pid;
		uint64_t code_version;
	} strangers[NR_STRANGERS]; /* by pid; one pushes out another */

	/* For a cgroup. */
	const struct target *target;
	char *cgroup_root;
	uint64_t cgroup_id; /* of the one that the rings report on */
	bool was_remade;
};

static size_t count_threads(const struct family *family)
{
	const struct idmap_entry *process;
	size_t count = 0;

	for (size_t position = 0; (process = idmap_next(&family->processes, &position));)
		count += ((const struct idmap *)process->value)->count;
	return count;
}

/* False if a thread was born meanwhile, since there is no telling whether it inherited them. */
static bool attach_to_threads(struct sideband *sideband, const struct target *target,
			      pid_t command_pid, const struct id_list *cpus)
{
	AUTO(id_list_free) struct id_list tids = {};
	struct family *family = &sideband->family;
	struct error ignored;

	family_gather(family, target, command_pid, -1);
	if (count_threads(family) * cpus->count > MAX_THREAD_EVENTS)
		return false;
	family_list_threads(family, &tids);
	if (sideband_rings_open(&sideband->rings, cpus, (struct sideband_scope){ &tids, -1 },
				&ignored))
		return false;
	family_gather(family, target, command_pid, -1);
	if (count_threads(family) == tids.count)
		return true;
	sideband_rings_close(&sideband->rings);
	return false;
}

/* The events come first, so that nothing falls between them and the look at /proc. */
static int attach(struct sideband *sideband, const struct target *target, pid_t command_pid,
		  struct error *err)
{
	AUTO(id_list_free) struct id_list cpus = {};
	AUTO_CLOSE int cgroup_fd = -1;

	if (cpus_online(&(struct id_list){}, &cpus, err))
		return -1;
	if (target->kind == TARGET_CGROUP) {
		sideband->cgroup_id = cgroup_id(sideband->cgroup_root, target->cgroup);
		cgroup_fd = cgroup_open(target->cgroup, err);
		if (cgroup_fd < 0)
			return -1;
	} else if (target->kind != TARGET_SYSTEM && target->kind != TARGET_NONE &&
		   attach_to_threads(sideband, target, command_pid, &cpus)) {
		return 0;
	}
	if (sideband_rings_open(&sideband->rings, &cpus, (struct sideband_scope){ NULL, cgroup_fd },
				err))
		return -1;
	family_gather(&sideband->family, target, command_pid, cgroup_fd);
	return 0;
}

static void describe_family(struct sideband *sideband)
{
	const struct idmap_entry *process, *thread;

	for (size_t i = 0; (process = idmap_next(&sideband->family.processes, &i));) {
		for (size_t j = 0; (thread = idmap_next(process->value, &j));)
			symbolizer_thread(sideband->files.symbolizer, process->key, thread->key);
		symbolizer_describe(sideband->files.symbolizer, process->key);
	}
}

struct sideband *sideband_open(const struct target *target, pid_t command_pid,
			       const struct naming *naming, struct error *err)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));

	live_files_open(&sideband->files, naming);
	sideband->target = target;
	if (target->kind == TARGET_CGROUP)
		sideband->cgroup_root = cgroup_root(err);
	if ((target->kind == TARGET_CGROUP && !sideband->cgroup_root) ||
	    attach(sideband, target, command_pid, err)) {
		sideband_close(sideband);
		return NULL;
	}
	describe_family(sideband);
	return sideband;
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	sideband_rings_close(&sideband->rings);
	family_free(&sideband->family);
	live_files_close(&sideband->files);
	free(sideband->cgroup_root);
	free(sideband);
}

struct symbolizer *sideband_symbolizer(struct sideband *sideband)
{
	return sideband->files.symbolizer;
}

static void open_early(void *context, const struct perf_record *parsed)
{
	struct sideband *sideband = context;

	/* A newborn is not in the family yet, but events on threads report on nobody else. */
	if (parsed->kind == PERF_KIND_CODE_MAPPING &&
	    (sideband->rings.follow_threads ||
	     family_has_process(&sideband->family, parsed->mapping.pid)))
		symbolizer_expect(sideband->files.symbolizer, &parsed->mapping);
}

/* Perf events stay with the cgroup that they were opened on, whatever takes its name. */
static void follow_cgroup(struct sideband *sideband)
{
	uint64_t id = cgroup_id(sideband->cgroup_root, sideband->target->cgroup);
	struct error ignored;

	if (!id || id == sideband->cgroup_id)
		return;
	sideband->was_remade = true;
	sideband_rings_drain(&sideband->rings, open_early, sideband);
	sideband_rings_detach(&sideband->rings);
	if (!attach(sideband, sideband->target, 0, &ignored))
		describe_family(sideband);
}

void sideband_drain(struct sideband *sideband)
{
	if (sideband->cgroup_root)
		follow_cgroup(sideband);
	sideband_rings_drain(&sideband->rings, open_early, sideband);
	symbolizer_tick(sideband->files.symbolizer);
}

/* Returns whether it is a task record of one of the target's threads. */
static bool apply(struct sideband *sideband, struct perf_record *parsed)
{
	struct symbolizer *symbolizer = sideband->files.symbolizer;
	enum kinship kinship = KIN_NONE;

	if (parsed->kind == PERF_KIND_TASK) {
		kinship = family_follow(&sideband->family, &parsed->record);
		if (kinship != KIN_NONE)
			symbolizer_task(symbolizer, &parsed->record);
	} else if (parsed->kind == PERF_KIND_LOST) {
		sideband->nr_lost += parsed->record.lost;
		symbolizer_doubt(symbolizer);
	} else if (parsed->kind == PERF_KIND_CODE_MAPPING &&
		   family_has_process(&sideband->family, parsed->mapping.pid)) {
		symbolizer_expect(symbolizer, &parsed->mapping);
		symbolizer_map(symbolizer, &parsed->mapping);
	}
	return kinship == KIN_TARGET;
}

const struct record *sideband_advance(struct sideband *sideband, uint64_t time_ns)
{
	struct perf_record parsed;

	while (sideband_rings_next(&sideband->rings, time_ns, &parsed)) {
		if (apply(sideband, &parsed)) {
			sideband->current = parsed.record;
			return &sideband->current;
		}
	}
	return NULL;
}

void sideband_meet(struct sideband *sideband, uint32_t pid, uint64_t code_version)
{
	struct stranger *known = &sideband->strangers[pid % NR_STRANGERS];

	if (family_has_process(&sideband->family, pid) ||
	    (known->pid == pid && known->code_version == code_version))
		return;
	if (known->code_version && !family_has_process(&sideband->family, known->pid))
		symbolizer_forget(sideband->files.symbolizer, known->pid);
	*known = (struct stranger){ pid, code_version };
}

void sideband_report(const struct sideband *sideband, struct loss_notes *notes)
{
	live_files_report(&sideband->files, notes);
	if (sideband->was_remade)
		loss_notes_add(
			notes,
			"cgroup %s was made again, and the names and task events of its first "
			"moments may be missing; trace its parent to have them all",
			sideband->target->cgroup);
	if (sideband->nr_lost)
		loss_notes_add(
			notes,
			"the kernel dropped %" PRIu64
			" records of mappings and threads, so some names "
			"may be missing or wrong; write to a file, or to a reader that keeps up",
			sideband->nr_lost);
}

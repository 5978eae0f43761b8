// SPDX-License-Identifier: MIT
#include "host/bpf/tracer_waits.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/kernel_btf.h"
#include "host/bpf/tracer_load.h"
#include "host/bpf/wait_args.h"
#include "host/perf/perf_event.h"
#include "host/probes/kernel_symbols.h"

#define RESUMING_FUNCTION "finish_task_switch"

/* In preempt_count. They moved up when it came to count the disabling of interrupts as well. */
#define HARDIRQ_AND_NMI_BITS 0x00ff0000
#define MOVED_HARDIRQ_AND_NMI_BITS 0x7f000000

static bool has_type(const struct btf *btf, const char *name)
{
	return btf__find_by_name(btf, name) > 0;
}

/* In bytes; or -1. */
static int64_t member_offset(const struct btf *btf, const struct btf_type *type, const char *name)
{
	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(btf, member->name_off);
		int64_t inner = *own ? (strcmp(own, name) ? -1 : 0)
				     : member_offset(btf, btf__type_by_id(btf, member->type), name);

		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

static const struct btf_type *find_type(const struct btf *btf, const char *name, uint32_t kind)
{
	int id = btf__find_by_name_kind(btf, name, kind);

	return id > 0 ? btf__type_by_id(btf, id) : NULL;
}

static int64_t per_cpu_offset(const struct btf *btf, const char *name)
{
	const struct btf_type *section = find_type(btf, ".data..percpu", BTF_KIND_DATASEC);

	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *variable = &btf_var_secinfos(section)[i];

		if (!strcmp(name, btf__name_by_offset(
					  btf, btf__type_by_id(btf, variable->type)->name_off)))
			return variable->offset;
	}
	return -1;
}

/*
 * The address of a per-CPU variable takes CONFIG_KALLSYMS_ALL, but a task leads to its run
 * queue.
 */
static UNUSED int locate_preempt_count(const struct btf *btf, __s64 *offset, struct error *err)
{
	int64_t queue = per_cpu_offset(btf, "runqueues");
	int64_t count = per_cpu_offset(btf, "__preempt_count");
	int64_t hot = per_cpu_offset(btf, "pcpu_hot");

	if (hot >= 0)
		count = hot + member_offset(btf, find_type(btf, "pcpu_hot", BTF_KIND_STRUCT),
					    "preempt_count");
	if (queue < 0 || count < 0 ||
	    member_offset(btf, find_type(btf, "cfs_rq", BTF_KIND_STRUCT), "rq") < 0)
		return fail(err,
			    "blocked-time cannot tell a waker from an interrupt on this kernel; "
			    "that takes CONFIG_FAIR_GROUP_SCHED, and per-CPU variables in its BTF");
	*offset = count - queue;
	return 0;
}

static int survey_types(struct tracer *tracer, const struct btf *btf, struct error *err)
{
	struct bt_wait_config *config = &tracer->plan.config.waiting;

	tracer->resumes_by_kprobe =
		tracer->plan.config.max_frames && !has_type(btf, "btf_trace_sched_exit_tp");
	if (tracer->resumes_by_kprobe && access(KPROBE_PMU, F_OK))
		return fail(err, "the stack of a wait takes Linux 6.16, or a kernel built with "
				 "CONFIG_KPROBE_EVENTS; leave out the stacks");
	config->hardirq_mask = has_type(btf, "local_interrupt_disable_state")
				       ? MOVED_HARDIRQ_AND_NMI_BITS
				       : HARDIRQ_AND_NMI_BITS;
#ifdef __x86_64__
	if (config->blocked)
		return locate_preempt_count(btf, &config->preempt_offset, err);
#endif
	return 0;
}

int tracer_waits_survey(struct tracer *tracer, struct error *err)
{
	struct btf *btf = plan_streams_waits(&tracer->plan) ? kernel_btf_parse() : NULL;
	/* Without any types, loading will say so. */
	int result = btf ? survey_types(tracer, btf, err) : 0;

	btf__free(btf);
	return result;
}

static bool finds_wakers(const struct bpf_program *program)
{
	return !strncmp(bpf_program__name(program), "waker_", strlen("waker_"));
}

static void replace(struct bpf_program *plain, struct bpf_program *replacement)
{
	bpf_program__set_autoload(plain, false);
	bpf_program__set_autoload(replacement, true);
}

void tracer_waits_fit(const struct tracer *tracer)
{
	const struct bt_config *config = &tracer->plan.config;
	struct tracer_bpf *object = tracer->object;
	struct bpf_program *program;

	if (!plan_streams_waits(&tracer->plan))
		return;
	replace(object->progs.on_switch, object->progs.wait_switch);
	replace(object->progs.on_wakeup, object->progs.wait_wakeup);
	replace(object->progs.on_arrival, object->progs.wait_arrival);
	bpf_program__set_autoload(object->progs.wait_resume, tracer->resumes_by_kprobe);
	bpf_program__set_autoload(object->progs.wait_visit, true);
	bpf_object__for_each_program (program, object->obj)
		if (finds_wakers(program))
			bpf_program__set_autoload(program, config->waiting.blocked);
	bpf_map__set_max_entries(object->maps.waiters, config->nr_thread_slots);
	bpf_map__set_max_entries(object->maps.packets, BT_PACKETS);
	wait_objects_list(object->bss->syscall_objects);
}

/* Compilers add a suffix to the name, and may split off a cold part. */
static const char *resuming_symbol(const struct kernel_symbols *symbols)
{
	const size_t length = strlen(RESUMING_FUNCTION);

	for (size_t i = 0; i < symbols->count; i++) {
		const char *name = symbols->items[i].name;

		if (!strncmp(name, RESUMING_FUNCTION ".", length + 1) && !strstr(name, ".cold"))
			return name;
	}
	return RESUMING_FUNCTION;
}

static int attach_resume(struct tracer *tracer, struct error *err)
{
	struct kernel_symbols symbols AUTO(kernel_symbols_free) = { 0 };
	char *type AUTO_FREE = read_text_at(AT_FDCWD, KPROBE_PMU "/type");
	struct perf_event_attr attr = { .type = strtoul(type ?: "", NULL, 10), .disabled = true };
	struct perf_place place = { ANY_TASK, tracer->online.ids[0], NO_GROUP, false };

	if (kernel_symbols_load(&symbols, err))
		return -1;
	attr.kprobe_func = (uintptr_t)resuming_symbol(&symbols);
	if (fd_list_keep(&tracer->attached_slowly,
			 perf_event_link(bpf_program__fd(tracer->object->progs.wait_resume), &attr,
					 place, 0, "kprobe:" RESUMING_FUNCTION, err)))
		return error_prepend(err, "the stacks of waits take a kprobe on this kernel: ");
	return 0;
}

int tracer_waits_attach(struct tracer *tracer, struct error *err)
{
	struct bpf_program *program;

	/* In the order of the object, where what ends an errand comes before what begins it. */
	bpf_object__for_each_program (program, tracer->object->obj)
		if (finds_wakers(program) && tracer_attach_fixed(tracer, program, err))
			return -1;
	return tracer->resumes_by_kprobe ? attach_resume(tracer, err) : 0;
}

int tracer_waits_visit(struct tracer *tracer, struct error *err)
{
	char pause;
	int got;

	if (!plan_streams_waits(&tracer->plan))
		return 0;
	if (tracer->visit < 0)
		tracer->visit = tracer_iterator(tracer->object->progs.wait_visit, NULL);
	got = tracer->visit < 0 ? -1 : read(tracer->visit, &pause, 1);
	/* The kernel takes a break after each million tasks. */
	if (got > 0 || (got < 0 && errno == EAGAIN))
		return 1;
	if (got < 0)
		error_set(err, STATUS_FAILED, errno, "cannot go through the kernel's threads");
	close_fd(&tracer->visit);
	return got;
}

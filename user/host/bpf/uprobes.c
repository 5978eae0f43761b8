// SPDX-License-Identifier: MIT
#include "host/bpf/uprobes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/semaphores.h"
#include "host/bpf/tracer_attach.h"
#include "host/perf/perf_event.h"

#define EVERY_PROCESS 0
/* Each takes 0.1 s to close. With more than this, the user gets the prompt back first. */
#define MOST_PERF_UPROBES_TO_WAIT_FOR 8
#define KERNEL_ENOTSUPP 524

/* Linux 6.6's ABI, which is newer than the oldest libbpf and headers that we build with. */
#define ATTACH_UPROBE_MULTI 48
#define MULTI_RETURN_PROBES 1

struct multi_link_attr {
	uint32_t program_fd;
	uint32_t target_fd;
	uint32_t attach_type;
	uint32_t link_flags;
	const char *path;
	const uint64_t *offsets;
	const uint64_t *semaphores;
	const uint64_t *cookies;
	uint32_t count;
	uint32_t flags;
	uint32_t pid;
	uint32_t padding;
};

/* The uprobe PMU's format. */
#define PERF_RETURN_PROBE 1
#define PERF_SEMAPHORE_SHIFT 32

struct file_link {
	char path[32];
};

/* A name for the very file that was read, whatever has become of its path. */
static struct file_link link_to(const struct probe_file *file)
{
	struct file_link link;

	snprintf(link.path, sizeof(link.path), "/proc/self/fd/%d", file->fd);
	return link;
}

static int create_multi_link(struct multi_link_attr attr)
{
	attr.attach_type = ATTACH_UPROBE_MULTI;
	return syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
}

int uprobes_load_empty_program(bool for_multi)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = for_multi ? ATTACH_UPROBE_MULTI : 0);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual MIT/GPL", return_zero,
			     ARRAY_SIZE(return_zero), &options);
}

bool uprobes_have_multi(void)
{
	int program AUTO_CLOSE = uprobes_load_empty_program(true);
	struct multi_link_attr attr = {
		.program_fd = program, .path = "/", .offsets = &(uint64_t){ 0 }, .count = 1
	};

	/* Only a kernel that knows these links gets as far as refusing the directory. */
	if (program < 0 || create_multi_link(attr) >= 0 || errno != EBADF)
		return false;
	/* The first ones filtered by thread. Their fix also began to refuse a negative pid. */
	attr.pid = -1;
	return create_multi_link(attr) < 0 && errno == EINVAL;
}

void uprobes_prepare_for_multi(struct bpf_program *program)
{
	bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
}

static int explain(const struct plan_site *site, int code, struct error *err)
{
	error_set(err, STATUS_FAILED, code == KERNEL_ENOTSUPP ? EOPNOTSUPP : code,
		  "cannot attach to %s in %s", site->event->name, site->place->file->path);
	if (code == EACCES || code == EPERM)
		return error_append(
			err, "; run as root (before Linux 6.10, uprobes need CAP_SYS_ADMIN)");
	/* On arm64 this is also the answer to an instruction that cannot be probed. */
	if (code == EINVAL && site->place->semaphore)
		return error_append(err, "; stop any tracer that probes it without its semaphore");
	if (code == EMFILE)
		return error_append(err,
				    "; raise the hard limit of `ulimit -n`, or name fewer probes");
	return error_append(err,
			    "; the kernel cannot probe one of the instructions, name fewer probes");
}

static bool share_a_link(const struct plan_site *a, const struct plan_site *b)
{
	return a->place && b->place && a->place->file == b->place->file && !b->is_chained &&
	       (a->abi.role == BT_KERNEL_RETURN) == (b->abi.role == BT_KERNEL_RETURN) &&
	       site_is_shadowed(a) == site_is_shadowed(b);
}

/* Attaches site `first` and all later ones that can share its link, and marks them as done. */
static int attach_multi(struct tracer *tracer, int program, pid_t pid, size_t first, bool *done,
			struct error *err)
{
	const struct plan *plan = &tracer->plan;
	const struct plan_site *leader = &plan->sites[first];
	struct file_link link = link_to(leader->place->file);
	uint64_t *offsets AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*offsets));
	uint64_t *semaphores AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*semaphores));
	uint64_t *cookies AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*cookies));
	struct multi_link_attr attr = {
		.program_fd = program,
		.path = link.path,
		.offsets = offsets,
		.semaphores = semaphores,
		.cookies = cookies,
		.flags = leader->abi.role == BT_KERNEL_RETURN ? MULTI_RETURN_PROBES : 0,
		.pid = pid,
	};

	for (size_t i = first; i < plan->nr_sites; i++) {
		if (!share_a_link(leader, &plan->sites[i]))
			continue;
		offsets[attr.count] = plan->sites[i].place->offset;
		semaphores[attr.count] = plan->sites[i].place->semaphore;
		cookies[attr.count++] = i;
		done[i] = true;
	}
	return keep_attached(&tracer->attached, create_multi_link(attr))
		       ? explain(leader, errno, err)
		       : 0;
}

static int attach_perf(struct tracer *tracer, int program, pid_t pid, size_t index,
		       struct error *err)
{
	const struct plan_site *site = &tracer->plan.sites[index];
	bool are_many = tracer->plan.nr_with_hook[HOOK_UPROBE] > MOST_PERF_UPROBES_TO_WAIT_FOR;
	char *type AUTO_FREE = read_text_at(AT_FDCWD, "/sys/bus/event_source/devices/uprobe/type");
	struct file_link link = link_to(site->place->file);
	struct perf_event_attr attr = {
		.config = site->place->semaphore << PERF_SEMAPHORE_SHIFT |
			  (site->abi.role == BT_KERNEL_RETURN ? PERF_RETURN_PROBE : 0),
		.uprobe_path = (uintptr_t)link.path,
		.probe_offset = site->place->offset,
	};
	struct perf_place place = { pid, NO_CPU, NO_GROUP, false };

	if (!type)
		return fail(err,
			    "this kernel has no uprobes; boot one built with CONFIG_UPROBE_EVENTS");
	attr.type = strtoul(type, NULL, 10);
	if (pid == EVERY_PROCESS)
		place = (struct perf_place){ ANY_TASK, tracer->online.ids[0], NO_GROUP, false };
	if (attach_to_perf_event(are_many ? &tracer->attached_slowly : &tracer->attached, program,
				 &attr, place, index, site->event->name, err))
		return explain(site, err->code, err);
	return 0;
}

/*
 * The kernel looks at an instruction only when it is mapped, and after the attach it has no way to
 * refuse but to stay silent. So we map the file meanwhile.
 */
static int attach_vetted(struct tracer *tracer, int program, pid_t pid, size_t first, bool *done,
			 struct error *err)
{
	const struct probe_site *place = tracer->plan.sites[first].place;
	bool is_multi = tracer->has_uprobe_multi;
	off_t start = is_multi ? 0 : place->offset - place->offset % getpagesize();
	size_t size = is_multi ? lseek(place->file->fd, 0, SEEK_END) : 1;
	void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, place->file->fd, start);
	int result = is_multi ? attach_multi(tracer, program, pid, first, done, err)
			      : attach_perf(tracer, program, pid, first, err);

	if (image != MAP_FAILED)
		munmap(image, size);
	return result;
}

static int attach_in_process(struct tracer *tracer, int program, pid_t pid, bool shadowed,
			     struct error *err)
{
	const struct plan *plan = &tracer->plan;
	bool *done AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*done));

	for (size_t i = 0; i < plan->nr_sites; i++) {
		if (plan->sites[i].hook != HOOK_UPROBE || done[i] || plan->sites[i].is_chained ||
		    site_is_shadowed(&plan->sites[i]) != shadowed)
			continue;
		if (attach_vetted(tracer, program, pid, i, done, err))
			return -1;
	}
	return 0;
}

static pid_t process_of(pid_t tid)
{
	char *status AUTO_FREE = read_text_at(AT_FDCWD, "/proc/%d/status", tid);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;

	return line ? strtol(line + strlen("\nTgid:"), NULL, 10) : tid;
}

/* The kernel's filter spares other processes the trap, but it does not follow a fork. */
void uprobes_choose_processes(const struct plan *plan, struct id_list *pids)
{
	const struct id_list *ids = &plan->request.target->ids;
	enum bt_scope scope = plan->config.scope;

	if (plan->config.follow_processes || scope == BT_SCOPE_SYSTEM || scope == BT_SCOPE_CGROUP)
		id_list_add(pids, EVERY_PROCESS);
	else if (scope == BT_SCOPE_COMMAND)
		id_list_add(pids, plan->config.command_pid);
	else
		for (size_t i = 0; i < ids->count; i++)
			id_list_add(pids, process_of(ids->ids[i]));
}

int uprobes_attach(struct tracer *tracer, int program, bool shadowed, struct error *err)
{
	struct id_list pids AUTO(id_list_free) = { 0 };

	uprobes_choose_processes(&tracer->plan, &pids);
	for (size_t i = 0; i < pids.count; i++)
		if (attach_in_process(tracer, program, pids.ids[i], shadowed, err))
			return -1;
	return 0;
}

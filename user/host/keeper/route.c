// SPDX-License-Identifier: MIT
#include "host/keeper/route.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#define KERNEL_ENOTSUPP 524

const struct uprobe_route *route_choose(bool confines_to_target)
{
	if (confines_to_target && inherited_route.works_here())
		return &inherited_route;
	return link_route.works_here() ? &link_route : &perf_route;
}

int route_load_empty_program(const struct uprobe_route *route)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = route->attach_type);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual MIT/GPL", return_zero,
			     ARRAY_SIZE(return_zero), &options);
}

struct file_link route_link_to(const struct probe_file *file)
{
	struct file_link link;

	snprintf(link.path, sizeof(link.path), "/proc/self/fd/%d", file->fd);
	return link;
}

struct file_image route_map(const struct probe_file *file)
{
	size_t size = file->version.size;

	return (struct file_image){ mmap(NULL, size, PROT_READ, MAP_PRIVATE, file->fd, 0), size };
}

void route_unmap(struct file_image *image)
{
	if (image->address != MAP_FAILED)
		munmap(image->address, image->size);
}

static bool has_semaphores(const struct uprobe_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->breakpoints[i].semaphore)
			return true;
	return false;
}

int route_explain(const struct uprobe_batch *batch, int code, struct error *err)
{
	error_set(err, STATUS_FAILED, code == KERNEL_ENOTSUPP ? EOPNOTSUPP : code,
		  "cannot attach to %s in %s", batch->name, batch->file->path);
	if (code == EACCES || code == EPERM)
		return error_append(
			err, "; run as root (before Linux 6.10, uprobes need CAP_SYS_ADMIN)");
	/* On arm64 this is also the answer to an instruction that cannot be probed. */
	if (code == EINVAL && has_semaphores(batch))
		return error_append(err, "; stop any tracer that probes it without its semaphore");
	if (code == EMFILE)
		return error_append(err,
				    "; raise the hard limit of `ulimit -n`, or name fewer probes");
	return error_append(err,
			    "; the kernel cannot probe one of the instructions, name fewer probes");
}

void route_close(struct uprobe_setup *setup UNUSED, struct attached_batch *attached)
{
	fd_list_close(&attached->fds);
}

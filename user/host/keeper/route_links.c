// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/keeper/route.h"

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

static int create_link(struct multi_link_attr attr)
{
	attr.attach_type = ATTACH_UPROBE_MULTI;
	return syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
}

static bool works_here(void)
{
	int program AUTO_CLOSE = route_load_empty_program(&link_route);
	struct multi_link_attr attr = {
		.program_fd = program, .path = "/", .offsets = &(uint64_t){ 0 }, .count = 1
	};

	/* Only a kernel that knows these links gets as far as refusing the directory. */
	if (program < 0 || create_link(attr) >= 0 || errno != EBADF)
		return false;
	/* The first ones filtered by thread. Their fix also began to refuse a negative pid. */
	attr.pid = -1;
	return create_link(attr) < 0 && errno == EINVAL;
}

static int attach(struct uprobe_setup *setup, const struct uprobe_batch *batch,
		  struct attached_batch *attached, struct error *err)
{
	struct file_image image UNUSED AUTO(route_unmap) = route_map(batch->file);
	struct file_link link = route_link_to(batch->file);
	uint64_t *offsets AUTO_FREE = xcalloc(batch->count, sizeof(*offsets));
	uint64_t *semaphores AUTO_FREE = xcalloc(batch->count, sizeof(*semaphores));
	uint64_t *cookies AUTO_FREE = xcalloc(batch->count, sizeof(*cookies));
	struct multi_link_attr attr = {
		.path = link.path,
		.offsets = offsets,
		.semaphores = semaphores,
		.cookies = cookies,
		.count = batch->count,
		.flags = batch->is_return ? MULTI_RETURN_PROBES : 0,
	};

	for (size_t i = 0; i < batch->count; i++) {
		offsets[i] = batch->breakpoints[i].offset;
		semaphores[i] = batch->breakpoints[i].semaphore;
		cookies[i] = batch->breakpoints[i].site;
	}
	/* A uprobe runs the program that was attached last first. */
	for (size_t turn = setup->nr_programs; turn--;) {
		attr.program_fd = setup->programs[turn];
		for (size_t i = 0; i < setup->pids.count; i++) {
			attr.pid = setup->pids.ids[i];
			if (fd_list_keep(&attached->fds, create_link(attr)) && errno != ESRCH)
				return route_explain(batch, errno, err);
		}
	}
	return 0;
}

const struct uprobe_route link_route = {
	.works_here = works_here,
	.attach_type = ATTACH_UPROBE_MULTI,
	.keeps_breakpoints = true,
	.attach = attach,
	.detach = route_close,
};

// SPDX-License-Identifier: MIT
/* What the steps of setting up a tracer do with one map or program. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/tracer_load.h"

void *tracer_share(struct tracer *tracer, const struct bpf_map *map)
{
	size_t size = (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	if (address == MAP_FAILED)
		return NULL;
	*ARRAY_PUSH(tracer->arrays, tracer->nr_arrays) = (struct shared_array){ address, size };
	return address;
}

int tracer_attach_fixed(struct tracer *tracer, const struct bpf_program *program, struct error *err)
{
	const char *name = strchr(bpf_program__section_name(program), '/') + 1;
	bool knows_its_place = bpf_program__type(program) == BPF_PROG_TYPE_TRACING;

	if (bpf_program__autoload(program) &&
	    fd_list_keep(&tracer->attached, bpf_raw_tracepoint_open(knows_its_place ? NULL : name,
								    bpf_program__fd(program))))
		return fail_errno(err, errno, "cannot attach to the kernel's tracepoint %s", name);
	return 0;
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

uint64_t program_skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	if (bpf_program__autoload(program))
		bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

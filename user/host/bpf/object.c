// SPDX-License-Identifier: MIT
#include "host/bpf/object.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/kernel_btf.h"
#include "host/bpf/tracer_load.h"

/* The sections whose programs are attached to a type of the kernel, and how that is named. */
static const struct typed_section {
	const char *name;
	enum bpf_attach_type attach_type;
	__u32 flags;
	__u32 kind;
	const char *prefix;
} typed_sections[] = {
	{ "tp_btf/", BPF_TRACE_RAW_TP, 0, BTF_KIND_TYPEDEF, "btf_trace_" },
	{ "iter/", BPF_TRACE_ITER, 0, BTF_KIND_FUNC, "bpf_iter_" },
	{ "iter.s/", BPF_TRACE_ITER, BPF_F_SLEEPABLE, BTF_KIND_FUNC, "bpf_iter_" },
};

/* During a load. libbpf's handlers belong to the process, and not to an object. */
static struct kernel_btf *kernel;
static __u32 cast_function; /* or 0 */

/*
 * libbpf reads the kernel's types for any such program, unless its target is another program. So
 * each is given out as that, until aim() names the true target.
 */
static int put_off_aiming(struct bpf_program *program, UNUSED long index)
{
	return bpf_program__set_attach_target(program, INT_MAX, NULL);
}

/* From Linux 6.2 on. Without it, the verifier never gets to those calls. */
static void find_cast(struct bt_config *config)
{
	cast_function = config->software_counters
				? kernel_btf_find(kernel, BTF_KIND_FUNC, "bpf_rdonly_cast")
				: 0;
	config->word_type = cast_function ? kernel_btf_find(kernel, BTF_KIND_STRUCT, "range") : 0;
}

static int aim_casts(struct bpf_program *program)
{
	size_t count = bpf_program__insn_cnt(program);
	struct bpf_insn *code AUTO_FREE =
		xmemdup(bpf_program__insns(program), count * sizeof(*code));

	for (struct bpf_insn *insn = code; insn < code + count; insn++) {
		if (insn->code == (BPF_JMP | BPF_CALL) && !insn->src_reg &&
		    insn->imm == BT_CAST_CALL) {
			insn->src_reg = BPF_PSEUDO_KFUNC_CALL;
			insn->imm = cast_function;
		}
	}
	return bpf_program__set_insns(program, code, count);
}

static int aim(struct bpf_program *program, struct bpf_prog_load_opts *options, long index)
{
	const struct typed_section *section = &typed_sections[index];
	char *target AUTO_FREE =
		xasprintf("%s%s", section->prefix,
			  bpf_program__section_name(program) + strlen(section->name));

	options->prog_flags |= section->flags;
	options->attach_prog_fd = 0;
	options->attach_btf_id = kernel_btf_find(kernel, section->kind, target);
	if (!options->attach_btf_id)
		return -ESRCH;
	return cast_function ? aim_casts(program) : 0;
}

/* A section that this fails for keeps libbpf's own handler. */
static void take_over_sections(void)
{
	static size_t taken;

	for (; taken < ARRAY_SIZE(typed_sections); taken++) {
		LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = taken,
			    .prog_setup_fn = put_off_aiming, .prog_prepare_load_fn = aim);

		libbpf_register_prog_handler(typed_sections[taken].name, BPF_PROG_TYPE_TRACING,
					     typed_sections[taken].attach_type, &options);
	}
}

/* A low limit on the size of files leaves libbpf to read all of the types after all. */
static struct tracer_bpf *open_with_excerpt(int excerpt)
{
	char *path AUTO_FREE = xasprintf("/proc/self/fd/%d", excerpt);
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);
	struct tracer_bpf *object = tracer_bpf__open_opts(&options);

	if (!object || (!access(path, R_OK) &&
			!kernel_btf_write_excerpt(kernel, bpf_object__btf(object->obj), excerpt)))
		return object;
	tracer_bpf__destroy(object);
	return tracer_bpf__open();
}

int object_load(struct tracer *tracer, void (*fit)(const struct tracer *tracer))
{
	int excerpt AUTO_CLOSE = memfd_create("kernel_types", MFD_CLOEXEC);
	int code;

	kernel = kernel_btf_open();
	if (!kernel)
		return errno;
	take_over_sections();
	tracer_bpf__destroy(tracer->object);
	tracer->object = open_with_excerpt(excerpt);
	find_cast(&tracer->plan.config);
	if (tracer->object)
		fit(tracer);
	code = tracer->object ? -tracer_bpf__load(tracer->object) : errno;
	kernel_btf_close(kernel);
	return code;
}

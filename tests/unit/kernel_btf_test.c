// SPDX-License-Identifier: MIT
/* Compares with libbpf's own reading of this kernel's types. */
#include <sys/mman.h>

#include "base/file.h"
#include "base/mem.h"
#include "check.h"
#include "host/bpf/kernel_btf.h"

static void check_alike(const struct btf *ours, __u32 our_id, const struct btf *whole, __u32 id)
{
	const struct btf_type *copy = btf__type_by_id(ours, our_id);
	const struct btf_type *type = btf__type_by_id(whole, id);

	CHECK_STR(btf__name_by_offset(ours, copy->name_off),
		  btf__name_by_offset(whole, type->name_off));
	CHECK_INT(copy->info, type->info);
	CHECK_INT(btf__resolve_size(ours, our_id), btf__resolve_size(whole, id));
	if (btf_is_typedef(type) || btf_is_mod(type))
		check_alike(ours, copy->type, whole, type->type);
	if (btf_is_array(type))
		check_alike(ours, btf_array(copy)->type, whole, btf_array(type)->type);
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
		CHECK_STR(btf__name_by_offset(ours, btf_enum(copy)[i].name_off),
			  btf__name_by_offset(whole, btf_enum(type)[i].name_off));
		CHECK_INT(btf_enum(copy)[i].val, btf_enum(type)[i].val);
	}
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		CHECK_STR(btf__name_by_offset(ours, btf_members(copy)[i].name_off),
			  btf__name_by_offset(whole, btf_members(type)[i].name_off));
		CHECK_INT(btf_members(copy)[i].offset, btf_members(type)[i].offset);
		check_alike(ours, btf_members(copy)[i].type, whole, btf_members(type)[i].type);
	}
}

static struct btf *make_excerpt(const struct kernel_btf *kernel)
{
	int fd AUTO_CLOSE = memfd_create("excerpt", 0);
	char *path AUTO_FREE = xasprintf("/proc/self/fd/%d", fd);
	struct btf *local = btf__new_empty();

	btf__add_struct(local, "task_struct___flavor", 0);
	btf__add_struct(local, "not_in_any_kernel", 0);
	btf__add_enum(local, "pid_type", 4);
	CHECK_INT(kernel_btf_write_excerpt(kernel, local, fd), 0);
	btf__free(local);
	return btf__parse(path, NULL);
}

int main(void)
{
	struct kernel_btf *kernel = kernel_btf_open();
	struct btf *whole = btf__load_vmlinux_btf(), *excerpt;

	CHECK(kernel && whole);
	CHECK_INT(kernel_btf_find(kernel, BTF_KIND_FUNC, "bpf_iter_task"),
		  btf__find_by_name_kind(whole, "bpf_iter_task", BTF_KIND_FUNC));
	CHECK_INT(kernel_btf_find(kernel, BTF_KIND_UNION, "task_struct"), 0);

	excerpt = make_excerpt(kernel);
	CHECK(excerpt);
	check_alike(excerpt, btf__find_by_name(excerpt, "task_struct"), whole,
		    btf__find_by_name_kind(whole, "task_struct", BTF_KIND_STRUCT));
	check_alike(excerpt, btf__find_by_name(excerpt, "pid_type"), whole,
		    btf__find_by_name_kind(whole, "pid_type", BTF_KIND_ENUM));
	CHECK(btf__find_by_name(excerpt, "not_in_any_kernel") > 0);
	CHECK(btf__find_by_name(excerpt, "super_block") < 0);
	btf__free(excerpt);
	btf__free(whole);
	kernel_btf_close(kernel);
	return 0;
}

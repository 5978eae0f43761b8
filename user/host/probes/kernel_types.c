// SPDX-License-Identifier: MIT
#include "host/probes/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/mem.h"
#include "host/probes/btf_scope.h"

struct btf_file {
	struct btf *btf;	 /* or NULL */
	struct strmap functions; /* to their types, or to NULL for a name that several have */
};

static void free_file(void *pointer)
{
	struct btf_file *file = pointer;

	strmap_free(&file->functions, NULL);
	btf__free(file->btf);
	free(file);
}

void kernel_types_free(struct kernel_types *types)
{
	strmap_free(&types->files, free_file);
}

static void index_functions(struct btf_file *file)
{
	const struct btf *base = btf__base_btf(file->btf);

	for (uint32_t i = base ? btf__type_cnt(base) : 1; i < btf__type_cnt(file->btf); i++) {
		const struct btf_type *type = btf__type_by_id(file->btf, i);
		const char *name = btf__name_by_offset(file->btf, type->name_off);
		size_t known = file->functions.count;
		struct strmap_entry *entry;

		if (!btf_is_func(type) || !name)
			continue;
		entry = strmap_add(&file->functions, name, strlen(name));
		entry->value = entry->index == known ? (void *)type : NULL;
	}
}

static struct btf_file *file_of(struct kernel_types *types, const char *module)
{
	struct strmap_entry *entry = strmap_add(&types->files, module, strlen(module));
	struct btf_file *file = entry->value;
	libbpf_print_fn_t print;
	struct btf *base;

	if (file)
		return file;
	file = entry->value = xcalloc(1, sizeof(*file));
	base = *module ? file_of(types, "")->btf : NULL;
	print = libbpf_set_print(NULL);
	if (!*module || base)
		file->btf = base ? btf__load_module_btf(module, base) : btf__load_vmlinux_btf();
	libbpf_set_print(print);
	if (file->btf)
		index_functions(file);
	return file;
}

bool kernel_types_scope(struct kernel_types *types, const char *module, const char *function,
			struct scope *scope)
{
	const struct btf_file *file = file_of(types, module ?: "");
	const struct strmap_entry *entry =
		function ? strmap_find(&file->functions, function, strlen(function)) : NULL;

	if (file->btf)
		btf_scope(file->btf, entry ? entry->value : NULL, scope);
	return file->btf;
}

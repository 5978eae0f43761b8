// SPDX-License-Identifier: MIT
#include "code/function.h"

#include <fnmatch.h>

#include "base/hashmap.h"
#include "base/mem.h"
#include "model/registers.h"
#include "parse/elf/go_table.h"
#include "parse/elf/instruction.h"

#define IS_INDIRECT                                                                        \
	"is an indirect function (IFUNC), whose symbol names only the code that picks an " \
	"implementation; probe the implementations, which debug symbols name"
#define BAD_START \
	"starts with an instruction that the kernel cannot safely probe; probe its callers"
#define IN_GO "is in a Go program, whose returns cannot be followed; use uprobe:"
#define RETURNS_TWICE \
	"returns twice or on another stack, which a return probe cannot follow; use uprobe:"
#define READS_CALLER                                                                        \
	"has exits that cannot be found, and reads its return address, which the kernel's " \
	"return probe would replace; use uprobe:"

/* Leading underscores do not count. */
static const struct hazard {
	const char *glob;
	const char *obstacle;
} return_hazards[] = {
	{ "*.cold", NOT_CALLED },	  { "*.cold.*", NOT_CALLED },
	{ "restore_rt", NOT_CALLED },	  { "start_context", NOT_CALLED },
	{ "dl_runtime_*", NOT_CALLED },	  { "x86_*_thunk*", NOT_CALLED },
	{ "setjmp", RETURNS_TWICE },	  { "sigsetjmp", RETURNS_TWICE },
	{ "sigjmp_save", RETURNS_TWICE }, { "getcontext", RETURNS_TWICE },
	{ "setcontext", RETURNS_TWICE },  { "swapcontext", RETURNS_TWICE },
	{ NULL },
}, kernel_hazards[] = {
	{ "vfork", RETURNS_TWICE },	 { "dlopen", READS_CALLER },
	{ "dlmopen", READS_CALLER },	 { "dlsym", READS_CALLER },
	{ "dlvsym", READS_CALLER },	 { "Unwind_*", READS_CALLER },
	{ "cxa_throw", READS_CALLER },	 { "cxa_rethrow", READS_CALLER },
	{ NULL },
};

/* By address, since what stands in the way of a function does so under all of its names. */
struct obstacles {
	struct idmap to_any;
	struct idmap to_kernel;
};

static const int8_t x86_arguments[] = { PT_X86_DI, PT_X86_SI, PT_X86_DX,
					PT_X86_CX, PT_X86_R8, PT_X86_R9 };
#define ARM64_ARGUMENTS 8

static void note_hazard(struct idmap *obstacles, const struct elf_symbol *symbol,
			const struct hazard *hazards)
{
	const char *start = symbol->name + strspn(symbol->name, "_");
	char *name AUTO_FREE = xstrndup(start, strcspn(start, "@"));

	for (const struct hazard *hazard = hazards; hazard->glob; hazard++)
		if (!fnmatch(hazard->glob, name, 0))
			idmap_put(obstacles, symbol->address, (void *)hazard->obstacle);
}

/* The name that a programmer would have written: malloc, not __libc_malloc. */
static bool is_plainer(const struct function *a, const struct function *b)
{
	int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));

	if (!order)
		order = COMPARE(a->symbol->binding == STB_LOCAL, b->symbol->binding == STB_LOCAL);
	if (!order)
		order = COMPARE(strlen(a->name), strlen(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

static void find_obstacles(const struct elf_file *file, enum probe_kind kind,
			   const struct idmap *wanted, struct obstacles *obstacles)
{
	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];

		if (!idmap_get(wanted, symbol->address))
			continue;
		if (symbol->type == STT_GNU_IFUNC) {
			idmap_put(&obstacles->to_any, symbol->address, IS_INDIRECT);
		} else if (symbol->type == STT_FUNC && kind == PROBE_RETURN) {
			note_hazard(&obstacles->to_any, symbol, return_hazards);
			note_hazard(&obstacles->to_kernel, symbol, kernel_hazards);
		}
	}
	/* Some linkers give a library an entry point that is just its first function. */
	if (kind == PROBE_RETURN && elf_file_is_program(file))
		idmap_put(&obstacles->to_any, file->entry, NOT_CALLED);
}

static void add_function(struct idmap *by_address, struct function *function)
{
	struct function *alias = idmap_get(by_address, function->symbol->address);

	if (!alias) {
		idmap_put(by_address, function->symbol->address,
			  xmemdup(function, sizeof(*function)));
	} else if (is_plainer(function, alias)) {
		free(alias->name);
		*alias = *function;
	} else {
		free(function->name);
	}
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(((const struct function *)a)->offset, ((const struct function *)b)->offset);
}

void functions_find(const struct elf_file *file, const char *glob, enum probe_kind kind,
		    struct functions *found)
{
	bool returns_in_go = kind == PROBE_RETURN && is_go(file);
	struct obstacles obstacles = { 0 };
	struct idmap by_address = { 0 };
	struct idmap_entry *entry;

	*found = (struct functions){ 0 };
	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];
		struct function function = { .symbol = symbol };

		if ((symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC) ||
		    !elf_file_offset_of(file, symbol->address, PF_X, &function.offset))
			continue;
		function.name = xstrndup(symbol->name, strcspn(symbol->name, "@"));
		if (fnmatch(glob, function.name, 0))
			free(function.name);
		else
			add_function(&by_address, &function);
	}
	find_obstacles(file, kind, &by_address, &obstacles);
	for (size_t position = 0; (entry = idmap_next(&by_address, &position));) {
		struct function *function = entry->value;
		const char *bad_start = can_be_probed(file, function->offset) ? NULL : BAD_START;

		function->obstacle = idmap_get(&obstacles.to_any, entry->key);
		function->kernel_obstacle =
			idmap_get(&obstacles.to_kernel, entry->key) ?: bad_start;
		if (!function->obstacle && kind != PROBE_RETURN)
			function->obstacle = bad_start;
		if (returns_in_go)
			function->obstacle = IN_GO;
		*ARRAY_PUSH(found->items, found->count) = *function;
	}
	if (found->count)
		qsort(found->items, found->count, sizeof(*found->items), compare_offsets);
	idmap_free(&by_address, free);
	idmap_free(&obstacles.to_any, NULL);
	idmap_free(&obstacles.to_kernel, NULL);
}

void functions_free(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		free(functions->items[i].name);
	free(functions->items);
	*functions = (struct functions){ 0 };
}

static struct operand in_register(int number)
{
	return (struct operand){
		.kind = OPERAND_VALUE,
		.size = 8,
		.is_signed = true,
		.base = (int8_t)number,
		.index = REGISTER_NONE,
	};
}

void function_set_args(const struct elf_file *file, const struct function *function,
		       enum probe_kind kind, struct probe_site *site)
{
	bool is_x86 = file->machine == EM_X86_64;
	/* Go has its own conventions, which vary with its version. Its names are PACKAGE.NAME. */
	bool follows_c = !strchr(function->name, '.') || !is_go(file);

	if (kind == PROBE_RETURN) {
		site->args[site->nr_args++] = in_register(is_x86 ? PT_X86_AX : PT_ARM64_X0);
		return;
	}
	site->nr_args = is_x86 ? ARRAY_SIZE(x86_arguments) : ARM64_ARGUMENTS;
	for (size_t i = 0; i < site->nr_args; i++) {
		site->args[i] = in_register(is_x86 ? x86_arguments[i] : PT_ARM64_X0 + (int)i);
		if (!follows_c)
			site->args[i].kind = OPERAND_UNAVAILABLE;
	}
}

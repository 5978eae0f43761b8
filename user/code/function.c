// SPDX-License-Identifier: MIT
#include "code/function.h"

#include <fnmatch.h>

#include "base/hashmap.h"
#include "base/mem.h"
#include "model/registers.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/go_table.h"
#include "parse/elf/instruction.h"

#define IS_INDIRECT                                                                        \
	"is an indirect function (IFUNC), whose symbol names only the code that picks an " \
	"implementation; probe the implementations, which debug symbols name"
#define BAD_START \
	"starts with an instruction that the kernel cannot safely probe; probe its callers"
#define IN_OLD_GO                                                                \
	"is in a Go program whose table is damaged or from before Go " OLDEST_GO \
	", so its returns cannot be followed; use uprobe:"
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

/* On arm64 and on x86-64, for C and for Go, whose results are where its arguments are. */
static const struct registers {
	size_t count;
	int8_t numbers[MAX_PROBE_ARGS];
	int8_t result;
} conventions[2][2] = {
	{ { 8, { 0, 1, 2, 3, 4, 5, 6, 7 }, PT_ARM64_X0 },
	  { 12, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 } } },
	{ { 6, { PT_X86_DI, PT_X86_SI, PT_X86_DX, PT_X86_CX, PT_X86_R8, PT_X86_R9 }, PT_X86_AX },
	  { 9,
	    { PT_X86_AX, PT_X86_BX, PT_X86_CX, PT_X86_DI, PT_X86_SI, PT_X86_R8, PT_X86_R9,
	      PT_X86_R10, PT_X86_R11 } } },
};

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

struct name_pattern name_pattern_for(const struct elf_file *file, const char *typed)
{
	/* Go's names are PACKAGE.NAME; the others in a Go program are C's or assembly's. */
	return name_pattern_parse(typed, is_go(file) && strpbrk(typed, ".*?["));
}

/* Takes the functions of the map. */
static void list_functions(const struct elf_file *file, enum probe_kind kind,
			   struct idmap *by_address, struct functions *found)
{
	bool returns_in_old_go = kind == PROBE_RETURN && !file->go && is_go(file);
	struct obstacles obstacles = { 0 };
	struct idmap_entry *entry;

	*found = (struct functions){ 0 };
	find_obstacles(file, kind, by_address, &obstacles);
	for (size_t position = 0; (entry = idmap_next(by_address, &position));) {
		struct function *function = entry->value;
		const char *bad_start = can_be_probed(file, function->offset) ? NULL : BAD_START;

		function->obstacle = idmap_get(&obstacles.to_any, entry->key);
		function->kernel_obstacle =
			idmap_get(&obstacles.to_kernel, entry->key) ?: bad_start;
		if (!function->obstacle && kind != PROBE_RETURN)
			function->obstacle = bad_start;
		if (returns_in_old_go)
			function->obstacle = IN_OLD_GO;
		*ARRAY_PUSH(found->items, found->count) = *function;
	}
	if (found->count)
		qsort(found->items, found->count, sizeof(*found->items), compare_offsets);
	idmap_free(by_address, free);
	idmap_free(&obstacles.to_any, NULL);
	idmap_free(&obstacles.to_kernel, NULL);
}

static bool is_function(const struct elf_file *file, const struct elf_symbol *symbol,
			uint64_t *offset)
{
	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
	       elf_file_offset_of(file, symbol->address, PF_X, offset);
}

void functions_find(const struct elf_file *file, const struct name_pattern *pattern,
		    enum probe_kind kind, struct functions *found)
{
	struct idmap by_address = { 0 };

	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];
		struct name_match match;
		uint64_t offset;

		if (!is_function(file, symbol, &offset))
			continue;
		match = name_pattern_match(pattern, symbol->name);
		if (match.name)
			add_function(&by_address,
				     &(struct function){ match.name, symbol, offset, match.kind,
							 match.is_literal });
	}
	list_functions(file, kind, &by_address, found);
}

void function_at(const struct elf_file *file, const struct elf_symbol *unnamed, const char *name,
		 enum probe_kind kind, struct functions *found)
{
	struct function function = { .symbol = unnamed, .is_literal = true };
	struct idmap by_address = { 0 };

	for (size_t i = 0; i < file->nr_symbols; i++) {
		if (file->symbols[i].address == unnamed->address &&
		    file->symbols[i].type == STT_FUNC) {
			function.symbol = &file->symbols[i];
			function.kind = symbol_kind_of(function.symbol->name, is_go(file));
		}
	}
	if (is_function(file, function.symbol, &function.offset)) {
		function.name = xstrdup(name);
		add_function(&by_address, &function);
	}
	list_functions(file, kind, &by_address, found);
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

/* In a Go program, code that is not compiled from Go but has its names takes all on the stack. */
static bool has_registers(const struct elf_file *file, const struct function *function,
			  const struct probe_site *site)
{
	return site->is_go || !strchr(function->symbol->name, '.') || !is_go(file);
}

void function_set_args(const struct elf_file *file, const struct function *function,
		       enum probe_kind kind, struct probe_site *site)
{
	const struct registers *registers = &conventions[file->machine == EM_X86_64][site->is_go];
	enum symbol_kind changed = kind == PROBE_RETURN ? SYMBOL_RESHAPED : SYMBOL_SPECIALIZED;
	bool is_known = function && has_registers(file, function, site) &&
			(function->is_literal || function->kind < changed);
	bool is_c_result = kind == PROBE_RETURN && !site->is_go;

	site->nr_args = is_c_result ? 1 : registers->count;
	for (size_t i = 0; i < site->nr_args; i++) {
		site->args[i] =
			in_register(is_c_result ? registers->result : registers->numbers[i]);
		if (!is_known)
			site->args[i].kind = OPERAND_UNAVAILABLE;
	}
}

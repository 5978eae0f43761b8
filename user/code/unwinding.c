// SPDX-License-Identifier: MIT
#include "code/unwinding.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/go_table.h"

#define THROWS "uses exceptions"
#define CANCELS "cancels threads"
#define SWITCHES "switches stacks"
#define WALKS "walks its own stack"

static const struct sign {
	const char *prefix;
	const char *text;
	bool is_whole_name;
	bool only_if_imported; /* every static program has it, for the C library's own use */
} signs[] = {
	{ "__cxa_throw", THROWS },
	{ "__cxa_rethrow", THROWS },
	{ "__gxx_personality_", THROWS },
	{ "rust_panic", THROWS },
	{ "_Unwind_Backtrace", WALKS, .only_if_imported = true },
	{ "_Unwind_", THROWS, .only_if_imported = true },
	{ "pthread_cancel", CANCELS, .is_whole_name = true },
	{ "swapcontext", SWITCHES, .is_whole_name = true },
	{ "makecontext", SWITCHES, .is_whole_name = true },
	{ "setcontext", SWITCHES, .is_whole_name = true },
	{ "jump_fcontext", SWITCHES, .is_whole_name = true },	   /* Boost */
	{ "co_switch", SWITCHES, .is_whole_name = true },	   /* libco */
	{ "coro_transfer", SWITCHES, .is_whole_name = true },	   /* libcoro */
	{ "coroutine_transfer", SWITCHES, .is_whole_name = true }, /* Ruby */
	{ "PyInit__greenlet", SWITCHES, .is_whole_name = true },
	{ "backtrace", WALKS, .is_whole_name = true },
	{ "backtrace_full", WALKS, .is_whole_name = true }, /* libbacktrace */
	{ "unw_backtrace", WALKS, .is_whole_name = true },  /* libunwind */
	{ "_ULx86_64_step", WALKS },
	{ "_ULaarch64_step", WALKS },
};

static const char *sign_of(const char *name, bool is_imported)
{
	for (const struct sign *sign = signs; sign < signs + ARRAY_SIZE(signs); sign++) {
		size_t len = strlen(sign->prefix);

		if (!strncmp(name, sign->prefix, len) && (is_imported || !sign->only_if_imported) &&
		    (!sign->is_whole_name || !name[len] || name[len] == '@'))
			return sign->text;
	}
	return NULL;
}

/* These offer all such things to every program, whether it uses them or not. */
static bool is_c_runtime(const struct elf_file *file)
{
	static const char *const names[] = { "libc.", "libpthread.", "libgcc_s.", "ld-" };
	struct elf_linkage linkage;
	struct error ignored;

	elf_file_linkage(file, &linkage, &ignored);
	free(linkage.needed);
	for (size_t i = 0; i < ARRAY_SIZE(names) && linkage.soname; i++)
		if (!strncmp(linkage.soname, names[i], strlen(names[i])))
			return true;
	return false;
}

const char *unwinding_sign(const struct elf_file *file)
{
	const char *sign = NULL;

	if (is_c_runtime(file))
		return NULL;
	if (is_go(file))
		return SWITCHES;
	for (size_t i = 0; i < file->nr_imports && !sign; i++)
		sign = sign_of(file->imports[i], true);
	for (size_t i = 0; i < file->nr_symbols && !sign; i++)
		if (file->symbols[i].type == STT_FUNC)
			sign = sign_of(file->symbols[i].name, false);
	/*
	 * A stripped file may have the runtime linked in. In a static one, this is the C
	 * library's.
	 */
	if (!sign && file->nr_imports && elf_file_has_section(file, ".gcc_except_table"))
		return THROWS;
	return sign;
}

static bool imports_any(const struct elf_file *file, const char *glob)
{
	for (size_t i = 0; i < file->nr_imports; i++)
		if (!fnmatch(glob, file->imports[i], FNM_EXTMATCH))
			return true;
	return false;
}

const char *later_code_sign(const struct elf_file *file, bool counts_programs)
{
	if (is_c_runtime(file))
		return NULL;
	if (imports_any(file, "dl?(m)open"))
		return CAN_LOAD;
	if (counts_programs &&
	    imports_any(file, "@(?(f)exec[lv]*([epat])|posix_spawn?(p)|system|popen)"))
		return "can run a program that unwinds or switches stacks";
	return NULL;
}

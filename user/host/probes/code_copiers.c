// SPDX-License-Identifier: MIT
#include "host/probes/code_copiers.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/mem.h"
#include "host/process/proc_maps.h"

#define V8_MOVES_BUILTINS "_ZN2v88internal9CodeRange21RemapEmbeddedBuiltins"
#define V8_MAPS_AGAIN "_ZN2v84base2OS10RemapPages"
#define V8_BUILTIN "Builtins_"
#define V8_STAYS "*--no*short[-_]builtin[-_]calls*"

/* Each moves a program's code to huge pages as it starts. */
static const struct remapper {
	const char *setting; /* a glob for a word of the command, or an entry of its environment */
	const char *symbol;  /* that the program has; or NULL for any program */
	bool moves_libraries;
	const char *reason;
} remappers[] = {
	{ "*--use[-_]largepages[= ]@(on|silent)*", "node_module_register",
	  .reason = "Node.js copies its code to huge pages; leave out --use-largepages" },
	{ "*opcache.huge_code_pages=@(1|[Oo]n|true|yes)*", "php_module_startup",
	  .reason = "PHP copies its code to huge pages; leave out opcache.huge_code_pages" },
	{ "*HUGETLB_ELFMAP=R*",
	  .reason = "libhugetlbfs copies the code to huge pages; unset HUGETLB_ELFMAP" },
	{ "*LD_PRELOAD=*liblppreload.so*", .moves_libraries = true,
	  .reason = "liblppreload copies the code to huge pages; take it out of LD_PRELOAD" },
};

static bool any_matches(char *const *words, const char *glob)
{
	for (; words && *words; words++)
		if (!fnmatch(glob, *words, FNM_EXTMATCH))
			return true;
	return false;
}

static bool has_symbol(const struct elf_file *file, const char *prefix)
{
	size_t len = strlen(prefix);

	for (size_t i = 0; i < file->nr_symbols; i++)
		if (!strncmp(file->symbols[i].name, prefix, len))
			return true;
	return false;
}

static bool will_remap(const struct remapper *remapper, struct binary *binary, char *const *command)
{
	struct error ignored;

	if (!command || (!binary->file.is_program && !remapper->moves_libraries) ||
	    (!any_matches(command, remapper->setting) && !any_matches(environ, remapper->setting)))
		return false;
	return !remapper->symbol || (!binary_load_symbols(binary, &ignored) &&
				     has_symbol(binary->elf, remapper->symbol));
}

/* V8 opens the path that /proc shows for its code, and wants the device and inode shown there. */
static bool can_be_mapped_again(int fd)
{
	struct proc_maps maps AUTO(proc_maps_free) = { 0 };
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	struct error ignored;
	struct stat status;
	bool is_same = false;

	if (page == MAP_FAILED)
		return false;
	proc_maps_read_all(getpid(), &maps, &ignored);
	munmap(page, 1);
	if (fstat(fd, &status) || !status.st_nlink)
		return false;
	for (size_t i = 0; i < maps.count; i++) {
		const struct mapping *at = &maps.mappings[i];

		is_same |= at->start == (uintptr_t)page && at->inode == status.st_ino &&
			   makedev(at->major, at->minor) == status.st_dev;
	}
	return is_same;
}

static bool was_started_with(uint32_t pid, const char *glob)
{
	char *path AUTO_FREE = xasprintf("/proc/%u/cmdline", pid), *word AUTO_FREE = NULL;
	FILE *words = fopen(path, "re");
	bool is_there = false;
	size_t size = 0;

	if (!words)
		return false;
	while (!is_there && getdelim(&word, &size, '\0', words) > 0)
		is_there = !fnmatch(glob, word, 0);
	fclose(words);
	return is_there;
}

static bool keeps_builtins_in_place(const struct target *target)
{
	for (size_t i = 0; i < target->ids.count; i++)
		if (!was_started_with(target->ids.ids[i], V8_STAYS))
			return false;
	return target->ids.count ||
	       (target->kind == TARGET_COMMAND && any_matches(target->command, V8_STAYS));
}

/* V8 wants its builtins near the code that it generates. Probes work in a second mapping. */
static struct copy_forecast forecast_builtins(const struct binary *binary,
					      const struct target *target)
{
	const struct elf_file *file = binary->elf;
	struct copy_forecast forecast = {
		.start = UINT64_MAX,
		.reason =
			"V8 copies its builtins, as it cannot map this file a second time; run it with --no-short-builtin-calls",
	};

	if (!has_symbol(file, V8_MOVES_BUILTINS) || keeps_builtins_in_place(target) ||
	    (has_symbol(file, V8_MAPS_AGAIN) && can_be_mapped_again(binary->file.fd)))
		return forecast;
	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];
		uint64_t offset;

		if (strncmp(symbol->name, V8_BUILTIN, strlen(V8_BUILTIN)) != 0 ||
		    !elf_file_offset_of(file, symbol->address, PF_X, &offset))
			continue;
		forecast.start = MIN(forecast.start, offset);
		forecast.end = MAX(forecast.end, offset + (symbol->size ?: 1));
	}
	return forecast;
}

struct copy_forecast forecast_copy(struct binary *binary, const struct target *target)
{
	for (size_t i = 0; i < ARRAY_SIZE(remappers); i++)
		if (will_remap(&remappers[i], binary, target->command))
			return (struct copy_forecast){ 0, UINT64_MAX, remappers[i].reason };
	return forecast_builtins(binary, target);
}

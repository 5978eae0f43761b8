// SPDX-License-Identifier: MIT
#include "host/probes/libraries.h"

#include <fcntl.h>
#include <glob.h>
#include <libgen.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/probes/ld_cache.h"
#include "host/process/proc_maps.h"
#include "parse/elf/elf_file.h"
#include "parse/elf/elf_loading.h"

#define LD_CACHE "/etc/ld.so.cache"
#define MAX_LIBRARIES 4096

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#else
#define MULTIARCH "aarch64-linux-gnu"
#endif
#define DEFAULT_DIRECTORIES \
	"/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"

struct search {
	struct buf cache;
	struct strmap names; /* that have been looked for: the loader does so once for each */
	struct strmap found; /* paths, in the order of loading, to the DT_RPATH they inherit */
	char *library_path;  /* LD_LIBRARY_PATH, expanded */
};

/* The directories that one file's dependencies are looked for in, expanded. */
struct directories {
	char *origin;
	char *rpath;   /* its own, and those of the files that led to it */
	char *runpath; /* or NULL; if there is one, `rpath` is only handed down */
};

static void directories_free(struct directories *directories)
{
	free(directories->origin);
	free(directories->rpath);
	free(directories->runpath);
}

static bool is_loadable(const char *path)
{
	int fd AUTO_CLOSE = open_regular(path);
	struct error ignored;
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &ignored);
	bool loadable = file && elf_file_is_native(file);

	elf_file_close(file);
	return loadable;
}

static bool add_if_loadable(struct strmap *found, const char *path, const char *rpath)
{
	struct strmap_entry *entry;

	if (!is_loadable(path))
		return false;
	entry = strmap_add(found, path, strlen(path));
	if (!entry->value)
		entry->value = xstrdup(rpath);
	return true;
}

static size_t variable_length(const char *text, const char *plain, const char *braced)
{
	if (!strncmp(text, plain, strlen(plain)))
		return strlen(plain);
	return strncmp(text, braced, strlen(braced)) ? 0 : strlen(braced);
}

/* NULL for NULL. */
static char *expand(const char *text, const char *origin)
{
	struct buf expanded = { 0 };
	size_t len;

	if (!text)
		return NULL;
	for (; *text; text += len ?: 1) {
		if ((len = variable_length(text, "$ORIGIN", "${ORIGIN}")))
			buf_str(&expanded, origin);
		else if ((len = variable_length(text, "$LIB", "${LIB}")))
			buf_str(&expanded, "lib/" MULTIARCH);
		else
			buf_char(&expanded, *text);
	}
	return buf_string(&expanded);
}

static void add_variants(struct strmap *found, const char *directory, const char *name,
			 const char *rpath)
{
	char *pattern AUTO_FREE = xasprintf("%s/glibc-hwcaps/*/%s", directory, name);
	glob_t variants AUTO(globfree) = { 0 };

	if (!glob(pattern, 0, NULL, &variants))
		for (size_t i = 0; i < variants.gl_pathc; i++)
			add_if_loadable(found, variants.gl_pathv[i], rpath);
}

static bool search_in(struct strmap *found, const char *list, const char *name, const char *rpath)
{
	char *copy AUTO_FREE = list && *list ? xstrdup(list) : NULL;

	for (char *rest = copy, *next; (next = strsep(&rest, ":"));) {
		const char *directory = *next ? next : ".";
		char *path AUTO_FREE = xasprintf("%s/%s", directory, name);

		add_variants(found, directory, name, rpath);
		if (add_if_loadable(found, path, rpath))
			return true;
	}
	return false;
}

static bool search_cache(struct search *search, const char *name, const char *rpath)
{
	struct ld_cache_entry entry;

	for (size_t position = 0; ld_cache_next(&search->cache, &position, &entry);)
		if (!strcmp(entry.name, name) &&
		    add_if_loadable(&search->found, entry.path, rpath) && !entry.is_variant)
			return true;
	return false;
}

static bool is_new_name(struct search *search, const char *name)
{
	size_t known = search->names.count;

	return known < MAX_LIBRARIES &&
	       strmap_add(&search->names, name, strlen(name))->index == known;
}

static void find_needed(struct search *search, const char *needed, const struct directories *from)
{
	char *name AUTO_FREE = expand(needed, from->origin);
	struct strmap *found = &search->found;
	const char *rpath = from->rpath;

	if (!is_new_name(search, name))
		return;
	if (strchr(name, '/')) {
		add_if_loadable(found, name, rpath);
		return;
	}
	if ((!from->runpath && search_in(found, rpath, name, rpath)) ||
	    search_in(found, search->library_path, name, rpath) ||
	    search_in(found, from->runpath, name, rpath) || search_cache(search, name, rpath))
		return;
	search_in(found, DEFAULT_DIRECTORIES, name, rpath);
}

static void find_preloaded(struct search *search, const struct directories *from)
{
	char *configured AUTO_FREE = read_text_at(AT_FDCWD, "/etc/ld.so.preload");
	char *list AUTO_FREE = xasprintf("%s %s", getenv("LD_PRELOAD") ?: "", configured ?: "");

	for (char *rest = list, *name; (name = strsep(&rest, " \t\n:"));)
		if (*name)
			find_needed(search, name, from);
}

static struct directories directories_of(const char *path, const struct elf_linkage *linkage,
					 const char *inherited)
{
	char *copy AUTO_FREE = xstrdup(path);
	struct directories directories = { .origin = xstrdup(dirname(copy)) };
	char *own AUTO_FREE = linkage->runpath ? NULL : expand(linkage->rpath, directories.origin);

	directories.runpath = expand(linkage->runpath, directories.origin);
	directories.rpath = xasprintf("%s%s%s", own ?: "", own && *inherited ? ":" : "", inherited);
	return directories;
}

static void follow_linkage(struct search *search, const char *path,
			   const struct elf_linkage *linkage, const char *inherited)
{
	AUTO(directories_free)
	struct directories from = directories_of(path, linkage, inherited ?: "");

	if (linkage->soname)
		is_new_name(search, linkage->soname);
	if (!inherited && linkage->interpreter) {
		search->library_path = expand(getenv("LD_LIBRARY_PATH"), from.origin);
		add_if_loadable(&search->found, linkage->interpreter, "");
		find_preloaded(search, &from);
	}
	for (size_t i = 0; i < linkage->nr_needed; i++)
		find_needed(search, linkage->needed[i], &from);
}

/* `inherited` is NULL for the program itself. */
static void follow_file(struct search *search, const char *path, const char *inherited)
{
	int fd AUTO_CLOSE = open_regular(path);
	struct elf_linkage linkage = { 0 };
	struct error ignored;
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &ignored);

	if (file && !elf_file_linkage(file, &linkage, &ignored))
		follow_linkage(search, path, &linkage, inherited);
	free(linkage.needed);
	elf_file_close(file);
}

void find_libraries(const char *program, struct strmap *paths)
{
	/* A program's $ORIGIN is where it really is; a library's is where it was found. */
	char *real_path AUTO_FREE = realpath(program, NULL);
	struct search search = { 0 };

	ld_cache_read(LD_CACHE, &search.cache);
	follow_file(&search, real_path ?: program, NULL);
	for (size_t i = 0; i < search.found.count; i++) {
		const struct strmap_entry *library = search.found.entries[i];

		strmap_add(paths, library->key, library->len);
		follow_file(&search, library->key, library->value);
	}
	buf_free(&search.cache);
	strmap_free(&search.names, NULL);
	strmap_free(&search.found, free);
	free(search.library_path);
}

bool is_library_name(const char *name, const char *file_name)
{
	size_t len = strlen(name);

	return !strncmp(name, file_name, len) && (!file_name[len] || file_name[len] == '.');
}

void find_installed_library(const char *name, struct strmap *paths)
{
	struct buf cache AUTO(buf_free) = { 0 };
	struct ld_cache_entry entry;

	ld_cache_read(LD_CACHE, &cache);
	for (size_t position = 0; ld_cache_next(&cache, &position, &entry);)
		if (is_library_name(name, entry.name) && is_loadable(entry.path))
			strmap_add(paths, entry.path, strlen(entry.path));
}

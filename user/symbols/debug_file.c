// SPDX-License-Identifier: MIT
#include "symbols/debug_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "parse/elf/elf_notes.h"
#include "symbols/decompress.h"

#define LARGE_FILE_SIZE (256 << 20)
#define MAX_BUILD_ID_SIZE 64
#define MAX_MINI_DEBUG_SIZE (256 << 20)

/*
 * Reading a file of /proc, which has no size, may have effects. A huge file that is mostly holes
 * costs its owner nothing, and would cost us all our memory.
 */
static bool has_sound_size(int fd)
{
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) && status.st_size > 0 &&
	       (status.st_size < LARGE_FILE_SIZE || status.st_blocks * 512 > status.st_size / 16);
}

static struct held_elf adopt(int fd, struct elf_file *(*open_elf)(int, struct error *))
{
	struct error ignored;
	struct elf_file *file = has_sound_size(fd) ? open_elf(fd, &ignored) : NULL;

	if (!file)
		close_fd(&fd);
	return (struct held_elf){ file, fd };
}

struct held_elf held_elf_adopt(int fd)
{
	return adopt(fd, elf_file_open);
}

void held_elf_close(struct held_elf *held)
{
	if (!held->file)
		return;
	elf_file_close(held->file);
	close(held->fd);
	free(held->path);
	*held = (struct held_elf){};
}

static bool same_bytes(struct cursor a, struct cursor b)
{
	return a.left && a.left == b.left && !memcmp(a.at, b.at, a.left);
}

bool elf_has_build_id(const struct elf_file *file, struct cursor build_id)
{
	return same_bytes(elf_file_build_id(file), build_id);
}

static struct cursor section_bytes(const struct elf_file *file, const char *name)
{
	struct cursor bytes = {};
	Elf64_Shdr section;

	if (elf_file_section(file, name, NULL, &section))
		bytes = elf_file_bytes(file, section.sh_offset, section.sh_size);
	return bytes.left ? bytes : cursor_over("", 0);
}

void debug_search_complain(const struct debug_search *search, const char *format, ...)
{
	va_list args;

	if (!search->problem || search->problem->len)
		return;
	va_start(args, format);
	buf_vprintf(search->problem, format, args);
	va_end(args);
}

static void try_path(const struct debug_search *search, const struct file_test *test,
		     struct held_elf *found, uint32_t pid, const char *root, const char *path)
{
	AUTO_FREE char *full = NULL;
	struct held_elf held;

	if (found->file || !root)
		return;
	full = xasprintf("%s%s%s", root, *root ? "/" : "", path);
	held = adopt(search->opener->open_path(search->opener, pid, full), elf_file_open_any);
	if (held.file && test->accepts(held.file, test->context))
		*found = (struct held_elf){ held.file, held.fd, xstrdup(path) };
	else
		held_elf_close(&held);
}

void debug_search_path(const struct debug_search *search, const struct file_test *test,
		       struct held_elf *found, const char *path_format, ...)
{
	AUTO(buf_free) struct buf path = {};
	va_list args;

	va_start(args, path_format);
	buf_vprintf(&path, path_format, args);
	va_end(args);
	try_path(search, test, found, OWN_ROOT, search->symfs, buf_string(&path));
	if (search->pid != OWN_ROOT)
		try_path(search, test, found, search->pid, "", path.data);
	try_path(search, test, found, OWN_ROOT, "", path.data);
}

/* Where gdb, perf and debuginfod-find keep what they have fetched. */
static void search_debuginfod_cache(const struct debug_search *search, const struct file_test *test,
				    struct held_elf *found, const char *build_id)
{
	static const struct {
		const char *before, *variable, *after;
	} caches[] = {
		{ "", "DEBUGINFOD_CACHE_PATH", "" },
		{ "", "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "", "HOME", "/.cache/debuginfod_client" },
		{ "", "HOME", "/.debuginfod_client_cache" },
		{ "", "SUDO_HOME", "/.cache/debuginfod_client" },
		{ "/home/", "SUDO_USER", "/.cache/debuginfod_client" },
	};
	static const char *const files[] = { "debuginfo", "executable" };

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		const char *value = getenv(caches[i].variable);

		for (size_t j = 0; value && *value && j < ARRAY_SIZE(files); j++) {
			AUTO_FREE char *path = xasprintf("%s%s%s/%s/%s", caches[i].before, value,
							 caches[i].after, build_id, files[j]);

			try_path(search, test, found, OWN_ROOT, "", path);
		}
	}
}

void debug_search_build_id(const struct debug_search *search, const struct file_test *test,
			   struct held_elf *found, struct cursor build_id)
{
	AUTO(buf_free) struct buf hex = {};

	if (!build_id.left || build_id.left > MAX_BUILD_ID_SIZE)
		return;
	for (size_t i = 0; i < build_id.left; i++)
		buf_hex_padded(&hex, build_id.at[i], 2, '0');
	buf_string(&hex);
	debug_search_path(search, test, found, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex.data,
			  hex.data + 2);
	search_debuginfod_cache(search, test, found, hex.data);
}

/* What tells a binary's debug file: its build id or, if that is empty, its checksum. */
struct kinship {
	struct cursor build_id;
	uint32_t crc;
	const struct file_test *also;
};

static bool has_crc(int fd, uint32_t wanted)
{
	uint8_t chunk[16 * 1024];
	uLong crc = 0;
	ssize_t got;

	for (off_t offset = 0; (got = pread(fd, chunk, sizeof(chunk), offset)) > 0; offset += got)
		crc = crc32(crc, chunk, got);
	return crc == wanted;
}

static bool is_kin(const struct elf_file *file, void *context)
{
	const struct kinship *kinship = context;

	return kinship->also->accepts(file, kinship->also->context) &&
	       (kinship->build_id.left ? elf_has_build_id(file, kinship->build_id)
				       : has_crc(file->fd, kinship->crc));
}

static void search_by_link(const struct debug_search *search, const struct elf_file *binary,
			   struct kinship *kinship, struct held_elf *found)
{
	struct cursor link = section_bytes(binary, ".gnu_debuglink");
	const char *name = cursor_string(&link), *path = search->path;
	const struct file_test test = { is_kin, kinship };
	int len = directory_length(path);

	cursor_take(&link, -(strlen(name) + 1) % 4);
	kinship->crc = cursor_u32(&link);
	if (link.failed || strchr(name, '/') || !strchr(path, '/'))
		return;
	debug_search_path(search, &test, found, "%.*s/%s", len, path, name);
	debug_search_path(search, &test, found, "%.*s/.debug/%s", len, path, name);
	debug_search_path(search, &test, found, DEBUG_ROOT "%.*s/%s", len, path, name);
}

struct held_elf debug_file_find(const struct debug_search *search, const struct elf_file *binary,
				const struct file_test *test)
{
	struct kinship kinship = { .build_id = elf_file_build_id(binary), .also = test };
	const struct file_test kin_test = { is_kin, &kinship };
	struct held_elf found = {};

	debug_search_build_id(search, &kin_test, &found, kinship.build_id);
	search_by_link(search, binary, &kinship, &found);
	if (kinship.build_id.left) {
		debug_search_path(search, &kin_test, &found, DEBUG_ROOT "%s.debug", search->path);
		try_path(search, &kin_test, &found, OWN_ROOT, search->symfs, search->path);
	}
	return found;
}

static bool has_symbols(const struct elf_file *file, UNUSED void *context)
{
	Elf64_Shdr section;

	return elf_file_section(file, ".symtab", NULL, &section) && section.sh_type == SHT_SYMTAB;
}

static struct held_elf unpack_mini_debug_file(const struct debug_search *search,
					      struct cursor packed)
{
	size_t max_size = MIN(max_decompressed_size(packed.left), MAX_MINI_DEBUG_SIZE);
	int fd = memfd_create("gnu_debugdata", MFD_CLOEXEC);

	if (fd >= 0 && !decompress_xz(packed, max_size, fd)) {
		debug_search_complain(
			search, "its section .gnu_debugdata is damaged, or holds over %zu MiB",
			max_size >> 20);
		close_fd(&fd);
	}
	return held_elf_adopt(fd);
}

struct held_elf debug_symbols_find(const struct debug_search *search, const struct elf_file *binary)
{
	struct held_elf found = {};
	struct cursor packed;

	if (has_symbols(binary, NULL))
		return found;
	found = debug_file_find(search, binary, &(struct file_test){ has_symbols });
	if (found.file)
		return found;
	packed = section_bytes(binary, ".gnu_debugdata");
	return packed.left ? unpack_mini_debug_file(search, packed) : found;
}

/* The section by which DWARF 5 ties two files together. Returns the checksum that both have. */
static struct cursor read_supplement(const struct elf_file *file, bool is_shared, const char **path)
{
	struct cursor in = section_bytes(file, ".debug_sup");

	cursor_u16(&in);
	if (cursor_u8(&in) != is_shared)
		cursor_fail(&in);
	*path = cursor_string(&in);
	return cursor_slice(&in, cursor_varint(&in));
}

/* Returns the id of the shared file, which has failed if there is none. */
static struct cursor read_link_to_shared(const struct elf_file *file, const char **path)
{
	struct cursor link = section_bytes(file, ".gnu_debugaltlink");

	*path = cursor_string(&link);
	return link.failed ? read_supplement(file, false, path) : link;
}

static bool is_shared_file(const struct elf_file *file, void *context)
{
	const struct cursor *id = context;
	const char *path;

	return elf_has_build_id(file, *id) || same_bytes(read_supplement(file, true, &path), *id);
}

struct held_elf debug_file_find_shared(const struct debug_search *search,
				       const struct elf_file *file, const char *path)
{
	const char *name;
	struct cursor id = read_link_to_shared(file, &name);
	const char *tail = strstr(name, "/.dwz/");
	const struct file_test test = { is_shared_file, &id };
	int len = directory_length(search->path);
	struct held_elf shared = {};

	if (id.failed)
		return shared;
	debug_search_build_id(search, &test, &shared, id);
	if (name[0] == '/')
		debug_search_path(search, &test, &shared, "%s", name);
	else
		debug_search_path(search, &test, &shared, "%.*s/%s", directory_length(path), path,
				  name);
	/* The debug file may have been reached through a link, or moved along with the other. */
	if (tail)
		debug_search_path(search, &test, &shared, DEBUG_ROOT "%s", tail);
	debug_search_path(search, &test, &shared, DEBUG_ROOT "%.*s/%s", len, search->path, name);
	debug_search_path(search, &test, &shared, "%.*s/%s", len, search->path, name);
	debug_search_path(search, &test, &shared, "%.*s/%s", directory_length(path), path,
			  basename(name));
	if (!shared.file)
		debug_search_complain(search, "%.1024s, which dwz made from it, is missing", name);
	return shared;
}

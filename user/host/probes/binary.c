// SPDX-License-Identifier: MIT
#include "host/probes/binary.h"

#include "base/file.h"
#include "base/mem.h"
#include "host/probes/file_change.h"
#include "host/process/own_files.h"
#include "parse/elf/elf_loading.h"

static int read_binary(struct binary *binary, struct error *err)
{
	uint64_t startup;

	binary->file.version = file_version_at(binary->file.fd, "");
	binary->elf = elf_file_open(binary->file.fd, err);
	if (!binary->elf)
		return -1;
	if (!elf_file_is_native(binary->elf))
		return fail(err, "not a 64-bit file for this machine's architecture");
	binary->file.is_program = elf_file_is_program(binary->elf);
	startup = elf_file_startup(binary->elf);
	if (startup)
		elf_file_offset_of(binary->elf, startup, PF_X, &binary->file.startup);
	return 0;
}

struct binary *binary_new(int fd, const char *path, uint32_t pid, const char *symfs,
			  struct error *err)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	char *real_path = pid == OWN_ROOT ? realpath(path, NULL) : NULL;

	binary->file = (struct probe_file){ .path = xstrdup(path), .fd = fd };
	binary->search = (struct debug_search){ &path_opener, symfs, pid,
						real_path ?: xstrdup(path), &binary->problem };
	if (!read_binary(binary, err))
		return binary;
	error_prepend(err, "%s: ", path);
	binary_free(binary);
	return NULL;
}

void binary_free(void *binary)
{
	struct binary *self = binary;

	if (!self)
		return;
	free(self->usdt.sites);
	code_map_free(self->code);
	dwarf_scopes_free(self->scopes);
	debug_info_close(self->debug_info);
	elf_file_close(self->elf);
	held_elf_close(&self->symbols);
	buf_free(&self->problem);
	free((char *)self->search.path);
	close_fd(&self->file.fd);
	free(self->file.path);
	free(self);
}

static void seek_symbols(struct binary *binary)
{
	if (binary->has_sought_symbols)
		return;
	binary->has_sought_symbols = true;
	binary->symbols = debug_symbols_find(&binary->search, binary->elf);
	binary->elf->debug = binary->symbols.file;
}

int binary_load_symbols(struct binary *binary, struct error *err)
{
	seek_symbols(binary);
	if (elf_file_load_symbols(binary->elf, err))
		return error_prepend(err, "%s: ", binary->file.path);
	return 0;
}

int binary_load_debug_info(struct binary *binary, struct error *err)
{
	if (!binary->has_sought_debug_info)
		binary->debug_info = debug_info_open(&binary->search, binary->elf, DEBUG_ALL);
	binary->has_sought_debug_info = true;
	if (!binary->debug_info && binary->problem.len)
		return fail(err, "cannot use the debug information of %s: %s", binary->file.path,
			    buf_string(&binary->problem));
	return 0;
}

int binary_load_usdt(struct binary *binary, struct error *err)
{
	if (binary->usdt_loaded)
		return 0;
	/* An operand may name a global. */
	if (elf_file_has_section(binary->elf, ".note.stapsdt"))
		seek_symbols(binary);
	free(binary->usdt.sites);
	if (usdt_sites_read(binary->elf, &binary->usdt, err)) {
		binary->usdt.count = 0;
		return error_prepend(err, "%s: ", binary->file.path);
	}
	binary->usdt_loaded = true;
	return 0;
}

int binary_load_code(struct binary *binary, struct error *err)
{
	if (!binary->code)
		binary->code = code_map_new(binary->elf, err);
	return binary->code ? 0 : error_prepend(err, "%s: ", binary->file.path);
}

bool binary_list_add(struct binary_list *list, struct binary *binary)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == binary)
			return false;
	*ARRAY_PUSH(list->items, list->count) = binary;
	return true;
}

// SPDX-License-Identifier: MIT
#include "host/probes/binary.h"

#include "base/file.h"
#include "base/mem.h"
#include "host/probes/file_change.h"
#include "host/process/proc_maps.h"

static void open_debug_file(struct binary *binary)
{
	struct cursor id = elf_file_build_id(binary->elf);
	struct buf path AUTO(buf_free) = { 0 };
	struct error ignored;

	if (id.left < 2 || id.left > MAX_BUILD_ID || elf_file_has_section(binary->elf, ".symtab"))
		return;
	buf_printf(&path, "/usr/lib/debug/.build-id/%02x/", cursor_u8(&id));
	while (id.left)
		buf_printf(&path, "%02x", cursor_u8(&id));
	buf_str(&path, ".debug");
	binary->debug_fd = open_regular(buf_string(&path));
	if (binary->debug_fd >= 0)
		binary->elf->debug = elf_file_open(binary->debug_fd, &ignored);
}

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
	open_debug_file(binary);
	return 0;
}

struct binary *binary_new(int fd, const char *path, struct error *err)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	*binary = (struct binary){ .file = { .path = xstrdup(path), .fd = fd }, .debug_fd = -1 };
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
	if (self->elf)
		elf_file_close(self->elf->debug);
	elf_file_close(self->elf);
	close_fd(&self->debug_fd);
	close_fd(&self->file.fd);
	free(self->file.path);
	free(self);
}

int binary_load_usdt(struct binary *binary, struct error *err)
{
	if (binary->usdt_loaded)
		return 0;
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

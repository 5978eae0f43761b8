// SPDX-License-Identifier: MIT
/* Reads this very program, whole and damaged. */
#include "parse/elf/elf_file.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/mem.h"
#include "check.h"
#include "code/function.h"
#include "parse/elf/elf_loading.h"
#include "parse/elf/usdt.h"

static int copy_of_self(void)
{
	int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("copy", 0);

	CHECK(sendfile(copy, self, NULL, 1 << 30) > 0);
	close(self);
	return copy;
}

static void test_own_probe_and_function(void)
{
	int fd = copy_of_self();
	struct name_pattern pattern AUTO(name_pattern_free) =
		name_pattern_parse("elf_file_clos?", false);
	struct functions functions;
	struct usdt_sites usdt;
	struct error err;
	struct elf_file *file = elf_file_open(fd, &err);
	uint64_t address;

	STAP_PROBE2(unit, here, 7, (short)-2);
	CHECK(file && elf_file_is_native(file) && elf_file_is_program(file));
	CHECK(!usdt_sites_read(file, &usdt, &err));
	CHECK_INT(usdt.count, 1);
	CHECK_STR(usdt.sites[0].provider, "unit");
	CHECK_STR(usdt.sites[0].name, "here");
	CHECK_INT(usdt.sites[0].site.nr_args, 2);
	CHECK_INT(usdt.sites[0].site.args[1].offset, -2);

	CHECK(!elf_file_load_symbols(file, &err));
	functions_find(file, &pattern, PROBE_FUNCTION, &functions);
	CHECK_INT(functions.count, 1);
	CHECK(elf_file_address_of(file, functions.items[0].offset, PF_X, &address));
	CHECK_INT(address - file->entry, (uintptr_t)elf_file_close - getauxval(AT_ENTRY));

	functions_free(&functions);
	free(usdt.sites);
	elf_file_close(file);
	close(fd);
}

static void test_truncation(void)
{
	int fd = copy_of_self();
	struct error err;
	struct elf_file *file = elf_file_open(fd, &err);

	CHECK(!ftruncate(fd, 4096));
	CHECK(elf_file_load_symbols(file, &err));
	CHECK_CONTAINS(err.text, "damaged");
	elf_file_close(file);

	for (off_t size = 4096; size; size /= 2) {
		CHECK(!ftruncate(fd, size - 1));
		CHECK(!elf_file_open(fd, &err));
	}
	CHECK_STR(err.text, "not an ELF file");
	close(fd);
}

/* Overwrites a field of the only note, and returns how many sites are left, or -1. */
static int sites_after_patch(size_t at, uint64_t value, size_t size)
{
	int fd = copy_of_self(), result;
	struct usdt_sites usdt;
	Elf64_Shdr notes;
	struct error err;
	struct elf_file *file = elf_file_open(fd, &err);

	CHECK(elf_file_section(file, ".note.stapsdt", NULL, &notes));
	CHECK_INT(pwrite(fd, &value, size, notes.sh_offset + at), size);
	result = usdt_sites_read(file, &usdt, &err) ?: (int)usdt.count;
	for (size_t i = 0; i < usdt.count; i++)
		CHECK_INT(usdt.sites[i].site.semaphore, 0);
	free(usdt.sites);
	elf_file_close(file);
	close(fd);
	return result;
}

static void test_bad_notes(void)
{
	const size_t data_size = 4, address = 20, base = 28, semaphore = 36;

	CHECK_INT(sites_after_patch(data_size, UINT32_MAX, 4), -1);
	CHECK_INT(sites_after_patch(data_size, 26, 4), -1);
	/* These are what linkers leave behind when they drop a section. */
	CHECK_INT(sites_after_patch(address, 0x27, 8), 0);
	CHECK_INT(sites_after_patch(base, 0, 8), 1);
	CHECK_INT(sites_after_patch(semaphore, 2, 8), 1);
}

int main(void)
{
	test_own_probe_and_function();
	test_truncation();
	test_bad_notes();
	return 0;
}

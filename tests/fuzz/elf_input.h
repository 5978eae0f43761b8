/* SPDX-License-Identifier: MIT */
/* For the targets that take their input for an ELF file. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "parse/elf/elf_file.h"

const char *__lsan_default_suppressions(void);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* These leak a little on some damaged files. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so\nleak:libdw.so\n";
}

/* A descriptor, for the caller to close. */
static inline int input_as_file(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return fd;
}

/* Calls `check` unless the input is refused as an ELF file. */
static inline int check_as_elf(const uint8_t *data, size_t size, void (*check)(struct elf_file *))
{
	int fd AUTO_CLOSE = input_as_file(data, size);
	struct error err;
	struct elf_file *file = elf_file_open(fd, &err);

	if (file)
		check(file);
	elf_file_close(file);
	return 0;
}

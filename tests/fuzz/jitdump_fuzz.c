// SPDX-License-Identifier: MIT
/* Takes the input for a jitdump that is written in two parts. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_name(void *context, const struct range *function)
{
	(void)context;
	if (!strlen(function->value) || function->start >= function->end)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jitdump dump = { .functions.names.demangle = true, .fd = -1 };

	jitdump_open(&dump, memfd_create("input", 0));
	for (size_t part = 1; part <= 2; part++) {
		if (pwrite(dump.fd, data, size * part / 2, 0) < 0)
			abort();
		jitdump_update(&dump);
		jitdump_advance(&dump, part * 1000);
		jitdump_foresee(&dump, 0x10000);
		range_map_visit(&dump.functions.by_address, check_name, NULL);
		range_map_visit(&dump.upcoming, check_name, NULL);
	}
	jitdump_free(&dump);
	return 0;
}

// SPDX-License-Identifier: MIT
#include "model/probe.h"

#include <ctype.h>
#include <string.h>

#include "base/mem.h"

bool probe_is_in_go(const struct probe *probe)
{
	for (size_t i = 0; i < probe->nr_sites; i++)
		if (!probe->sites[i].is_go)
			return false;
	return probe->nr_sites;
}

char *function_probe_name(enum probe_kind kind, const char *path, const char *function)
{
	const char *file = path ? basename(path) : "";
	int len = 0;

	while (isalnum((unsigned char)file[len]) || file[len] == '_')
		len++;
	return xasprintf("probe%s%.*s:%s%s", path ? "_" : "", len, file, function,
			 kind == PROBE_RETURN ? "__return" : "");
}

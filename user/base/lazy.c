// SPDX-License-Identifier: MIT
#include "base/lazy.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/error.h"

const char *lazy_load(const char *library)
{
	return dlopen(library, RTLD_LAZY) ? NULL : dlerror();
}

void *lazy_symbol(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY);
	void *symbol = handle ? dlsym(handle, name) : NULL;

	if (symbol)
		return symbol;
	note("%s; install %s", dlerror(), library);
	exit(STATUS_FAILED);
}

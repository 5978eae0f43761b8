// SPDX-License-Identifier: MIT
/* embed_python LIBPYTHON ARGUMENT...: loads that library, and is then a Python. */
#include <dlfcn.h>
#include <err.h>
#include <stddef.h>

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	int (*run)(int, char **) = library ? dlsym(library, "Py_BytesMain") : NULL;

	if (!run)
		errx(2, "%s", dlerror() ?: "name a libpython");
	return run(argc - 1, argv + 1) != 0;
}

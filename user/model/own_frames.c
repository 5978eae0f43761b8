// SPDX-License-Identifier: MIT
#include "model/own_frames.h"

#include <fnmatch.h>

#include "base/macros.h"

/* How the names of their files begin. */
static const char *const runtime_files[] = {
	"libc.so",   "libc-",	"libpthread", "ld-",	    "libm.so",	"librt.so", "[vdso]",
	"libstdc++", "libc++",	"libgcc_s",   "libjvm.",    "libjava.", "libjli.",  "libnio.",
	"libnet.",   "libnode", "libuv.",     "libpython3", "python3",	"libruby",  "libperl",
};

/* Of what is linked into a program, or generated beside its code. */
static const char *const runtime_prefixes[] = {
	"std::",     "core::",	 "<std::",	     "<core::",	     "__gnu_cxx::", "__gthread_",
	"__libc_",   "runtime.", "syscall.",	     "runtime/",     "v8::",	    "node::",
	"Builtins_", "Builtin:", "BytecodeHandler:", "StubRoutines", "internal/",
};
static const char *const runtime_names[] = { "_start", "Interpreter", "call_stub" };

static const char *const java_libraries[] = { "java.", "jdk.", "sun." };

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (*name == *prefixes[i] && !strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

const char *java_method(const char *name)
{
	const char *method = strchr(name, ' '), *parameters = strchr(name, '(');

	if (!method || !parameters || parameters < method || strpbrk(name, ":/*") ||
	    !memchr(method, '.', parameters - method))
		return NULL;
	return method + 1;
}

static bool is_runtime_function(const char *name)
{
	const char *method = java_method(name), *last_word = strrchr(name, '_');

	if (method)
		return starts_with_any(method, java_libraries, ARRAY_SIZE(java_libraries));
	/* The stubs of a JVM's two compilers, and the modules that come with Node.js. */
	if ((last_word && !strcmp(last_word, "_Java")) || strstr(name, " Runtime1 stub") ||
	    strstr(name, " node:"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(runtime_names); i++)
		if (!strcmp(name, runtime_names[i]))
			return true;
	return starts_with_any(name, runtime_prefixes, ARRAY_SIZE(runtime_prefixes));
}

bool frame_is_in_kernel(const struct frame *frame)
{
	return frame->ip >> 63;
}

static bool is_standard_python(const char *path)
{
	return !fnmatch("<frozen *", path, 0) ||
	       (!fnmatch("*/lib*/python3.*/*", path, 0) && !strstr(path, "-packages/"));
}

bool frame_is_own(const struct frame *frame)
{
	if (frame->language == LANG_PYTHON)
		return !frame->dso || !is_standard_python(frame->dso);
	if (frame_is_in_kernel(frame) || (frame->sym && is_runtime_function(frame->sym)))
		return false;
	return !frame->dso ||
	       !starts_with_any(basename(frame->dso), runtime_files, ARRAY_SIZE(runtime_files));
}

const char *kernel_errand(const struct frame *frame)
{
	static const char *const wrappers[] = { "__x64_sys_", "__arm64_sys_", "__se_sys_",
						"__do_sys_" };

	if (!frame_is_in_kernel(frame) || !frame->sym)
		return NULL;
	if (starts_with_any(frame->sym, wrappers, ARRAY_SIZE(wrappers)))
		return strstr(frame->sym, "_sys_") + strlen("_sys_");
	return strstr(frame->sym, "page_fault") || !strcmp(frame->sym, "el0_da") ? "page-fault"
										 : NULL;
}

static bool is_in_user_space(const struct frame *frame)
{
	return !frame_is_in_kernel(frame);
}

size_t telling_frames(struct stack stack, const struct frame **chosen)
{
	static bool (*const tests[])(const struct frame *) = { frame_is_own, is_in_user_space,
							       frame_is_in_kernel };
	size_t count = 0;

	for (size_t test = 0; !count && test < ARRAY_SIZE(tests); test++)
		for (size_t i = 0; i < stack.depth; i++)
			if (tests[test](&stack.frames[i]))
				chosen[count++] = &stack.frames[i];
	return count;
}

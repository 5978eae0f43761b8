// SPDX-License-Identifier: MIT
/*
 * Generates code that calls getppid, as a runtime would. Its arguments are steps:
 *
 *   generate     puts code in a new page
 *   run          calls the latest code
 *   list=NAME    names it in the perf-PID.map, whose path it adds to the file `maps`
 *   dump=NAME    names it in the jitdump
 *   move         copies it to a new page, and says so in the jitdump
 *   fork         has a child take the steps up to `exit`, and waits for it
 *   wait         says "ready", and waits for a line
 *   linger       says "ready", and waits for SIGINT or SIGTERM
 *   load=PATH    makes the function `copied_step` of that library the latest code
 *   unload       unloads the library, and generates code where that function was
 *   own          makes this program's `copied_step` the latest code
 *   copy=HOW     replaces its page with a copy in memory: `anonymous`, or a `memfd`
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TEXT(x) #x
#define NUMBER(x) TEXT(x)
#define CODE_SIZE 16
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

#ifdef __x86_64__
#define CALL_GETPPID "mov $" NUMBER(SYS_getppid) ", %eax; syscall; ret"
#else
#define CALL_GETPPID "mov x8, " NUMBER(SYS_getppid) "; svc 0; ret"
#endif

/* In pages of its own, so that they can be replaced while other code runs. */
__asm__(".pushsection .text; .balign 4096; .globl copied_step; .type copied_step, %function\n"
	"copied_step: " CALL_GETPPID "\n"
	".size copied_step, . - copied_step; .balign 4096; .popsection");
extern char copied_step[];

static char *code;
static void *library;
static int dump = -1;

static char *generate(void *address, int flags, int fd)
{
	char pattern[CODE_SIZE], *page;

	memcpy(pattern, code ?: copied_step, CODE_SIZE);
	page = mmap(address, 4096, RWX, flags | MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		abort();
	memcpy(page, pattern, CODE_SIZE);
	__builtin___clear_cache(page, page + CODE_SIZE);
	return page;
}

static void copy(const char *how)
{
	int fd = strcmp(how, "memfd") ? -1 : memfd_create("text", 0);

	if (fd >= 0 && ftruncate(fd, 4096))
		abort();
	generate(code, MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0), fd);
}

static void unload(void)
{
	char *address = code;

	dlclose(library);
	code = NULL;
	code = generate(address, MAP_FIXED_NOREPLACE | MAP_ANONYMOUS, -1);
}

static const char *map_path(void)
{
	static char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	return path;
}

static void list(const char *name)
{
	int map = open(map_path(), O_WRONLY | O_CREAT | O_APPEND, 0644);
	int paths = open("maps", O_WRONLY | O_CREAT | O_APPEND, 0644);

	dprintf(paths, "%s\n", map_path());
	dprintf(map, "%lx %x %s\n", (unsigned long)code, CODE_SIZE, name);
	close(paths);
	close(map);
}

static void put(const void *bytes, size_t size)
{
	if (write(dump, bytes, size) != (ssize_t)size)
		abort();
}

static void start_dump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	put(header, sizeof(header));
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
		abort();
}

static void put_head(uint32_t kind, uint32_t size)
{
	struct timespec now;

	if (dump < 0)
		start_dump();
	clock_gettime(CLOCK_MONOTONIC, &now);
	put((uint32_t[]){ kind, 32 + size }, 8);
	put((uint64_t[]){ now.tv_sec * 1000000000ULL + now.tv_nsec, 0, (uintptr_t)code }, 24);
}

static void dump_code(const char *name)
{
	put_head(0, 24 + strlen(name) + 1 + CODE_SIZE);
	put((uint64_t[]){ (uintptr_t)code, CODE_SIZE, 1 }, 24);
	put(name, strlen(name) + 1);
	put(code, CODE_SIZE);
}

static void move(void)
{
	char *old = code;

	code = generate(NULL, MAP_ANONYMOUS, -1);
	put_head(1, 32);
	put((uint64_t[]){ (uintptr_t)old, (uintptr_t)code, CODE_SIZE, 1 }, 32);
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void linger(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	say_ready();
	sigwaitinfo(&signals, NULL);
	usleep(100000); /* as a runtime shuts down */
}

static char **branch(char **step)
{
	if (!fork())
		return step;
	wait(NULL);
	while (strcmp(*step, "exit") != 0)
		step++;
	return step;
}

static void take_step(const char *step, const char *value)
{
	if (!strcmp(step, "generate"))
		code = generate(NULL, MAP_ANONYMOUS, -1);
	else if (!strcmp(step, "run"))
		((void (*)(void))code)();
	else if (!strcmp(step, "list"))
		list(value);
	else if (!strcmp(step, "dump"))
		dump_code(value);
	else if (!strcmp(step, "move"))
		move();
	else if (!strcmp(step, "wait"))
		say_ready(), getchar();
	else if (!strcmp(step, "linger"))
		linger();
	else if (!strcmp(step, "load"))
		code = dlsym(library = dlopen(value, RTLD_NOW), "copied_step");
	else if (!strcmp(step, "unload"))
		unload();
	else if (!strcmp(step, "own"))
		code = copied_step;
	else if (!strcmp(step, "copy"))
		copy(value);
	else
		exit(strcmp(step, "exit") != 0);
}

int main(int argc, char **argv)
{
	for (char **step = argv + 1; step < argv + argc; step++) {
		char *value = *step, *name = strsep(&value, "=");

		if (!strcmp(name, "fork"))
			step = branch(step);
		else
			take_step(name, value ?: "");
	}
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * scripted NAME=STEP,STEP... ...: starts a thread for each argument, which takes its steps in turn.
 *
 *   calls:N   N times getppid(), timer:itimer_state and sdt_scripted:call
 *   faults:N  touches N new pages
 *   spin:MS   uses that much CPU time
 *   sleep:MS  sleeps once
 *   naps:N    sleeps N times, briefly
 *   loop:N    N turns of a loop of two instructions
 *   cpu:N     moves to that CPU
 *   thread:N  has a new thread make N calls
 *   mark:N    creates the file mark-N
 *   await:N   sleeps until a line is written to the FIFO go-N
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void need(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

static void calls(long count)
{
	for (long i = 0; i < count; i++) {
		syscall(SYS_getppid);
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
		STAP_PROBE1(scripted, call, i);
	}
}

static void faults(long count)
{
	long page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	need(pages != MAP_FAILED, "mmap");
	madvise(pages, count * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		((volatile char *)pages)[i * page] = 1;
}

static double cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1e3 + used.tv_nsec / 1e6;
}

static void spin(long ms)
{
	double end = cpu_ms() + ms;

	while (cpu_ms() < end)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void sleep_ms(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static void naps(long count)
{
	while (count--)
		sleep_ms(2);
}

static void loop(long turns)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

static void cpu(long number)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(number, &set);
	need(!sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static void *call_for(void *count)
{
	prctl(PR_SET_NAME, "late");
	calls(*(long *)count);
	return NULL;
}

static void thread(long count)
{
	pthread_t late;

	need(!pthread_create(&late, NULL, call_for, &count), "pthread_create");
	pthread_join(late, NULL);
}

static int open_numbered(const char *stem, long number, int flags)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "%s-%ld", stem, number);
	fd = open(path, flags, 0644);
	need(fd >= 0, path);
	return fd;
}

static void mark(long number)
{
	close(open_numbered("mark", number, O_WRONLY | O_CREAT));
}

static void await(long number)
{
	int fd = open_numbered("go", number, O_RDONLY);
	char byte;

	need(read(fd, &byte, 1) == 1, "read");
	close(fd);
}

static void take(char *step)
{
	static const struct {
		const char *name;
		void (*take)(long);
	} steps[] = {
		{ "calls", calls }, { "faults", faults }, { "spin", spin }, { "sleep", sleep_ms },
		{ "naps", naps },   { "loop", loop },	  { "cpu", cpu },   { "thread", thread },
		{ "mark", mark },   { "await", await },
	};
	const char *name = strsep(&step, ":");

	for (size_t i = 0; step && i < sizeof(steps) / sizeof(*steps); i++) {
		if (!strcmp(steps[i].name, name)) {
			steps[i].take(atol(step));
			return;
		}
	}
	fprintf(stderr, "no such step: %s\n", name);
	exit(2);
}

static void *follow(void *argument)
{
	char *steps = strrchr(argument, '=');

	need(steps != NULL, argument);
	*steps++ = '\0';
	prctl(PR_SET_NAME, argument);
	while (steps)
		take(strsep(&steps, ","));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t *threads = calloc(argc, sizeof(*threads));

	for (int i = 1; i < argc; i++)
		need(!pthread_create(&threads[i], NULL, follow, argv[i]), "pthread_create");
	for (int i = 1; i < argc; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}

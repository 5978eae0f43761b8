// SPDX-License-Identifier: MIT
/*
 * subject STEP...: takes these steps. `subject steps` prints "ready", and then takes a step for
 * each line of the FIFO of that name, and answers each with a line. A round is 100 calls of work(),
 * and 100 hits of sdt_subject:hit while its semaphore is raised.
 *
 *   round      a round
 *   sum        a round; prints what work() has added up, 100 or in the other build 200
 *   look       prints work()'s first bytes, and whether the semaphore is raised
 *   fork       a round in a child
 *   siblings   8 children that take turns on one CPU do 9 rounds between them, and end one by one
 *   worker     leaves a grandchild that does a round for each later `order`
 *   idlers     leaves 100 children that do nothing
 *   copy       moves work() to anonymous memory, as programs do for huge pages
 *   again      a child runs this program anew, by its name, for a round
 *   touch      a child named toucher touches 1000 pages
 *   deep       100 calls of jump(), each inside the one before
 *   time       prints the seconds for 100,000 hits of the USDT probe
 *   time-work  the same for calls of work()
 *   time-jump  the same for calls of jump(), which leaves for work() through a pointer
 *   time-fork  the same for 500 children that exit at once
 */
#define _SDT_HAS_SEMAPHORES 1
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUND 100

volatile unsigned short subject_hit_semaphore __attribute__((section(".probes")));
static const char *own_name;
static int orders[2], receipts[2];

#ifdef OTHER_BUILD
#define STEP 2
/* So that whatever is at work()'s offset in the first build is something else here. */
__attribute__((used, noinline)) static long displace(long a, long b)
{
	return a * 1000003 + b / (a | 1);
}
#else
#define STEP 1
#endif

__attribute__((noinline)) int work(int sum)
{
	asm volatile("");
	return sum + STEP;
}

__attribute__((noinline)) static void hit(void)
{
	if (subject_hit_semaphore)
		STAP_PROBE(subject, hit);
}

static int call(int times)
{
	int sum = 0;

	while (times--) {
		sum = work(sum);
		hit();
	}
	return sum;
}

static void round_here(void)
{
	call(ROUND);
}

static void sum(void)
{
	printf("%d", call(ROUND));
}

static void look(void)
{
	printf("%08x %d", *(volatile uint32_t *)work, subject_hit_semaphore != 0);
}

static void round_in_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(!call(ROUND));
	waitpid(child, NULL, 0);
}

static void siblings(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int child = 1; child <= 8; child++) {
		if (fork())
			continue;
		for (int i = 0; i < 25 * child; i++) {
			call(1);
			sched_yield();
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

/* True in a child, which ends with its parent. */
static int fork_dependant(void)
{
	return !fork() && !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void order(void)
{
	char byte = 0;

	if (write(orders[1], &byte, 1) != 1 || read(receipts[0], &byte, 1) != 1)
		err(1, "order");
}

static void worker(void)
{
	char byte = 0;

	if (pipe(orders) || pipe(receipts))
		err(1, "pipe");
	if (fork_dependant()) {
		if (!fork_dependant())
			_exit(wait(NULL) < 0);
		while (write(receipts[1], &byte, 1) == 1 && read(orders[0], &byte, 1) == 1)
			call(ROUND);
		_exit(0);
	}
	if (read(receipts[0], &byte, 1) != 1)
		err(1, "worker");
}

static void idlers(void)
{
	for (int i = 0; i < 100; i++)
		if (fork_dependant())
			_exit(pause());
}

static void copy(void)
{
	size_t size = getpagesize();
	char *text = (char *)work - (uintptr_t)work % size;
	char *twin = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(twin, text, size);
	if (mprotect(twin, size, PROT_READ | PROT_EXEC) ||
	    mremap(twin, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == MAP_FAILED)
		err(1, "copy");
}

static void again(void)
{
	pid_t child = fork();

	if (!child)
		_exit(execl(own_name, own_name, "round", NULL));
	waitpid(child, NULL, 0);
}

static void touch(void)
{
	size_t page = getpagesize(), size = 1000 * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	if (!child) {
		madvise(memory, size, MADV_NOHUGEPAGE);
		prctl(PR_SET_NAME, "toucher");
		for (size_t at = 0; at < size; at += page)
			memory[at] = 1;
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static int (*volatile destination)(int) = work;

__attribute__((noinline)) int jump(int sum)
{
	return destination(sum);
}

static int descend(int depth)
{
	volatile int below = depth > 1 ? jump(depth - 1) : 0;

	return below + 1;
}

static void deep(void)
{
	destination = descend;
	jump(ROUND);
	destination = work;
}

static void work_once(void)
{
	work(0);
}

static void jump_once(void)
{
	jump(0);
}

static void fork_once(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void print_time(void (*action)(void), int times)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	while (times--)
		action();
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%.6f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}

static void take_step(const char *name)
{
	static const struct {
		const char *name;
		void (*take)(void);
		int timed; /* so many times */
	} steps[] = {
		{ "round", round_here },
		{ "sum", sum },
		{ "look", look },
		{ "fork", round_in_child },
		{ "siblings", siblings },
		{ "worker", worker },
		{ "order", order },
		{ "idlers", idlers },
		{ "copy", copy },
		{ "again", again },
		{ "touch", touch },
		{ "deep", deep },
		{ "time", hit, 100000 },
		{ "time-work", work_once, 100000 },
		{ "time-jump", jump_once, 100000 },
		{ "time-fork", fork_once, 500 },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		if (!strcmp(name, steps[i].name)) {
			if (steps[i].timed)
				print_time(steps[i].take, steps[i].timed);
			else
				steps[i].take();
			fflush(stdout);
			return;
		}
	}
	errx(2, "no step %s", name);
}

int main(int argc, char **argv)
{
	FILE *lines = argc == 2 && !strcmp(argv[1], "steps") ? fopen(argv[1], "re") : NULL;
	char line[16];

	own_name = argv[0];
	for (int i = 1; !lines && i < argc; i++)
		take_step(argv[i]);
	if (!lines)
		return 0;
	for (puts("ready"); !fflush(stdout) && fscanf(lines, "%15s", line) == 1; puts(""))
		take_step(line);
	return 0;
}

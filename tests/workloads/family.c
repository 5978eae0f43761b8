// SPDX-License-Identifier: MIT
/*
 * family SCENARIO [COUNT]: threads and processes that are born and die in awkward ways. One unit of
 * work is a getppid() and a hit of sdt_family:work(). Scenarios that are attached to print "ready"
 * and wait for a byte on stdin.
 */
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "threads.h"

static const long numbers[] = { 0, 1, 2, 3, 4, 5 };
static pthread_barrier_t together;
static long count;

static void work(long units)
{
	while (units--) {
		syscall(SYS_getppid);
		STAP_PROBE(family, work);
	}
}

static void *work_by_number(void *number)
{
	name_thread("stair", *(long *)number);
	work(1000 * *(long *)number);
	return NULL;
}

/* stair1 to stair4 do 1000 to 4000 units. */
static void stairs(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		threads[i] = start_thread(work_by_number, &numbers[i + 1]);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* gen1, a child, does 100 units; gen2, its child, execs and does 200. */
static void tree(void)
{
	if (!fork()) {
		name_thread("gen", 1);
		work(100);
		if (!fork())
			execl("/proc/self/exe", "family", "plain", "200", NULL);
	}
	wait(NULL);
}

static void plain(void)
{
	name_thread("gen", 2);
	work(count);
}

static void *work_together(void *number)
{
	name_thread("late", *(long *)number);
	pthread_barrier_wait(&together);
	work(1000);
	return NULL;
}

/* late0 to late2 exist before the byte, late3 to late5 come after it; each does 1000 units. */
static void late(void)
{
	pthread_t threads[6];

	pthread_barrier_init(&together, NULL, 6);
	for (int i = 0; i < 6; i++) {
		if (i == 3) {
			announce("ready");
			await_byte();
		}
		threads[i] = start_thread(work_together, &numbers[i]);
	}
	for (int i = 0; i < 6; i++)
		pthread_join(threads[i], NULL);
}

static void *work_once(void *barrier)
{
	prctl(PR_SET_NAME, "brief");
	work(1);
	if (barrier)
		pthread_barrier_wait(barrier);
	return NULL;
}

/* COUNT threads, one after another, do a unit each. */
static void brief(void)
{
	for (long i = 0; i < count; i++)
		pthread_join(start_thread(work_once, NULL), NULL);
}

/* COUNT threads, all alive at once, do a unit each. */
static void throng(void)
{
	pthread_barrier_init(&together, NULL, count + 1);
	for (long i = 0; i < count; i++)
		start_thread(work_once, &together);
	pthread_barrier_wait(&together);
}

static void *work_twice(void *unused)
{
	work_once(&together);
	work(1);
	return unused;
}

/* The same, and then another unit each. */
static void encore(void)
{
	pthread_barrier_init(&together, NULL, count);
	for (long i = 0; i < count; i++)
		start_thread(work_twice, NULL);
	pthread_exit(NULL);
}

/* Four processes each fork COUNT children, which do a unit each. */
static void storm(void)
{
	for (int i = 0; i < 4; i++) {
		if (fork())
			continue;
		for (long j = 0; j < count; j++) {
			if (!fork())
				_exit(work_once(NULL) != NULL);
			wait(NULL);
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

/* Three children in turn have the pid COUNT, and do 1000, 2000 and 3000 units. */
static void reuse(void)
{
	pid_t pid = count;
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (__u64)&pid,
				   .set_tid_size = 1 };

	for (int i = 1; i <= 3; i++) {
		long child = syscall(SYS_clone3, &args, sizeof(args));

		if (child < 0)
			err(1, "clone3");
		if (!child)
			_exit(work_by_number((void *)&numbers[i]) != NULL);
		wait(NULL);
	}
}

static void *work_and_exec(void *unused)
{
	work(10);
	execl("/proc/self/exe", "family", "plain", "200", NULL);
	return unused;
}

/* The leader does 1 unit. Another thread does 10, execs, and as gen2 does 200. */
static void usurp(void)
{
	work(1);
	pthread_join(start_thread(work_and_exec, NULL), NULL);
}

static void *outlive(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	announce("ready");
	await_byte();
	return work_by_number((void *)&numbers[1]);
}

/* The leader exits. After the byte, stair1 does 1000 units. */
static void orphan(void)
{
	static pthread_t leader;

	leader = pthread_self();
	start_thread(outlive, &leader);
	pthread_exit(NULL);
}

/* A unit for each byte. */
static void drip(void)
{
	announce("ready");
	while (await_byte())
		work(1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "stairs", stairs }, { "tree", tree },	  { "plain", plain },
		{ "late", late },     { "brief", brief }, { "throng", throng },
		{ "storm", storm },   { "reuse", reuse }, { "usurp", usurp },
		{ "orphan", orphan }, { "drip", drip },	  { "encore", encore },
	};

	count = argc > 2 ? atol(argv[2]) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run();
			return 0;
		}
	}
	errx(2, "usage: family SCENARIO [COUNT]");
}

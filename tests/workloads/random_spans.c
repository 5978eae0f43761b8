// SPDX-License-Identifier: MIT
/*
 * random_spans SEED THREADS ROUNDS [KEYS [odd]]: threads named r0, r1, ... do what the seed says.
 * Each round is a tree of spans of two kinds, with hits in it:
 *   sdt_random:job_start(id, key, n, wide) to sdt_random:job_done(status);
 *   step(id, key, n), which returns a status;
 *   sdt_random:item(key, n, wide), and a call of lseek(-7, n, 0).
 * `key` is one of KEYS strings (16), or at times NULL. `n` has either sign, and `wide` any size.
 * With `odd` there are also: recursion 150 deep, longjmp, ends without begins, begins without ends,
 * spans that overlap, sdt_random:user(name), keys that --strlen cuts, and new names for threads.
 * The middle round of each thread is in sdt_random:slow_start(thread) to slow_done, and sleeps 0.3
 * s if RANDOM_SLEEPS is set. With RANDOM_STALLS, the parent process is stopped meanwhile.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>

#include "threads.h"

#define MAX_THREADS 64
#define MAX_DEPTH 4
#define DEEP 150
#define NO_FD (-7)

static long seed, nr_rounds, nr_keys = 16;
static bool is_odd;
static __thread uint64_t state = 1;
static __thread long next_id;
static __thread jmp_buf round_start;

static uint64_t draw(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

static bool one_in(unsigned int count)
{
	return draw() % count == 0;
}

static long draw_n(void)
{
	long size = draw() % 1000;

	return one_in(4) ? -size : size;
}

static uint64_t draw_wide(void)
{
	uint64_t bits = draw();

	return bits >> draw() % 64;
}

static const char *draw_key(char *room, size_t size)
{
	long number = draw() % nr_keys;

	snprintf(room, size, "/k%.*s/%ld", (int)(number % 11), "abcdefghijk", number);
	if (is_odd && one_in(20))
		memset(strchr(room, '\0'), 'x', 300);
	return one_in(50) ? NULL : room;
}

static void work(int depth);

int step(long id, const char *key, long n, int depth);

__attribute__((noinline)) int step(long id, const char *key, long n, int depth)
{
	__asm__ volatile("" : : "r"(id), "r"(key), "r"(n) : "memory");
	work(depth + 1);
	return draw() % 3;
}

static void begin_job(const char *key)
{
	long id = next_id++, n = draw_n();
	uint64_t wide = draw_wide();

	__asm__ volatile("" : : : "memory");
	STAP_PROBE4(random, job_start, id, key, n, wide);
}

static void end_job(void)
{
	int status = draw() % 3;

	STAP_PROBE1(random, job_done, status);
}

static void do_odd_thing(int depth)
{
	char name[16];

	switch (draw() % 8) {
	case 0:
		longjmp(round_start, 1);
	case 1:
		return begin_job("/open");
	case 2:
		return end_job();
	case 3:
		return name_thread("renamed", draw() % 3);
	case 4:
		return work(depth >= 0 && one_in(10) ? -DEEP : MAX_DEPTH);
	default:
		snprintf(name, sizeof(name), "user%d", (int)(draw() % 5));
		STAP_PROBE1(random, user, name);
	}
}

/* Below a depth of 0, each span has just one inside it. */
static void work(int depth)
{
	int (*volatile call)(long, const char *, long, int) = step;

	for (int count = depth < 0 ? 1 : draw() % 3 + !depth; count; count--) {
		char room[340] = "";
		const char *key = draw_key(room, sizeof(room));
		long n = draw_n();
		uint64_t wide = draw_wide();

		__asm__ volatile("" : : "r"(room) : "memory");
		if (is_odd && depth >= 0 && one_in(12)) {
			do_odd_thing(depth);
		} else if (depth >= MAX_DEPTH || (depth >= 0 && one_in(3))) {
			STAP_PROBE3(random, item, key, n, wide);
			lseek(NO_FD, n, SEEK_SET);
		} else if (one_in(2)) {
			call(next_id++, key, n, depth);
		} else {
			begin_job(key);
			work(depth + 1);
			end_job();
		}
	}
}

static void run_round(void)
{
	if (!setjmp(round_start))
		work(0);
}

static void *run(void *argument)
{
	long number = (long)argument;

	name_thread("r", number);
	state = (seed * MAX_THREADS + number + 1) * 0x9e3779b97f4a7c15ULL;
	next_id = number * 1000000000;
	for (long i = 0; i < nr_rounds; i++) {
		bool is_slow = i == nr_rounds / 2;

		if (is_slow)
			STAP_PROBE1(random, slow_start, number);
		run_round();
		if (is_slow && getenv("RANDOM_SLEEPS"))
			usleep(300000);
		if (is_slow)
			STAP_PROBE(random, slow_done);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long nr_threads = argc > 3 ? atol(argv[2]) : 0;

	if (nr_threads < 1 || nr_threads > MAX_THREADS)
		return 2;
	seed = atol(argv[1]);
	nr_rounds = atol(argv[3]);
	nr_keys = argc > 4 ? atol(argv[4]) : nr_keys;
	is_odd = argc > 5;
	if (getenv("RANDOM_STALLS"))
		kill(getppid(), SIGSTOP);
	for (long i = 0; i < nr_threads; i++)
		threads[i] = start_thread(run, (void *)i);
	for (long i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	if (is_odd)
		begin_job("/last");
	if (getenv("RANDOM_STALLS"))
		kill(getppid(), SIGCONT);
	return 0;
}

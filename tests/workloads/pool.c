// SPDX-License-Identifier: MIT
/*
 * pool SHAPE COUNT: small programs with spans of each kind.
 *   queue  the main thread calls enqueue(id, path) for ids 0 to COUNT - 1, all at once. A thread
 *          "worker" calls work(id) for each in turn, which takes 2 ms and returns 2 * id. Around
 *          that it fires sdt_pool:job__start(id, id % 3) and sdt_pool:job__done(id, status), where
 *          the status is 500 for each fifth id and else 200.
 *   tree   COUNT times, root() calls branch() twice and leaf() once; branch() calls leaf() twice
 *   leak   COUNT times, serve() allocates 64 bytes and frees them; each tenth time, remember()
 *          allocates 4096 and keeps them
 *   hang   COUNT jobs end. Then a thread "stuck" starts job 99 in hang(), creates the file "hung",
 *          and never ends it; the program exits at the end of its input.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <unistd.h>

#ifdef __clang__
#define PROBED __attribute__((noinline, disable_tail_calls))
#else
#define PROBED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define KEEP(value) asm volatile("" : : "r"(value) : "memory")

static long count;
static sem_t ready;

PROBED void enqueue(long id, const char *path)
{
	KEEP(id);
	KEEP(path);
	sem_post(&ready);
}

PROBED long work(long id)
{
	usleep(2000);
	return 2 * id;
}

static void run_job(long id)
{
	STAP_PROBE2(pool, job__start, id, id % 3);
	KEEP(work(id));
	STAP_PROBE2(pool, job__done, id, id % 5 ? 200 : 500);
}

static void *worker(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	for (long id = 0; id < count; id++) {
		sem_wait(&ready);
		run_job(id);
	}
	return unused;
}

static void queue(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, NULL);
	for (long id = 0; id < count; id++)
		enqueue(id, id % 2 ? "/odd" : "/even");
	pthread_join(thread, NULL);
}

PROBED void leaf(void)
{
	KEEP(getppid());
}

PROBED void branch(void)
{
	leaf();
	leaf();
}

PROBED void root(void)
{
	branch();
	branch();
	leaf();
}

PROBED void serve(void)
{
	void *scratch = malloc(64);

	KEEP(scratch);
	free(scratch);
}

PROBED void remember(void)
{
	static void *volatile kept;

	kept = malloc(4096);
	KEEP(kept);
}

PROBED void *hang(void *unused)
{
	prctl(PR_SET_NAME, "stuck");
	STAP_PROBE2(pool, job__start, 99, 0);
	close(creat("hung", 0644));
	sem_post(&ready);
	pause();
	return unused;
}

static void leave_one_hung(void)
{
	pthread_t thread;
	char byte;

	for (long id = 0; id < count; id++)
		run_job(id);
	pthread_create(&thread, NULL, hang, NULL);
	sem_wait(&ready);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: pool queue|tree|leak|hang COUNT");
	count = strtol(argv[2], NULL, 10);
	sem_init(&ready, 0, 0);
	if (!strcmp(argv[1], "queue"))
		queue();
	if (!strcmp(argv[1], "hang"))
		leave_one_hung();
	for (long i = 0; !strcmp(argv[1], "tree") && i < count; i++)
		root();
	for (long i = 0; !strcmp(argv[1], "leak") && i < count; i++) {
		serve();
		if (i % 10 == 0)
			remember();
	}
	return 0;
}

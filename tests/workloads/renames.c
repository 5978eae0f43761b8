// SPDX-License-Identifier: MIT
/*
 * renames ROUNDS: in each round, calls getppid() twice as "job" and once as "pool". Then a thread
 * calls 100 times as "first", is renamed from outside while it sleeps, calls 20 times as "second",
 * is renamed while it spins, and calls 3 times as "third". It sleeps 100 ms under each of the first
 * two names, and spins for 50 ms of CPU time under each of the last two.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static sem_t is_ready, may_wake;
static atomic_bool is_third;

static void call(int times)
{
	while (times--)
		syscall(SYS_getppid);
}

static double cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1e3 + used.tv_nsec / 1e6;
}

static void spin(void)
{
	for (double end = cpu_ms() + 50; cpu_ms() < end;)
		;
}

static void *work(void *nothing)
{
	prctl(PR_SET_NAME, "first");
	call(100);
	sem_post(&is_ready);
	sem_wait(&may_wake);
	call(20);
	spin();
	sem_post(&is_ready);
	while (!is_third)
		;
	call(3);
	spin();
	return nothing;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	for (long rounds = argc > 1 ? atol(argv[1]) : 0; rounds; rounds--) {
		prctl(PR_SET_NAME, "job");
		call(2);
		prctl(PR_SET_NAME, "pool");
		call(1);
	}
	sem_init(&is_ready, 0, 0);
	sem_init(&may_wake, 0, 0);
	if (pthread_create(&worker, NULL, work, NULL))
		return 1;
	sem_wait(&is_ready);
	usleep(100000);
	pthread_setname_np(worker, "second");
	usleep(100000);
	sem_post(&may_wake);
	sem_wait(&is_ready);
	pthread_setname_np(worker, "third");
	is_third = 1;
	return pthread_join(worker, NULL);
}

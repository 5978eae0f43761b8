// SPDX-License-Identifier: MIT
/*
 * rare_stall: a thread "worker" serves a request each 10 ms, under a lock, and fires
 * sdt_shop:request__start(id) and sdt_shop:request__done(id) around it. For each byte of input, a
 * thread "compactor" holds that lock for half a second. It ends with its input.
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	for (long id = 0; !usleep(10000); id++) {
		STAP_PROBE1(shop, request__start, id);
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
		STAP_PROBE1(shop, request__done, id);
	}
	return unused;
}

static void *compact(void *unused)
{
	char byte;

	prctl(PR_SET_NAME, "compactor");
	while (read(STDIN_FILENO, &byte, 1) > 0) {
		pthread_mutex_lock(&lock);
		usleep(500000);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

int main(void)
{
	pthread_t worker, compactor;

	pthread_create(&worker, NULL, serve, NULL);
	pthread_create(&compactor, NULL, compact, NULL);
	return pthread_join(compactor, NULL);
}

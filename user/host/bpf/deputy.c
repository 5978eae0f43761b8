// SPDX-License-Identifier: MIT
#include "host/bpf/deputy.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/mem.h"

#define PAUSE_US 500

struct deputy {
	pthread_t thread;
	pthread_mutex_t lock; /* of the next two; the reader holds it unless it is stalled */
	struct order *order;
	bool is_dismissed;
};

static bool take_turn(struct deputy *deputy)
{
	bool goes_on;

	pthread_mutex_lock(&deputy->lock);
	goes_on = !deputy->is_dismissed;
	if (goes_on)
		order_spill(deputy->order);
	pthread_mutex_unlock(&deputy->lock);
	return goes_on;
}

static void *serve(void *deputy)
{
	while (take_turn(deputy))
		usleep(PAUSE_US);
	return NULL;
}

struct deputy *deputy_start(struct order *order)
{
	struct deputy *deputy = xcalloc(1, sizeof(*deputy));
	sigset_t all, before;
	int failed;

	*deputy = (struct deputy){ .lock = PTHREAD_MUTEX_INITIALIZER, .order = order };
	pthread_mutex_lock(&deputy->lock);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failed = pthread_create(&deputy->thread, NULL, serve, deputy);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failed)
		return deputy;
	free(deputy);
	return NULL;
}

void deputy_stop(struct deputy *deputy)
{
	if (!deputy)
		return;
	deputy->is_dismissed = true;
	pthread_mutex_unlock(&deputy->lock);
	pthread_join(deputy->thread, NULL);
	free(deputy);
}

static void follow_stall(void *context, bool is_stalled)
{
	struct deputy *deputy = context;

	if (is_stalled)
		pthread_mutex_unlock(&deputy->lock);
	else
		pthread_mutex_lock(&deputy->lock);
}

struct stall_hook deputy_hook(struct deputy *deputy)
{
	return (struct stall_hook){ deputy ? follow_stall : NULL, deputy };
}

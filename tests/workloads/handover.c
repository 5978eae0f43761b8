// SPDX-License-Identifier: MIT
/*
 * Fires sdt_hand:give and sdt_hand:take, each with an id, its name and a constant. Within a pair
 * with id 1, the first thread hands id 7 to a second, which hands it back. Prints its tid.
 */
#include <sys/sdt.h>

#include "threads.h"

static void give(int id, const char *name)
{
	STAP_PROBE3(hand, give, id, name, 200);
}

static void take(int id, const char *name)
{
	STAP_PROBE3(hand, take, id, name, 200);
}

static void *hand_back(void *unused)
{
	take(7, "seven");
	give(7, "seven");
	return unused;
}

int main(void)
{
	pthread_t second;

	give(1, "one");
	give(7, "seven");
	pthread_create(&second, NULL, hand_back, NULL);
	pthread_join(second, NULL);
	take(7, "seven");
	take(1, "one");
	printf("%d\n", gettid());
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * defined COUNT: calls settle() COUNT times, and so does a child. Each has a place where note() was
 * inlined. For perf probe to find, with the variables.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct account {
	const char *name;
	unsigned int low : 3, kind : 5;
	struct account *next;
	int balance;
};

static volatile long total;
struct account last = { "last", 7, 9, NULL, -5 }, first = { "first", 7, 2, &last, 1 };

static inline __attribute__((always_inline)) void note(long amount)
{
	total += amount;
}

__attribute__((noinline)) long settle(long n, struct account *account)
{
	note(n);
	return -n * account->kind;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;
	pid_t child = fork();

	if (child)
		waitpid(child, NULL, 0);
	for (long i = 0; i < count; i++)
		settle(i, &first);
	note(count);
	return 0;
}

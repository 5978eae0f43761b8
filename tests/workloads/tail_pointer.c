// SPDX-License-Identifier: MIT
/*
 * Has a function whose exit cannot be found. With -DUSES=FUNCTION it also takes that function from
 * a library, and never calls it.
 */
#include <execinfo.h>
#include <pthread.h>
#include <ucontext.h>
#include <unwind.h>

#ifdef USES
void *volatile used = (void *)USES;
#endif

__attribute__((noinline)) long work_plainly(long id)
{
	__asm__ volatile("" : "+r"(id));
	return id;
}

long (*volatile worker)(long) = work_plainly;

__attribute__((noinline)) long work_by_pointer(long id)
{
	return worker(id);
}

int main(void)
{
	long sum = 0;

	for (long id = 0; id < 5; id++)
		sum += work_by_pointer(id);
	return sum != 10;
}

// SPDX-License-Identifier: MIT
/*
 * returns SCENE...: leaves functions in all the ways that matter to a return probe. The functions
 * of a scene start with its name, and each returns its argument, so a right span has id = retval.
 */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FUNCTION extern "C" __attribute__((noinline))
#else
#define FUNCTION extern "C" __attribute__((noipa))
#endif

/* Hides a value from the optimiser, and keeps the call that gave it from being a tail call. */
static inline __attribute__((always_inline)) long hidden(long value)
{
	__asm__ volatile("" : "+r"(value));
	return value;
}

static volatile long effect;

struct guard {
	int *count;
	~guard()
	{
		++*count;
	}
};

static int released;

FUNCTION long exception_raise(long id)
{
	if (id % 2)
		throw id;
	return hidden(id);
}

FUNCTION long exception_pass(long id)
{
	guard held = { &released };

	return hidden(exception_raise(id));
}

FUNCTION long exception_catch(long id)
{
	try {
		return hidden(exception_pass(id));
	} catch (long thrown) {
		return thrown;
	}
}

static void exception(void)
{
	long sum = 0;

	released = 0;
	for (long id = 0; id < 10; id++)
		sum += exception_catch(id);
	printf("sum %ld, released %d\n", sum, released);
}

FUNCTION long cancel_wait(long id)
{
	if (id == 2)
		pause();
	return hidden(id);
}

static void *wait_twice(void *)
{
	guard held = { &released };

	cancel_wait(hidden(1));
	cancel_wait(hidden(2));
	return NULL;
}

static void cancel(void)
{
	pthread_t thread;

	released = 0;
	pthread_create(&thread, NULL, wait_twice, NULL);
	pthread_cancel(thread);
	pthread_join(thread, NULL);
	printf("released %d\n", released);
}

static jmp_buf on_error;

FUNCTION long fail_if_odd(long id)
{
	if (id % 2)
		longjmp(on_error, 1);
	return hidden(id);
}

FUNCTION long longjmp_tail(long id)
{
	return fail_if_odd(id);
}

FUNCTION long longjmp_outer(volatile long id)
{
	if (!setjmp(on_error))
		longjmp_tail(id + 1);
	return id;
}

/* The calls that are not probed come to the very place on the stack that an abandoned one had. */
static void long_jump(void)
{
	static long id, returned;

	for (id = 0; id < 200; id++) {
		if (!setjmp(on_error))
			returned += longjmp_tail(id) == id;
		effect = fail_if_odd(hidden(0));
	}
	printf("%ld returned, then %ld\n", returned, longjmp_outer(hidden(1000)));
}

FUNCTION long split(long id)
{
	if (fork())
		wait(nullptr);
	return hidden(id);
}

FUNCTION long fork_tail(long id)
{
	return split(id);
}

/* Both processes return from the one call. */
static void forks(void)
{
	printf("%ld", fork_tail(hidden(7)));
}

static ucontext_t scheduler, tasks[2];

FUNCTION long switch_away(long id)
{
	swapcontext(&tasks[id % 2], &scheduler);
	return hidden(id);
}

FUNCTION long coroutine_pause(long id)
{
	return hidden(switch_away(id));
}

FUNCTION long coroutine_tail(long id)
{
	return switch_away(id);
}

static void first_task(void)
{
	for (long id = 0;; id += 2)
		putchar('a' + coroutine_pause(id) - id);
}

static void second_task(void)
{
	for (long id = 1;; id += 2)
		putchar('b' + coroutine_tail(id) - id);
}

static void *resume(void *task)
{
	swapcontext(&scheduler, (ucontext_t *)task);
	return NULL;
}

/* Each of the later turns is on a thread of its own. */
static void coroutine(void)
{
	static char stacks[2][1 << 16];
	pthread_t thread;

	for (int i = 0; i < 2; i++) {
		getcontext(&tasks[i]);
		tasks[i].uc_stack.ss_sp = stacks[i];
		tasks[i].uc_stack.ss_size = sizeof(stacks[i]);
		makecontext(&tasks[i], i ? second_task : first_task, 0);
	}
	for (int turn = 0; turn < 4; turn++)
		resume(&tasks[turn % 2]);
	for (int turn = 0; turn < 4; turn++) {
		pthread_create(&thread, NULL, resume, &tasks[turn % 2]);
		pthread_join(thread, NULL);
	}
	putchar('\n');
}

FUNCTION int count_frames(void)
{
	void *frames[64];

	return hidden(backtrace(frames, 64));
}

static int depth;

FUNCTION long backtrace_inner(long id)
{
	depth = count_frames();
	return hidden(id);
}

FUNCTION long backtrace_outer(long id)
{
	return hidden(backtrace_inner(id));
}

static void walk(void)
{
	effect = backtrace_outer(hidden(1));
	printf("%d more frames\n", depth - count_frames());
}

FUNCTION long recursion_down(long id)
{
	return id > 1 ? hidden(recursion_down(id - 1)) + 1 : id;
}

static void recursion(void)
{
	printf("%ld\n", recursion_down(hidden(200)));
}

FUNCTION long common_end(long id)
{
	return hidden(id);
}

FUNCTION long common_middle(long id)
{
	return id % 4 ? common_end(id) : hidden(id);
}

FUNCTION long tail_chain(long id)
{
	return id % 2 ? hidden(id) : common_middle(id);
}

static int bounces;

FUNCTION long tail_pong(long id);

FUNCTION long tail_ping(long id)
{
	return bounces-- ? tail_pong(id) : hidden(id);
}

FUNCTION long tail_pong(long id)
{
	return bounces-- ? tail_ping(id) : hidden(id);
}

/* Compilers make a conditional tail call only when they optimise for size. */
extern "C" long tail_if_small(long id);
__asm__(".pushsection .text\n.balign 4\n.globl tail_if_small\n.type tail_if_small, %function\n"
	"tail_if_small:\n"
#ifdef __x86_64__
	"cmp $3, %rdi\njl common_end\nmov %rdi, %rax\nret\n"
#else
	"cmp x0, #3\nb.lt common_end\nret\n"
#endif
	".size tail_if_small, . - tail_if_small\n.popsection\n");

static void tail(void)
{
	long sum = 0;

	for (long id = 0; id < 8; id++)
		sum += tail_chain(id) + common_middle(id) + tail_if_small(id) + common_end(id);
	bounces = 6;
	sum += tail_ping(hidden(100));
	printf("%ld\n", sum);
}

FUNCTION __attribute__((cold)) void complain(long id)
{
	effect = id;
}

FUNCTION long cold_check(long id)
{
	if (id % 3)
		return hidden(id);
	complain(id);
	return common_end(id);
}

FUNCTION long cold_switch(long id)
{
	switch (id) {
	case 0:
		effect += 3;
		break;
	case 1:
		effect *= 5;
		break;
	case 2:
		return common_end(id);
	case 3:
		effect ^= 9;
		break;
	case 4:
		effect <<= 1;
		break;
	case 5:
		effect = -effect;
		break;
	case 6:
		effect >>= 2;
		break;
	default:
		complain(id);
	}
	return hidden(id);
}

static void cold(void)
{
	long sum = 0;

	for (long id = 0; id < 9; id++)
		sum += cold_check(id) + cold_switch(id) + common_end(id);
	printf("%ld\n", sum);
}

FUNCTION long never_returns(long id)
{
	throw id;
}

static void never(void)
{
	try {
		never_returns(hidden(7));
	} catch (long thrown) {
		printf("%ld\n", thrown);
	}
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "exception", exception }, { "cancel", cancel },  { "longjmp", long_jump },
	{ "coroutine", coroutine }, { "backtrace", walk }, { "recursion", recursion },
	{ "tail", tail },	    { "cold", cold },	   { "never", never },
	{ "fork", forks },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		for (const auto &scene : scenes)
			if (!strcmp(argv[i], scene.name))
				scene.play();
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * waiter HOW COUNT: the first thread waits so many times, in wait_for_it(). The other party acts
 * only once it is asleep, in end_it(). What it waits on is printed. See `ways` for HOW.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "threads.h"

#define NOINLINE __attribute__((noinline))
#define MILLISECOND 1000

struct way {
	const char *name;
	void (*prepare)(void);
	void (*wait)(void);
	void (*end)(void); /* or NULL */
	bool in_process;   /* the other party is a thread */
};

static long count;
static pid_t waiter;
static atomic_long *begun;
static int fds[2];
static int word;
static char *page;

static long check(long result)
{
	if (result < 0)
		err(1, "a system call failed");
	return result;
}

static void print_object(int fd)
{
	char link[32], target[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	check(readlink(link, target, sizeof(target) - 1));
	announce(target);
}

static bool is_asleep(void)
{
	char path[32], stat[256] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", waiter);
	fd = check(open(path, O_RDONLY));
	check(read(fd, stat, sizeof(stat) - 1));
	close(fd);
	return strchr("ST", strrchr(stat, ')')[2]);
}

static void make_pipe(void)
{
	check(pipe(fds));
	print_object(fds[0]);
}

static void connect_by(int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	fds[0] = check(socket(AF_INET, type, 0));
	fds[1] = check(socket(AF_INET, type, 0));
	check(bind(fds[0], (void *)&address, size));
	check(getsockname(fds[0], (void *)&address, &size));
	if (type == SOCK_STREAM)
		check(listen(fds[0], 1));
	check(connect(fds[1], (void *)&address, size));
	if (type == SOCK_STREAM)
		fds[0] = check(accept(fds[0], NULL, NULL));
	print_object(fds[0]);
}

static void make_tcp(void)
{
	connect_by(SOCK_STREAM);
}

static void make_udp(void)
{
	connect_by(SOCK_DGRAM);
}

static void read_byte(void)
{
	check(read(fds[0], &(char){ 0 }, 1));
}

static void write_byte(void)
{
	check(write(fds[1], "", 1));
}

/* The file that takes its place has a second descriptor. */
static void replace_pipe_and_write(void)
{
	check(dup2(check(open("/dev/null", O_RDONLY)), fds[0]));
	write_byte();
}

static void print_word(void)
{
	printf("%p\n", (void *)&word);
	fflush(stdout);
}

static void wait_on_word(void)
{
	check(syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL));
}

static void wake_word(void)
{
	while (!check(syscall(SYS_futex, &word, FUTEX_WAKE, 1)))
		sched_yield();
}

static void make_locked_file(void)
{
	fds[0] = check(open("locked", O_RDWR | O_CREAT, 0600));
	fds[1] = check(open("locked", O_RDWR));
	check(flock(fds[1], LOCK_EX));
}

static void lock_file(void)
{
	check(flock(fds[0], LOCK_EX));
}

static void unlock_file(void)
{
	check(flock(fds[1], LOCK_UN));
}

static void make_missing_page(void)
{
	struct uffdio_register missing = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	missing.range = (struct uffdio_range){ (uintptr_t)page, getpagesize() };
	fds[0] = check(syscall(SYS_userfaultfd, 0));
	check(ioctl(fds[0], UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	check(ioctl(fds[0], UFFDIO_REGISTER, &missing));
}

static void touch_page(void)
{
	word = *(volatile unsigned char *)page;
}

static void supply_page(void)
{
	struct uffdio_zeropage zeros = { .range = { (uintptr_t)page, getpagesize() } };

	check(ioctl(fds[0], UFFDIO_ZEROPAGE, &zeros));
}

static void stop(void)
{
	raise(SIGSTOP);
}

static void resume(void)
{
	kill(waiter, SIGCONT);
}

static void *spin(void *unused)
{
	prctl(PR_SET_NAME, "spinner");
	*begun = gettid();
	for (;;)
		continue;
	return unused;
}

/* Whatever ends a wait then interrupts the spinner. */
static void share_cpu_with_spinner(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	check(sched_setaffinity(0, sizeof(cpus), &cpus));
	start_thread(spin, NULL);
	while (!*begun)
		sched_yield();
}

static void nap(void)
{
	usleep(20 * MILLISECOND);
}

/* The reader of samples is woken from an interrupt that is no timer's. */
static void sample_spinner(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.sample_period = 10000000,
					.wakeup_events = 1 };

	share_cpu_with_spinner();
	fds[0] = check(syscall(SYS_perf_event_open, &attr, (pid_t)*begun, -1, -1, 0));
	page = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fds[0], 0);
}

static void await_sample(void)
{
	check(poll(&(struct pollfd){ .fd = fds[0], .events = POLLIN }, 1, -1));
}

static NOINLINE void *hang(void *unused)
{
	prctl(PR_SET_NAME, "hung");
	++*begun;
	wait_on_word();
	return unused;
}

static void start_hung_threads(void)
{
	for (long i = 0; i < count; i++)
		start_thread(hang, NULL);
	while (*begun < count)
		usleep(MILLISECOND);
	count = 1;
	print_word();
}

static void read_input(void)
{
	await_byte();
}

static void *reuse_input(void *unused)
{
	while (!*begun || !is_asleep())
		usleep(MILLISECOND);
	close(STDIN_FILENO);
	check(open("/dev/null", O_RDONLY));
	print_word();
	pause();
	return unused;
}

static void start_reuser(void)
{
	start_thread(reuse_input, NULL);
}

static const struct way ways[] = {
	{ "pipe", make_pipe, read_byte, write_byte },
	{ "shared", make_pipe, read_byte, write_byte, true },
	{ "tcp", make_tcp, read_byte, write_byte },
	{ "udp", make_udp, read_byte, write_byte },
	{ "futex", print_word, wait_on_word, wake_word, true },
	{ "timer", share_cpu_with_spinner, nap },
	{ "irq", sample_spinner, await_sample },
	/* These take a COUNT of 1. */
	{ "file", make_locked_file, lock_file, unlock_file },
	{ "fault", make_missing_page, touch_page, supply_page, true },
	{ "replaced", make_pipe, read_byte, replace_pipe_and_write, true },
	{ "reused", start_reuser, read_input },
	{ "stop", print_word, stop, resume },
	/* COUNT threads hang, until there is input. */
	{ "hang", start_hung_threads, read_input },
};

NOINLINE void wait_for_it(const struct way *way)
{
	way->wait();
}

NOINLINE void end_it(const struct way *way)
{
	way->end();
}

/* Each wait lasts longer than a millisecond. */
static void *serve(void *way)
{
	prctl(PR_SET_NAME, "peer");
	for (long i = 1; i <= count; i++) {
		while (*begun < i || !is_asleep())
			usleep(MILLISECOND);
		do
			usleep(2 * MILLISECOND);
		while (!is_asleep());
		end_it(way);
	}
	/* It lives until the waiter has ended. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!kill(waiter, 0))
		usleep(100 * MILLISECOND);
	return NULL;
}

int main(int argc, char **argv)
{
	const struct way *way = ways;

	while (argc == 3 && way < ways + sizeof(ways) / sizeof(*way) &&
	       strcmp(way->name, argv[1]) != 0)
		way++;
	if (argc != 3 || way == ways + sizeof(ways) / sizeof(*way))
		errx(2, "usage: waiter HOW COUNT");
	count = atol(argv[2]);
	waiter = getpid();
	begun = mmap(NULL, sizeof(*begun), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	way->prepare();
	if (way->in_process) {
		start_thread(serve, way);
	} else if (way->end && !check(fork())) {
		serve((void *)way);
		return 0;
	}
	getppid();
	for (long i = 1; i <= count; i++) {
		*begun = i;
		wait_for_it(way);
	}
	getppid();
	return 0;
}

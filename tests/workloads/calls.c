// SPDX-License-Identifier: MIT
/*
 * calls STEP [COUNT]: makes system calls that are hard to trace.
 *
 *   paths    opens and links, some by names on pages that it has not touched
 *   sockets  connects to itself, in a network namespace of its own
 *   short    there, asks for addresses with buffers that are too short for them
 *   execs    execs with an untouched argv, then by execveat, then from a second thread
 *   signals  a read that is restarted, and a sleep that is stopped
 *   orphan   its first thread exits, and a second ends the process with status 7
 *   32-bit   three calls of getpid, whose number is that of writev in 64 bits
 *   time     prints the seconds for COUNT rounds of open, read and close
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

static long count;
static int wake[2];

static long must(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return result;
}

static void *untouched(const void *bytes, size_t size)
{
	int file = must(memfd_create("page", MFD_CLOEXEC));
	void *page;

	must(write(file, bytes, size));
	page = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
	close(file);
	return page;
}

#define UNTOUCHED(text) ((char *)untouched(text, sizeof(text)))

static void paths(void)
{
	char both[16] = "link";

	close(must(open("made", O_WRONLY | O_CREAT | O_TRUNC, 0640)));
	open(UNTOUCHED("missing"), O_RDONLY | O_CLOEXEC);
	open("made/below", O_RDWR);
	open("=1\n\"odd\"", O_RDONLY);
	must(symlinkat(UNTOUCHED("made"), AT_FDCWD, UNTOUCHED("link")));
	must(syscall(SYS_readlinkat, AT_FDCWD, both, both, sizeof(both)));
	close(-1);
}

static void connect_to_self(const void *address, socklen_t size, const void *from)
{
	int family = ((const struct sockaddr *)address)->sa_family;
	int server = must(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
	int client = must(socket(family, SOCK_STREAM, 0));
	struct sockaddr_storage peer;
	socklen_t peer_size = sizeof(peer);

	must(bind(server, address, size));
	must(listen(server, 1));
	if (from)
		must(bind(client, from, size));
	must(connect(client, untouched(address, size), size));
	close(must(accept4(server, from ? (void *)&peer : NULL, from ? &peer_size : NULL, 0)));
	close(client);
	close(server);
}

static void leave_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	must(unshare(CLONE_NEWNET));
	must(ioctl(must(socket(AF_INET, SOCK_DGRAM, 0)), SIOCSIFFLAGS, &loopback));
}

static void sockets(void)
{
	struct sockaddr_in v4 = { AF_INET, htons(80), { htonl(INADDR_LOOPBACK) }, { 0 } },
			   from = v4;
	struct sockaddr_in6 v6 = { AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT, 0 };
	struct sockaddr_un named = { AF_UNIX, "sock" }, abstract = { AF_UNIX, "\0hidden" };

	leave_network();
	from.sin_port = htons(5000);
	connect_to_self(&v4, sizeof(v4), &from);
	connect_to_self(&v6, sizeof(v6), NULL);
	connect_to_self(&named, sizeof(named), NULL);
	connect_to_self(&abstract, offsetof(struct sockaddr_un, sun_path) + 7, NULL);
}

/* Asks once by getsockname() and once by recvfrom(). */
static void ask_with_room(const void *address, socklen_t size, socklen_t room)
{
	int own = must(socket(((const struct sockaddr *)address)->sa_family, SOCK_DGRAM, 0));
	struct sockaddr_storage answer;

	memset(&answer, 'x', sizeof(answer));
	must(bind(own, address, size));
	must(getsockname(own, (void *)&answer, &(socklen_t){ room }));
	must(sendto(own, "", 0, 0, address, size));
	must(recvfrom(own, NULL, 0, 0, (void *)&answer, &(socklen_t){ room }));
	close(own);
}

static void short_buffers(void)
{
	struct sockaddr_in v4 = { AF_INET, htons(80), { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct sockaddr_in6 v6 = { AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT, 0 };
	struct sockaddr_un named = { AF_UNIX, "socket" };

	leave_network();
	for (socklen_t room = 0; room <= 8; room += 2)
		ask_with_room(&v4, sizeof(v4), room);
	ask_with_room(&v6, sizeof(v6), sizeof(struct sockaddr));
	ask_with_room(&named, sizeof(named), 5);
}

static void execs(void)
{
	must(execv(UNTOUCHED(SELF), (char *[]){ "first", UNTOUCHED("at"), "it's", "", NULL }));
}

static void exec_at(void)
{
	must(syscall(SYS_execveat, AT_FDCWD, SELF, (char *[]){ "second", "thread", NULL }, NULL,
		     0));
}

static void *exec_last(void *unused)
{
	must(execv(SELF, (char *[]){ "third", "none", NULL }));
	return unused;
}

static void exec_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_last, NULL);
	pause();
}

/* Until a file of that process starts with `text` after its last parenthesis, if it has one. */
static void await(pid_t pid, const char *name, const char *text)
{
	char path[64], line[256];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	for (;; sched_yield()) {
		int file = must(open(path, O_RDONLY));

		line[must(pread(file, line, sizeof(line) - 1, 0))] = '\0';
		close(file);
		if (!strncmp(strrchr(line, ')') ?: line, text, strlen(text)))
			return;
	}
}

static void await_call(pid_t pid, int number)
{
	char text[16];

	snprintf(text, sizeof(text), "%d ", number);
	await(pid, "syscall", text);
}

static void on_signal(int number)
{
	must(write(wake[1], &number, 1));
}

static void signals(void)
{
	pid_t child;
	char byte;

	must(pipe(wake));
	must(dup2(wake[0], 50));
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
	child = must(fork());
	if (!child) {
		must(read(50, &byte, 1));
		nanosleep(&(struct timespec){ 1000, 0 }, NULL);
		_exit(1);
	}
	await_call(child, SYS_read);
	kill(child, SIGUSR1);
	await_call(child, SYS_clock_nanosleep);
	kill(child, SIGSTOP);
	waitpid(child, NULL, WUNTRACED);
	kill(child, SIGCONT);
	await(child, "stat", ") S");
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void *outlive(void *unused)
{
	await(getpid(), "stat", ") Z");
	exit(7);
	return unused;
}

static void orphan(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, outlive, NULL);
	syscall(SYS_exit, 0);
}

static void in_32_bits(void)
{
#ifdef __x86_64__
	for (long i = 0, number; number = 20, i < 3; i++)
		asm volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
#endif
}

static void time_rounds(void)
{
	struct timespec start, end;
	char byte;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < count; i++) {
		int file = must(open("/dev/zero", O_RDONLY));

		must(read(file, &byte, 1));
		close(file);
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	fprintf(stderr, "%f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*take)(void);
	} steps[] = {
		{ "paths", paths },	    { "sockets", sockets },	  { "execs", execs },
		{ "at", exec_at },	    { "thread", exec_in_thread }, { "signals", signals },
		{ "orphan", orphan },	    { "32-bit", in_32_bits },	  { "time", time_rounds },
		{ "short", short_buffers },
	};

	close_range(3, ~0U, 0);
	count = argc > 2 ? atol(argv[2]) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(steps) / sizeof(*steps); i++)
		if (!strcmp(argv[1], steps[i].name))
			steps[i].take();
	return 0;
}

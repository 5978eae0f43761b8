// SPDX-License-Identifier: MIT
/*
 * causes CAUSE COUNT [MS]: threads "worker-N" serve COUNT requests in all. Each is in handle(),
 * between sdt_shop:request__start(path) and request__done, and is slow for about MS (5) because
 *   mutex      cache_get() waits for a lock that a thread "compactor" has, in compact_cache()
 *   convoy     the same, with four workers
 *   hot        parse_json() computes
 *   sleep      back_off() sleeps
 *   neighbour  a thread "backup" has the worker's CPU
 *   pipe       ask_peer() reads from a process "peer", which answers in send_reply()
 *   socket     the same over TCP on the loopback device
 *   fsync      flush_log() syncs the file "log"
 *   faults     scan_index() touches pages of the file "index" that are not in memory
 *   mixed      /search is as mutex and then computes a little; /render computes; /ping is quick
 *   quick      nothing: it is not slow. The worker's seconds on a CPU go to stderr
 * The compactor fires sdt_shop:chore(round) before each round.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define NAMED __attribute__((noinline, disable_tail_calls))
#else
#define NAMED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define MOST_WORKERS 4
#define FILE_SIZE (4 << 20)
#define FAULT_STRIDE (64 << 10)

struct cause {
	const char *name;
	int workers;
	void (*set_up)(void);  /* or NULL */
	void (*prepare)(void); /* for each request; or NULL */
	void (*suffer)(void);
};

static const struct cause *cause;
static long rounds, slow_us = 5000;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t idle, locked;
static atomic_int arrived;
static sem_t backup_due;
static atomic_bool is_backed_up;
static int to_peer, from_peer, file;
static char *mapped;

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

NAMED void parse_json(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

static void start_thread(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
}

NAMED void render_page(void)
{
	parse_json(slow_us);
}

NAMED void back_off(void)
{
	usleep(slow_us);
}

NAMED void cache_get(void)
{
	arrived++;
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

NAMED void compact_cache(void)
{
	pthread_mutex_lock(&cache_lock);
	arrived = 0;
	pthread_barrier_wait(&locked);
	while (arrived < cause->workers)
		usleep(100);
	usleep(slow_us);
	pthread_mutex_unlock(&cache_lock);
}

NAMED void *maintain(void *unused)
{
	prctl(PR_SET_NAME, "compactor");
	for (long round = 0;; round++) {
		pthread_barrier_wait(&idle);
		STAP_PROBE1(shop, chore, round);
		compact_cache();
	}
	return unused;
}

static void start_compactor(void)
{
	pthread_barrier_init(&idle, NULL, cause->workers + 1);
	pthread_barrier_init(&locked, NULL, cause->workers + 1);
	start_thread(maintain);
}

static void await_compactor(void)
{
	pthread_barrier_wait(&idle);
	pthread_barrier_wait(&locked);
}

static void *back_up(void *unused)
{
	prctl(PR_SET_NAME, "backup");
	while (!sem_wait(&backup_due)) {
		parse_json(slow_us);
		is_backed_up = 1;
	}
	return unused;
}

static void start_backup(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
	sem_init(&backup_due, 0, 0);
	start_thread(back_up);
}

NAMED void give_way(void)
{
	is_backed_up = 0;
	sem_post(&backup_due);
	while (!is_backed_up)
		sched_yield();
}

NAMED void send_reply(int fd)
{
	if (write(fd, "r", 1) != 1)
		err(1, "write");
}

NAMED void ask_peer(void)
{
	if (write(to_peer, "q", 1) != 1 || read(from_peer, &(char){ 0 }, 1) != 1)
		err(1, "peer");
}

NAMED void start_peer(int requests, int replies)
{
	if (fork())
		return;
	prctl(PR_SET_NAME, "peer");
	for (long round = 0; round < rounds && read(requests, &(char){ 0 }, 1) == 1; round++) {
		usleep(slow_us);
		send_reply(replies);
	}
	_exit(0);
}

static void open_pipes(void)
{
	int requests[2], replies[2];

	if (pipe(requests) || pipe(replies))
		err(1, "pipe");
	to_peer = requests[1];
	from_peer = replies[0];
	start_peer(requests[0], replies[1]);
}

static void open_sockets(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), served;
	socklen_t size = sizeof(address);

	to_peer = from_peer = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(to_peer, (void *)&address, size))
		err(1, "socket");
	served = accept(listener, NULL, NULL);
	start_peer(served, served);
}

static void fill_file(void)
{
	static char block[FAULT_STRIDE] = "not a hole";

	for (off_t at = 0; at < FILE_SIZE; at += sizeof(block))
		if (pwrite(file, block, sizeof(block), at) != sizeof(block))
			err(1, "write");
}

static void open_log(void)
{
	file = open("log", O_RDWR | O_CREAT, 0600);
}

NAMED void flush_log(void)
{
	if (fsync(file))
		err(1, "fsync");
}

static void map_index(void)
{
	file = open("index", O_RDWR | O_CREAT, 0600);
	fill_file();
	mapped = mmap(NULL, FILE_SIZE, PROT_READ, MAP_SHARED, file, 0);
	if (mapped == MAP_FAILED || fsync(file) || madvise(mapped, FILE_SIZE, MADV_RANDOM))
		err(1, "index");
}

static void evict_index(void)
{
	madvise(mapped, FILE_SIZE, MADV_DONTNEED);
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
}

NAMED void scan_index(void)
{
	for (size_t at = 0; at < FILE_SIZE; at += MAX(FAULT_STRIDE * 4000L / slow_us, 1))
		(void)*(volatile char *)&mapped[at];
}

NAMED void search(void)
{
	cache_get();
	parse_json(slow_us / 5);
}

NAMED void ping(void)
{
	asm volatile("");
}

NAMED void handle(const char *path, void (*suffer)(void))
{
	STAP_PROBE1(shop, request__start, path);
	suffer();
	STAP_PROBE(shop, request__done);
}

NAMED void *serve(void *name)
{
	prctl(PR_SET_NAME, name);
	for (long round = 0; round < rounds; round++) {
		if (cause->prepare)
			cause->prepare();
		handle("/search", cause->suffer);
		if (cause->suffer == search) {
			handle("/render", render_page);
			handle("/ping", ping);
		}
	}
	if (cause->suffer == ping)
		fprintf(stderr, "%.6f\n", cpu_us() / 1e6);
	return NULL;
}

static const struct cause causes[] = {
	{ "mutex", 1, start_compactor, await_compactor, cache_get },
	{ "convoy", MOST_WORKERS, start_compactor, await_compactor, cache_get },
	{ "hot", 1, NULL, NULL, render_page },
	{ "sleep", 1, NULL, NULL, back_off },
	{ "neighbour", 1, start_backup, NULL, give_way },
	{ "pipe", 1, open_pipes, NULL, ask_peer },
	{ "socket", 1, open_sockets, NULL, ask_peer },
	{ "fsync", 1, open_log, fill_file, flush_log },
	{ "faults", 1, map_index, evict_index, scan_index },
	{ "mixed", 1, start_compactor, await_compactor, search },
	{ "quick", 1, NULL, NULL, ping },
};

int main(int argc, char **argv)
{
	static char names[MOST_WORKERS][16];
	pthread_t workers[MOST_WORKERS];

	for (size_t i = 0; argc > 2 && i < sizeof(causes) / sizeof(*causes); i++)
		if (!strcmp(argv[1], causes[i].name))
			cause = &causes[i];
	if (!cause)
		errx(2, "usage: causes CAUSE COUNT [MS]");
	rounds = atol(argv[2]) / cause->workers;
	slow_us = argc > 3 ? atol(argv[3]) * 1000 : slow_us;
	/* Or on a busy machine, every request would be slow for want of a CPU. */
	if (cause->suffer != ping)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	if (cause->set_up)
		cause->set_up();
	for (int i = 0; i < cause->workers; i++) {
		snprintf(names[i], sizeof(names[i]), "worker-%c", '1' + i);
		pthread_create(&workers[i], NULL, serve, names[i]);
	}
	for (int i = 0; i < cause->workers; i++)
		pthread_join(workers[i], NULL);
	wait(NULL);
	return 0;
}

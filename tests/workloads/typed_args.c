// SPDX-License-Identifier: MIT
/* typed_args [CALLS]: calls functions with many types of arguments; or one, for its CPU time. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <time.h>

#include "typed_args.h"

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

enum method {
	GET,
	PUT = 5,
	BROKEN = -2,
};

struct peer {
	uint16_t port;
	struct in_addr address;
	struct in6_addr address6;
};

struct account {
	long balance;
	struct account *parent;
};

typedef struct request {
	int id;
	enum method method;
	const char *path;
	char tag[4];
	struct peer peer;
	struct account *account;
	unsigned int is_urgent : 1;
	int priority : 5;
	union {
		double weight;
		long raw;
	};
	short grid[2][3];
	const char *body;
	unsigned char body_len;
} request_t;

struct settings {
	int limit;
	const char *name;
};

struct settings settings = { 64, "shop" };
static int hidden = 11;
static __thread int turn = 7;

/* The program never touches the pages in the middle of this. */
struct {
	char before[1 << 20];
	struct settings settings;
	char after[1 << 20];
} untouched = { { 1 }, { 99 } };

PROBED int handle(struct request *req, size_t len, const char *note)
{
	USE(req);
	USE(len);
	USE(note);
	USE(hidden++);
	USE(turn++);
	STAP_PROBE2(shop, request, req, len);
	return -req->id;
}

PROBED struct account *account_of(const request_t *req)
{
	return req->account;
}

PROBED void attend(struct session *session, char **argv, enum method method)
{
	USE(session);
	USE(argv);
	USE(method);
}

PROBED void listen_on(uint32_t address, uint16_t port, const struct in6_addr *address6)
{
	USE(address);
	USE(port);
	USE(address6);
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	struct account bank = { 1000 }, account = { -5, &bank };
	struct request first = {
		1, PUT, "/buy", "abcd", { htons(8080) }, &account, 1, -3, { 2.5 },
		{ { 1, 2, 3 }, { 4, 5, 6 } }, "hello, world", 5,
	}, second = { 2, BROKEN, NULL, "x", { htons(443) } };
	double start = seconds();

	for (long calls = argc > 1 ? atol(argv[1]) : 0; calls > 0; calls--) {
		USE(handle(&first, calls, NULL));
		if (calls == 1)
			return fprintf(stderr, "%f\n", seconds() - start) < 0;
	}
	inet_pton(AF_INET, "10.0.0.1", &first.peer.address);
	inet_pton(AF_INET6, "2001:db8::1", &first.peer.address6);
	library_level = 3;
	USE(handle(&first, 10, "one"));
	USE(handle(&second, 20, "two"));
	USE(account_of(&first));
	attend(session_open(42), argv, 9);
	listen_on(first.peer.address.s_addr, first.peer.port, &first.peer.address6);
	return 0;
}

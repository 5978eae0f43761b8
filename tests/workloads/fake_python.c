// SPDX-License-Identifier: MIT
/*
 * fake_python HOW: calls getsid() with what looks like a frame of CPython 3.13 under a pthread key.
 * HOW is `sound`, or the damage: `circle`, `lengths` or `pointers`.
 */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define ASCII_STRING (1 << 2 | 1 << 5 | 1 << 6)

struct string {
	uint64_t object[2], length, hash, state;
	char text[1024];
};

static struct string name = { .length = 7, .state = ASCII_STRING, .text = "fa\033k\ne;" };
static struct string file = { .length = 8, .state = ASCII_STRING, .text = "/fake.py" };
/* One entry, which is a line past the first. */
static uint64_t lines[4096] = { [2] = 3, [4] = 0x80 | 11 << 3 };
static uint64_t type[6] = { [4] = 200, [5] = 2 };
static uint64_t code[26] = { [8] = 41ULL << 32 };

int main(int argc, char **argv)
{
	uint64_t thread[20] = {}, frame[10] = {}, entry[10] = { [8] = 3ULL << 48 };
	const char *how = argc > 1 ? argv[1] : "";
	pthread_key_t key;

	/* BPF reads only pages that are present. */
	*(volatile uint64_t *)name.object = *(volatile uint64_t *)file.object = 1;
	*(volatile uint64_t *)lines = *(volatile uint64_t *)type = 1;
	code[1] = (uintptr_t)type;
	code[14] = (uintptr_t)&file;
	code[16] = (uintptr_t)&name;
	code[17] = (uintptr_t)lines;
	frame[0] = (uintptr_t)code;
	frame[1] = (uintptr_t)(strcmp(how, "circle") ? entry : frame);
	frame[7] = (uintptr_t)&code[25];
	thread[9] = (uintptr_t)frame;
	thread[19] = (uintptr_t)pthread_self();
	if (!strcmp(how, "lengths"))
		name.length = file.length = lines[2] = INT64_MAX;
	if (!strcmp(how, "pointers"))
		code[14] = code[16] = code[17] = frame[1] = UINT64_MAX - 4096;
	return pthread_key_create(&key, NULL) || pthread_setspecific(key, thread) || getsid(0) < 0;
}

// SPDX-License-Identifier: MIT
/*
 * paired COUNT KEYS: COUNT times, fires sdt_paired:request_start(i, path, size) and then
 * request_done. The paths are KEYS in turn. Prints the CPU seconds that this took on stderr.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <time.h>

#define PATH_SIZE 32

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? atol(argv[1]) : 0, keys = count ? atol(argv[2]) : 0;
	char(*paths)[PATH_SIZE] = keys > 0 ? calloc(keys, PATH_SIZE) : NULL;
	double start;

	if (!paths)
		return 2;
	for (long i = 0; i < keys; i++)
		snprintf(paths[i], PATH_SIZE, "/api/item/%d", (int)i);
	start = cpu_seconds();
	for (long i = 0; i < count; i++) {
		STAP_PROBE3(paired, request_start, i, paths[i % keys], i * 7919 % 10007);
		STAP_PROBE(paired, request_done);
	}
	fprintf(stderr, "%.6f\n", cpu_seconds() - start);
	free(paths);
	return 0;
}

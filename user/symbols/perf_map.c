// SPDX-License-Identifier: MIT
#include "symbols/perf_map.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"

#define MAX_FILE_SIZE (1 << 30)
#define CHUNK_SIZE (64 * 1024) /* and so the longest line */

static void forget(struct perf_map *map)
{
	jit_functions_clear(&map->functions);
	map->consumed = 0;
	map->tail_size = 0;
}

void perf_map_free(struct perf_map *map)
{
	forget(map);
	close_fd(&map->fd);
	close_fd(&map->home.directory);
}

/* "START SIZE NAME", with the numbers in hexadecimal. */
static void read_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	uint64_t size = strtoull(line, &line, 16);
	size_t gap = strspn(line, " \t");

	if (gap)
		jit_functions_add(&map->functions, start, size, line + gap);
}

/* False at the end, where a line that is still being written is left for later. */
static bool read_chunk(struct perf_map *map, char *chunk)
{
	ssize_t got = pread(map->fd, chunk, CHUNK_SIZE, map->consumed);
	char *last = got > 0 ? memrchr(chunk, '\n', got) : NULL;
	size_t size = last ? last + 1 - chunk : CHUNK_SIZE;

	if (!last && got < CHUNK_SIZE)
		return false;
	map->consumed += size;
	map->tail_size = MIN(size, sizeof(map->tail));
	memcpy(map->tail, chunk + size - map->tail_size, map->tail_size);
	for (char *line = chunk, *end; (end = memchr(line, '\n', chunk + size - line));
	     line = end + 1) {
		*end = '\0';
		read_line(map, line);
	}
	return true;
}

static bool was_rewritten(const struct perf_map *map)
{
	char tail[sizeof(map->tail)];
	ssize_t size = map->tail_size;

	return size && (pread(map->fd, tail, size, map->consumed - size) != size ||
			memcmp(tail, map->tail, size) != 0);
}

void perf_map_update(struct perf_map *map, struct file_opener *opener)
{
	AUTO_FREE char *chunk = NULL;
	struct stat status;

	/* A file that was deleted still serves, until another takes its place. */
	if (map->fd < 0 || fstat(map->fd, &status) || !status.st_nlink) {
		int fd = opener->open_jit_map(opener, &map->home);

		if (fd >= 0) {
			forget(map);
			close_fd(&map->fd);
			map->fd = fd;
		}
	}
	if (map->fd < 0 || fstat(map->fd, &status))
		return;
	if (was_rewritten(map))
		forget(map);
	if (map->consumed >= status.st_size)
		return;
	chunk = xreallocarray(NULL, CHUNK_SIZE, 1);
	while (map->consumed < MIN(status.st_size, MAX_FILE_SIZE) && read_chunk(map, chunk))
		;
}

// SPDX-License-Identifier: MIT
#include "symbols/jit_map.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hashmap.h"
#include "base/mem.h"

#define MAX_FILE_SIZE (1 << 30)
#define MAX_FUNCTIONS (1 << 22)
#define CHUNK_SIZE (64 * 1024) /* and so the longest line */

struct jit_map {
	uint32_t pid;
	int fd;
	struct range_map functions; /* each value is a key of `names` */
	struct strmap names;
	off_t consumed;
	char tail[128]; /* the last bytes consumed, to notice that the file was written anew */
	size_t tail_size;
};

struct jit_map *jit_map_new(uint32_t pid)
{
	return xmemdup(&(struct jit_map){ .pid = pid, .fd = -1 }, sizeof(struct jit_map));
}

static void forget(struct jit_map *map)
{
	range_map_free(&map->functions);
	if (!map->functions.latest)
		strmap_free(&map->names, NULL);
	map->consumed = 0;
	map->tail_size = 0;
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	forget(map);
	close_fd(&map->fd);
	free(map);
}

/* "START SIZE NAME", with the numbers in hexadecimal. */
static void read_line(struct jit_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	uint64_t size = strtoull(line, &line, 16);
	size_t gap = strspn(line, " \t");
	const char *name = line + gap;

	if (!gap || !*name || !size || map->functions.count >= MAX_FUNCTIONS)
		return;
	range_map_put(&map->functions,
		      (struct range){
			      .start = start,
			      .end = start + size,
			      .value = strmap_add(&map->names, name, strlen(name))->key,
		      });
}

/* False at the end, where a line that is still being written is left for later. */
static bool read_chunk(struct jit_map *map, char *chunk)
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

static bool was_rewritten(const struct jit_map *map)
{
	char tail[sizeof(map->tail)];
	ssize_t size = map->tail_size;

	return size && (pread(map->fd, tail, size, map->consumed - size) != size ||
			memcmp(tail, map->tail, size) != 0);
}

void jit_map_update(struct jit_map *map, struct file_opener *opener)
{
	AUTO_FREE char *chunk = NULL;
	struct stat status;

	/* A file that was deleted still serves, until another takes its place. */
	if (map->fd < 0 || fstat(map->fd, &status) || !status.st_nlink) {
		int fd = opener->open_jit_map(opener, map->pid);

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
	chunk = xreallocarray(NULL, CHUNK_SIZE, 1);
	while (map->consumed < MIN(status.st_size, MAX_FILE_SIZE) && read_chunk(map, chunk))
		;
}

struct range_snapshot *jit_map_snapshot(struct jit_map *map)
{
	return range_map_snapshot(&map->functions);
}

const char *jit_map_find(const struct jit_map *map, const struct range_snapshot *then,
			 uint64_t address, uint64_t *offset)
{
	const struct range *function = then ? range_snapshot_find(then, address)
					    : range_map_find(&map->functions, address);

	if (!function)
		return NULL;
	*offset = address - function->start + function->offset;
	return function->value;
}

// SPDX-License-Identifier: MIT
/*
 * kernel_calls write COUNT      writes 1, 2, ... COUNT bytes to the files "odd" and "even" in turn
 * kernel_calls block THREADS    has that many threads wait at once in a read of a pipe, of 7 bytes
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_COUNT 256
#define READ_SIZE 7

static int ends[2];

static int write_files(int count)
{
	int files[] = { creat("even", 0600), creat("odd", 0600) };
	char text[MAX_COUNT + 1] = "some text";

	for (int i = 1; i <= count; i++)
		if (write(files[i % 2], text, i) != i)
			return 1;
	return 0;
}

static void *block(void *tid)
{
	char bytes[READ_SIZE];

	*(volatile pid_t *)tid = gettid();
	return read(ends[0], bytes, sizeof(bytes)) ? tid : NULL;
}

static int is_reading(pid_t tid)
{
	char path[64];
	int number = -1;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
	file = fopen(path, "r");
	if (!file)
		return 0;
	if (fscanf(file, "%d", &number) != 1)
		number = -1;
	fclose(file);
	return number == SYS_read;
}

static int block_threads(int count)
{
	static volatile pid_t tids[MAX_COUNT];
	pthread_t threads[MAX_COUNT];

	if (pipe(ends))
		return 1;
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, block, (void *)&tids[i]))
			return 1;
		while (!is_reading(tids[i]))
			usleep(1000);
	}
	close(ends[1]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? atoi(argv[2]) : 0;

	if (count < 1 || count > MAX_COUNT)
		return 2;
	return strcmp(argv[1], "write") ? block_threads(count) : write_files(count);
}

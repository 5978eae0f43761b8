// SPDX-License-Identifier: MIT
#include "recording/perf_queue.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/mem.h"
#include "base/output.h"
#include "recording/perf_sample.h"
#include "recording/perf_stream.h"

#define MAX_SPOOL_MEMORY (4 << 20)
#define MAX_RUNS_A_ROUND (1 << 16)
/* The bytes that all runs together, and each of them, read ahead. */
#define ALL_WINDOWS (4 << 20)
#define MAX_WINDOW (64 * 1024)
#define MIN_WINDOW 512

/* Bytes by offset: the first `in_file` of them are in a file, and the rest in memory. */
struct store {
	int fd;
	uint64_t in_file;
	struct buf rest;
};

/* Records that follow each other in a store, and whose times do not fall. */
struct run {
	const struct store *store;
	uint64_t offset; /* of the first that is left */
	uint64_t end;
	struct cursor ahead; /* the bytes from `offset` on that are at hand */
	char *window;
	size_t window_size;
};

struct perf_queue {
	const struct perf_header *header;
	const char *name;
	struct store input;
	struct store spools[2]; /* for even and for odd rounds */

	struct heap runs; /* by the time of their first record */
	uint64_t nr_runs_made;
	size_t window_bytes;

	uint64_t round;
	struct run *last_run; /* of this round; or NULL if it has no record yet */
	size_t runs_in_round;
	uint64_t last_ns;
	uint64_t round_latest_ns;
	uint64_t previous_latest_ns;

	bool releasing;
	uint64_t release_until_ns;
	size_t given; /* the size of the record that the first run has lent out */
};

struct perf_queue *perf_queue_new(const struct perf_header *header, const struct input *input)
{
	struct perf_queue *queue = xcalloc(1, sizeof(*queue));

	queue->header = header;
	queue->name = input->name;
	queue->input = (struct store){ .fd = input->fd, .in_file = UINT64_MAX };
	queue->spools[0].fd = queue->spools[1].fd = -1;
	return queue;
}

static void drop_window(struct perf_queue *queue, struct run *run)
{
	queue->window_bytes -= run->window_size;
	free(run->window);
	run->window = NULL;
	run->window_size = 0;
	run->ahead = (struct cursor){ 0 };
}

static void drop_first_run(struct perf_queue *queue)
{
	struct run *run = heap_pop(&queue->runs).item;

	drop_window(queue, run);
	free(run);
}

void perf_queue_free(struct perf_queue *queue)
{
	if (!queue)
		return;
	while (queue->runs.count)
		drop_first_run(queue);
	heap_free(&queue->runs);
	for (size_t i = 0; i < ARRAY_SIZE(queue->spools); i++) {
		close_fd(&queue->spools[i].fd);
		buf_free(&queue->spools[i].rest);
	}
	free(queue);
}

static uint64_t time_of(const struct perf_queue *queue, const struct stored_record *record)
{
	const struct perf_header_event *event = perf_header_event_of(queue->header, record);

	return event ? perf_record_time(&event->attr, record) : 0;
}

static int spill(struct store *spool, struct error *err)
{
	struct output file;

	if (spool->fd < 0 && (spool->fd = open_temporary(err)) < 0)
		return -1;
	file = output_to_fd(spool->fd, "a temporary file, to sort events");
	file.buf = spool->rest;
	spool->in_file += spool->rest.len;
	spool->rest.len = 0;
	if (output_flush(&file, err))
		return error_append(err, "; set TMPDIR to a directory with room");
	return 0;
}

static void extend_runs(struct perf_queue *queue, const struct store *store, uint64_t offset,
			const struct stored_record *record)
{
	uint64_t time_ns = time_of(queue, record);
	struct run *run = queue->last_run;

	if (!run || run->store != store || run->end != offset || time_ns < queue->last_ns) {
		run = queue->last_run = xcalloc(1, sizeof(*run));
		run->store = store;
		run->offset = offset;
		heap_push(&queue->runs, (struct heap_entry){ time_ns, queue->nr_runs_made++, run });
		queue->runs_in_round++;
	}
	run->end = offset + record->size;
	queue->last_ns = time_ns;
	queue->round_latest_ns = MAX(queue->round_latest_ns, time_ns);
}

int perf_queue_add(struct perf_queue *queue, const struct stored_record *record,
		   uint64_t file_offset, struct error *err)
{
	struct store *spool = &queue->spools[queue->round % 2];

	/* The round before last has been given out whole. */
	if (!queue->last_run) {
		if (spool->in_file)
			close_fd(&spool->fd);
		spool->in_file = spool->rest.len = 0;
	}
	if (file_offset != NOT_IN_FILE) {
		extend_runs(queue, &queue->input, file_offset, record);
	} else {
		if (spool->rest.len + record->size > MAX_SPOOL_MEMORY && spill(spool, err))
			return -1;
		extend_runs(queue, spool, spool->in_file + spool->rest.len, record);
		buf_add(&spool->rest, record, record->size);
	}
	if (queue->runs_in_round == MAX_RUNS_A_ROUND)
		perf_queue_end_round(queue);
	return 0;
}

void perf_queue_end_round(struct perf_queue *queue)
{
	queue->releasing = true;
	queue->release_until_ns = queue->previous_latest_ns;
	queue->previous_latest_ns = queue->round_latest_ns;
	queue->round_latest_ns = 0;
	queue->runs_in_round = 0;
	queue->last_run = NULL;
	queue->round++;
}

void perf_queue_finish(struct perf_queue *queue)
{
	queue->releasing = true;
	queue->release_until_ns = UINT64_MAX;
}

/* Has at least `size` bytes of the run at hand, if it has that many. */
static bool read_ahead(struct perf_queue *queue, struct run *run, size_t size)
{
	const struct store *store = run->store;
	size_t share = MAX(MIN(ALL_WINDOWS / queue->runs.count, MAX_WINDOW), MIN_WINDOW);

	if (run->offset >= store->in_file) {
		run->ahead = cursor_over(store->rest.data + (run->offset - store->in_file),
					 run->end - run->offset);
		return true;
	}
	size = MIN(MAX(size, share), MIN(run->end, store->in_file) - run->offset);
	if (size > run->window_size) {
		drop_window(queue, run);
		run->window = xreallocarray(NULL, size, 1);
		run->window_size = size;
		queue->window_bytes += size;
	}
	run->ahead = cursor_over(run->window, size);
	return read_at(store->fd, run->window, size, run->offset);
}

static int first_record(struct perf_queue *queue, struct run *run,
			const struct stored_record **record, struct error *err)
{
	/* One read may be needed for the record's size, and another for the rest of it. */
	for (int reads = 0; !(*record = stored_record_at(run->ahead)); reads++) {
		if (reads == 2 || !read_ahead(queue, run, stored_size_at(run->ahead)))
			return fail_errno(err, reads == 2 ? 0 : errno,
					  "%s changed, or failed, while it was read", queue->name);
	}
	return 0;
}

/* Moves the first run past the record that it lent out, and to its new place in the heap. */
static int advance(struct perf_queue *queue, struct error *err)
{
	struct run *run = queue->runs.entries[0].item;
	const struct stored_record *record;

	run->offset += queue->given;
	cursor_take(&run->ahead, queue->given);
	queue->given = 0;
	if (run->offset >= run->end) {
		drop_first_run(queue);
		return 0;
	}
	if (first_record(queue, run, &record, err))
		return -1;
	heap_delay_least(&queue->runs, time_of(queue, record));
	if (queue->window_bytes > 2 * ALL_WINDOWS)
		drop_window(queue, run);
	return 0;
}

int perf_queue_next(struct perf_queue *queue, const struct stored_record **record,
		    struct error *err)
{
	if (!queue->releasing)
		return 0;
	if (queue->given && advance(queue, err))
		return -1;
	if (!queue->runs.count || queue->runs.entries[0].key > queue->release_until_ns) {
		queue->releasing = false;
		return 0;
	}
	if (first_record(queue, queue->runs.entries[0].item, record, err))
		return -1;
	queue->given = (*record)->size;
	return 1;
}

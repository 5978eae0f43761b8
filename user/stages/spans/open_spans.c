// SPDX-License-Identifier: MIT
#include "stages/spans/open_spans.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "base/mem.h"
#include "model/activity.h"
#include "model/left_out.h"

/* The kernel gives no return probe to a call that is nested in this many others. */
#define MAX_RETURN_DEPTH 64
/* How many other spans an end looks at, in a key's stack or among those of its thread. */
#define MAX_SEARCH 1024

TAILQ_HEAD(span_queue, open_span);

/* A thread or a goroutine that has open spans; see strand_of(). */
struct thread {
	uint64_t id;
	LIST_HEAD(, open_span) open; /* the latest first */
	uint64_t covered_ns;	     /* by the outermost of those that have ended */
};

struct open_span {
	struct span_begin begin;
	struct span_key key;
	uint64_t process;
	uint64_t thread_id;
	uint64_t strand;
	uint64_t goroutine;  /* its hash, or 0 */
	uint64_t value_cuts; /* how many came before it */
	uint64_t covered_ns; /* its thread's, when it began */
	uint32_t size;
	uint32_t depth;
	struct open_span *below; /* in the stack of those with the same key.id */
	struct open_span *above;
	struct span_queue *queue;
	TAILQ_ENTRY(open_span) by_age;
	struct thread *thread; /* NULL once that has ended */
	LIST_ENTRY(open_span) of_thread;
	TAILQ_ENTRY(open_span) of_beginner;
	struct carried_value carried[]; /* then the counters, and the bytes of the key and values */
};

struct open_spans {
	const struct stream_info *info;
	bool keeps_unended;
	bool has_keyed;
	bool watches_threads;
	struct idmap beginners; /* a span_queue for each thread_id */
	struct idmap tops;	/* by key.id */
	struct idmap threads;
	struct idmap cut_values; /* for each hash, the latest cut's number */
	uint64_t value_cuts;
	struct span_queue trusted;
	/*
	 * Calls whose thread has ended, or whose place on the stack another has taken. Most were
	 * left by longjmp, an exception or exit. Yet a coroutine may go on in another thread, and
	 * functions that jump to each other in a circle all return at the end.
	 */
	struct span_queue suspect;
	struct span_queue unended; /* that no end can find any more */
	size_t count;
	size_t bytes;
	struct held_records held;
	struct open_span *ended;
	uint64_t mishaps[NR_MISHAPS];
};

struct open_spans *open_spans_new(const struct stream_info *info, bool keeps_unended)
{
	struct open_spans *spans = xcalloc(1, sizeof(*spans));

	spans->info = info;
	spans->keeps_unended = keeps_unended;
	TAILQ_INIT(&spans->trusted);
	TAILQ_INIT(&spans->suspect);
	TAILQ_INIT(&spans->unended);
	return spans;
}

void open_spans_count(struct open_spans *spans, enum mishap mishap)
{
	spans->mishaps[mishap]++;
}

static void join_thread(struct open_spans *spans, struct open_span *open)
{
	struct thread *thread = idmap_get(&spans->threads, open->strand);

	if (!thread) {
		thread = xmemdup(&(struct thread){ open->strand }, sizeof(*thread));
		idmap_put(&spans->threads, thread->id, thread);
	}
	open->thread = thread;
	open->covered_ns = thread->covered_ns;
	LIST_INSERT_HEAD(&thread->open, open, of_thread);
}

static void leave_thread(struct open_spans *spans, struct open_span *open)
{
	if (!open->thread)
		return;
	LIST_REMOVE(open, of_thread);
	if (LIST_EMPTY(&open->thread->open))
		free(idmap_remove(&spans->threads, open->thread->id));
	open->thread = NULL;
}

void open_spans_watch_threads(struct open_spans *spans)
{
	spans->watches_threads = true;
}

static void join_beginner(struct open_spans *spans, struct open_span *open)
{
	struct span_queue *begun = idmap_get(&spans->beginners, open->thread_id);

	if (!begun) {
		begun = xreallocarray(NULL, 1, sizeof(*begun));
		TAILQ_INIT(begun);
		idmap_put(&spans->beginners, open->thread_id, begun);
	}
	TAILQ_INSERT_TAIL(begun, open, of_beginner);
}

static void leave_beginner(struct open_spans *spans, struct open_span *open)
{
	struct span_queue *begun = idmap_get(&spans->beginners, open->thread_id);

	TAILQ_REMOVE(begun, open, of_beginner);
	if (TAILQ_EMPTY(begun))
		free(idmap_remove(&spans->beginners, open->thread_id));
}

uint64_t open_spans_busy_since(const struct open_spans *spans, const struct record *record)
{
	const struct span_queue *begun =
		idmap_get(&spans->beginners, record_identity(spans->info, record, F_THREAD));

	return begun ? MAX(TAILQ_FIRST(begun)->begin.time_ns, 1) : 0;
}

/* Each of these two stops where an earlier call has dealt with the rest. */
static void park_other_goroutines(struct span_queue *begun, uint64_t strand)
{
	for (struct open_span *open = begun ? TAILQ_LAST(begun, span_queue) : NULL;
	     open && open->strand != strand && !open->begin.has_parked;
	     open = TAILQ_PREV(open, span_queue, of_beginner))
		open->begin.has_parked = open->goroutine;
}

static void park_on_other_threads(struct thread *goroutine, uint64_t thread_id)
{
	for (struct open_span *open = goroutine ? LIST_FIRST(&goroutine->open) : NULL;
	     open && open->thread_id != thread_id && !open->begin.has_parked;
	     open = LIST_NEXT(open, of_thread))
		open->begin.has_parked = true;
}

void open_spans_see_parking(struct open_spans *spans, const struct record *record)
{
	uint64_t thread_id = record_identity(spans->info, record, F_THREAD), strand;
	struct record resumed = *record;

	resumed.entry_sp =
		record->event->nr_fields ? goroutine_call(record_field(record, 0).u, 0) : 0;
	strand = strand_of(spans->info, &resumed);
	park_other_goroutines(idmap_get(&spans->beginners, thread_id), strand);
	park_on_other_threads(idmap_get(&spans->threads, strand), thread_id);
}

static void leave_stack(struct open_spans *spans, struct open_span *open)
{
	if (open->below)
		open->below->above = open->above;
	if (open->above)
		open->above->below = open->below;
	else if (open->below)
		idmap_put(&spans->tops, open->key.id, open->below);
	else
		idmap_remove(&spans->tops, open->key.id);
}

static void move_to(struct span_queue *queue, struct open_span *open, uint64_t cut_ns)
{
	TAILQ_REMOVE(open->queue, open, by_age);
	TAILQ_INSERT_TAIL(queue, open, by_age);
	open->queue = queue;
	open->begin.cut_ns = open->begin.cut_ns ?: cut_ns;
}

static void unlink_span(struct open_spans *spans, struct open_span *open)
{
	if (open->queue != &spans->unended)
		leave_stack(spans, open);
	leave_thread(spans, open);
	if (spans->watches_threads)
		leave_beginner(spans, open);
	TAILQ_REMOVE(open->queue, open, by_age);
	held_release(&spans->held, &open->begin.whole);
	spans->count--;
	spans->bytes -= open->size;
}

static void abandon(struct open_spans *spans, struct open_span *open, enum mishap why)
{
	/* At any time, most threads are in some system call. */
	bool is_usual = why == NEVER_ENDED && open->begin.event->kind == STREAM_CALL;

	spans->mishaps[why] += !open->begin.is_void && !is_usual;
	unlink_span(spans, open);
	free(open);
}

/* Whether an event that was left out may have ended it, or have begun another like it. */
static bool is_in_doubt(const struct open_spans *spans, const struct open_span *open)
{
	if (open->value_cuts == spans->value_cuts || event_is_activity(open->begin.event))
		return false;
	if (open->key.tie == TIED_BY_FIELDS)
		return span_key_is_marked(open->key, &spans->cut_values, open->value_cuts);
	return open->key.tie != TIED_BY_THREAD &&
	       (uintptr_t)idmap_get(&spans->cut_values, open->goroutine) > open->value_cuts;
}

static void give_up(struct open_spans *spans, struct open_span *open, uint64_t cut_ns)
{
	if (is_in_doubt(spans, open)) {
		abandon(spans, open, CUT);
		return;
	}
	if (!spans->keeps_unended || open->begin.is_void) {
		abandon(spans, open, NEVER_ENDED);
		return;
	}
	leave_stack(spans, open);
	leave_thread(spans, open);
	move_to(&spans->unended, open, cut_ns);
}

static bool is_too_full(const struct open_spans *spans)
{
	return spans->count > MAX_OPEN_SPANS ||
	       spans->bytes + spans->held.bytes > MAX_OPEN_SPAN_BYTES;
}

/* Drops the oldest of a queue: all of them, or as many as are past the limits. */
static void trim(struct open_spans *spans, struct span_queue *queue, bool all, enum mishap why)
{
	for (struct open_span *open = TAILQ_FIRST(queue), *next;
	     open && (all || is_too_full(spans)); open = next) {
		next = TAILQ_NEXT(open, by_age);
		abandon(spans, open, why);
	}
}

static void abandon_all(struct open_spans *spans, enum mishap why)
{
	trim(spans, &spans->suspect, true, why);
	trim(spans, &spans->trusted, true, why);
}

static struct open_span *latest_of_thread(const struct open_spans *spans,
					  const struct record *record)
{
	struct thread *thread =
		idmap_get(&spans->threads, record_identity(spans->info, record, F_THREAD));

	return thread ? LIST_FIRST(&thread->open) : NULL;
}

/* For a thread that has ended, or one that has just been given its id. */
static void end_thread(struct open_spans *spans, const struct record *record)
{
	for (struct open_span *open; (open = latest_of_thread(spans, record));) {
		leave_thread(spans, open);
		if (open->key.tie == TIED_BY_THREAD)
			give_up(spans, open, record->time_ns);
		else if (open->key.tie == TIED_BY_CALL && open->queue == &spans->trusted)
			move_to(&spans->suspect, open, record->time_ns);
	}
}

/* A span that is tied by its fields, or is a goroutine's, may have had its end on any thread. */
static void see_cut(struct open_spans *spans, const struct record *record)
{
	if (!record->of_one_thread || spans->has_keyed)
		abandon_all(spans, CUT);
	for (struct open_span *open; (open = latest_of_thread(spans, record));)
		abandon(spans, open, CUT);
}

static void see_value_cut(struct open_spans *spans, const struct record *record)
{
	if (spans->cut_values.count > MAX_OPEN_SPANS)
		abandon_all(spans, CUT);
	if (!spans->count || spans->cut_values.count > MAX_OPEN_SPANS)
		idmap_free(&spans->cut_values, NULL);
	else if (spans->has_keyed)
		idmap_put(&spans->cut_values, record->shared_value, (void *)++spans->value_cuts);
}

void open_spans_notice(struct open_spans *spans, const struct record *record)
{
	if (record->kind == RECORD_LOST)
		abandon_all(spans, BROKEN);
	else if (record->kind == RECORD_CUT)
		(record->shared_value ? see_value_cut : see_cut)(spans, record);
	else if (record->kind == RECORD_FORK || record->kind == RECORD_EXIT)
		end_thread(spans, record);
}

static void *stow(char **room, const void *bytes, size_t len)
{
	void *copy = *room;

	if (len)
		memcpy(copy, bytes, len);
	*room += len;
	return copy;
}

/* Copies all that the span will need into one block. */
static struct open_span *remember(const struct span_begin *begin, struct span_key key,
				  size_t nr_counters)
{
	size_t totals = begin->counters ? nr_counters * sizeof(struct reading) : 0;
	size_t size = sizeof(struct open_span) + totals + key.len;
	struct open_span *open;
	char *room;

	for (size_t i = 0; i < begin->nr_carried; i++)
		size += sizeof(*begin->carried) + value_bytes_held(&begin->carried[i].value);
	open = xreallocarray(NULL, 1, size);
	*open = (struct open_span){ .begin = *begin, .key = key, .size = size };
	room = (char *)open->carried;
	open->begin.carried =
		stow(&room, begin->carried, begin->nr_carried * sizeof(*begin->carried));
	if (totals)
		open->begin.counters = stow(&room, begin->counters, totals);
	open->key.bytes = stow(&room, key.bytes, key.len);
	for (size_t i = 0; i < begin->nr_carried; i++) {
		struct value *value = &open->carried[i].value;

		if (value_bytes_held(value))
			value->bytes = stow(&room, value->bytes, value->len);
	}
	return open;
}

void open_spans_add(struct open_spans *spans, const struct record *record, struct span_key key,
		    const struct span_begin *begin)
{
	struct open_span *open = remember(begin, key, spans->info->nr_counters);
	struct open_span *top = idmap_put(&spans->tops, key.id, open);

	open->process = record_identity(spans->info, record, F_PROCESS);
	open->thread_id = record_identity(spans->info, record, F_THREAD);
	open->strand = strand_of(spans->info, record);
	open->goroutine = goroutine_hash(record);
	open->value_cuts = spans->value_cuts;
	open->depth = top ? top->depth + 1 : 1;
	open->below = top;
	if (top)
		top->above = open;
	if (top && key.tie == TIED_BY_CALL && top->queue == &spans->trusted)
		move_to(&spans->suspect, top, record->time_ns);
	if (spans->keeps_unended)
		open->begin.whole = held_take(&spans->held, record, spans->info);
	open->queue = &spans->trusted;
	TAILQ_INSERT_TAIL(open->queue, open, by_age);
	join_thread(spans, open);
	if (spans->watches_threads)
		join_beginner(spans, open);
	spans->has_keyed |= key.tie == TIED_BY_FIELDS || open->strand != open->thread_id;
	spans->count++;
	spans->bytes += open->size;
	if (!is_too_full(spans))
		return;
	/* The oldest is at the bottom of its stack, so those above it still find their ends. */
	trim(spans, &spans->suspect, false, spans->keeps_unended ? DROPPED : NEVER_ENDED);
	trim(spans, &spans->unended, false, DROPPED);
	trim(spans, &spans->trusted, false, DROPPED);
}

/* The latest with this key, preferring the end's own process: each may number its requests. */
static struct open_span *find_begin(struct open_spans *spans, struct span_key key, uint64_t process)
{
	struct open_span *open = idmap_get(&spans->tops, key.id);
	struct open_span *foreign = NULL;

	for (int tried = 0; open && tried < MAX_SEARCH; open = open->below, tried++) {
		if (open->key.len != key.len ||
		    (key.len && memcmp(open->key.bytes, key.bytes, key.len) != 0))
			continue;
		if (open->process == process)
			return open;
		foreign = foreign ?: open;
	}
	return foreign;
}

void open_spans_skip_too_deep(struct open_spans *spans, struct span_key key)
{
	for (struct open_span *top;
	     (top = idmap_get(&spans->tops, key.id)) && top->depth > MAX_RETURN_DEPTH;)
		abandon(spans, top, TOO_DEEP);
}

/*
 * What its thread has covered since it began was inside it, and now all of it is covered. It is not
 * inside those that began later and are still open. Spans that are tied by their fields may
 * overlap by the thousand, so one of them is inside others only if it is the thread's latest.
 */
static void account(struct open_span *open, const struct record *end)
{
	struct thread *thread = open->thread;
	struct open_span *later = LIST_FIRST(&thread->open);
	uint64_t duration_ns = MAX(end->time_ns, open->begin.time_ns) - open->begin.time_ns;
	uint64_t spared_ns = MAX(end->spared_ns, open->begin.spared_ns) - open->begin.spared_ns;
	uint64_t own_ns;

	open->begin.inside_ns = MIN(thread->covered_ns - open->covered_ns + spared_ns, duration_ns);
	if (open->key.tie == TIED_BY_FIELDS && later != open)
		return;
	own_ns = duration_ns - open->begin.inside_ns;
	thread->covered_ns += own_ns;
	for (int i = 0; later != open && i < MAX_SEARCH; later = LIST_NEXT(later, of_thread), i++)
		later->covered_ns += own_ns;
}

const struct span_begin *open_spans_end(struct open_spans *spans, const struct record *record,
					struct span_key key)
{
	struct open_span *open =
		find_begin(spans, key, record_identity(spans->info, record, F_PROCESS));

	if (open && is_in_doubt(spans, open)) {
		abandon(spans, open, CUT);
		open = NULL;
	}
	free(spans->ended);
	spans->ended = open;
	if (!open)
		return NULL;
	open->begin.has_moved = open->thread_id != record_identity(spans->info, record, F_THREAD);
	open->begin.has_left_strand = open->strand != strand_of(spans->info, record);
	if (open->thread && !open->begin.has_left_strand)
		account(open, record);
	unlink_span(spans, open);
	return &open->begin;
}

uint64_t open_spans_oldest_ns(const struct open_spans *spans)
{
	const struct open_span *oldest = TAILQ_FIRST(&spans->trusted);

	return oldest ? oldest->begin.time_ns - oldest->begin.queued.ns : 0;
}

static int by_cut(const void *left, const void *right)
{
	const struct span_begin *a = *(const struct span_begin *const *)left;
	const struct span_begin *b = *(const struct span_begin *const *)right;

	return COMPARE(a->cut_ns, b->cut_ns) ?: COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->tid, b->tid);
}

static void give_up_all(struct open_spans *spans, struct span_queue *queue, uint64_t cut_ns)
{
	for (struct open_span *open = TAILQ_FIRST(queue), *next; open; open = next) {
		next = TAILQ_NEXT(open, by_age);
		give_up(spans, open, cut_ns);
	}
}

const struct span_begin **open_spans_unended(struct open_spans *spans, uint64_t end_ns,
					     size_t *count)
{
	const struct span_begin **begins = xcalloc(spans->count, sizeof(*begins));

	give_up_all(spans, &spans->suspect, end_ns);
	give_up_all(spans, &spans->trusted, end_ns);
	*count = 0;
	for (struct open_span *open = TAILQ_FIRST(&spans->unended); open;
	     open = TAILQ_NEXT(open, by_age))
		begins[(*count)++] = &open->begin;
	qsort(begins, *count, sizeof(*begins), by_cut);
	return begins;
}

void open_spans_close(struct open_spans *spans, const char *const texts[NR_MISHAPS])
{
	abandon_all(spans, NEVER_ENDED);
	for (enum mishap mishap = 0; mishap < NR_MISHAPS; mishap++)
		if (spans->mishaps[mishap] && texts[mishap])
			note("%s: %" PRIu64, texts[mishap], spans->mishaps[mishap]);
	trim(spans, &spans->unended, true, NEVER_ENDED);
	idmap_free(&spans->tops, NULL);
	idmap_free(&spans->threads, NULL);
	idmap_free(&spans->cut_values, NULL);
	idmap_free(&spans->beginners, NULL);
	held_records_free(&spans->held);
	free(spans->ended);
	free(spans);
}

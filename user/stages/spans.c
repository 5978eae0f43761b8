// SPDX-License-Identifier: MIT
#include "stages/spans.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "base/hashmap.h"
#include "base/mem.h"

/* The kernel gives no return probe to a call that is nested in this many others. */
#define MAX_RETURN_DEPTH 64
/* How far down a key's stack an end looks for a begin of its own process. */
#define MAX_SEARCH 1024

enum mishap {
	NO_BEGIN,
	NEVER_ENDED,
	BROKEN,
	CUT,
	DROPPED,
	NO_KEY,
	TOO_DEEP,
	NR_MISHAPS,
};

static const char *const mishap_texts[NR_MISHAPS] = {
	[NO_BEGIN] = "ends without a begin",
	[NEVER_ENDED] = "spans that never ended",
	[BROKEN] = "spans broken by lost events (raise --buffer-size)",
	[CUT] = "spans broken by a cut in the recording",
	[DROPPED] = "spans dropped because too many were open",
	[NO_KEY] = "begins and ends whose key was unreadable or cut (raise --strlen)",
	[TOO_DEEP] = "calls nested too deeply for the kernel to report their return",
};

/* No thread's id has this bit. */
#define CALL_BIT (UINT64_C(1) << 63)

/* Names one call, on whichever thread it goes on. */
struct call {
	uint64_t process;
	uint64_t entry_sp;
	uint64_t function;
};

/* What a begin and its end have in common: their thread, their call, or an argument. */
struct key {
	uint64_t id; /* the number itself, or a hash of the bytes */
	const char *bytes;
	size_t len;
	bool is_call;
};

TAILQ_HEAD(span_queue, open_span);
LIST_HEAD(call_list, open_span);

struct open_span {
	struct span_begin begin;
	struct key key;
	uint64_t process;
	size_t size;
	size_t depth;
	struct open_span *below; /* in the stack of those with the same key.id */
	struct open_span *above;
	struct span_queue *queue;
	TAILQ_ENTRY(open_span) by_age;
	LIST_ENTRY(open_span) of_thread; /* for a call that is not suspect */
	struct carried_value carried[]; /* then the counters, and the bytes of the key and values */
};

struct spans {
	const struct span_roles *roles;
	bool ends_are_returns;
	struct idmap tops; /* by key.id */
	struct span_queue trusted;
	/*
	 * Calls whose thread has ended, or whose place on the stack another has taken. Most were
	 * left by longjmp, an exception or exit. Yet a coroutine may go on in another thread, and
	 * functions that jump to each other in a circle all return at the end.
	 */
	struct span_queue suspect;
	struct idmap calls; /* a call_list for each thread */
	size_t count;
	size_t bytes;
	struct open_span *ended;
	struct buf carried; /* room for the values of one begin */
	struct printed_text printed;
	uint64_t mishaps[NR_MISHAPS];
};

static uint64_t thread_of(const struct spans *spans, const struct record *record)
{
	return record_identity(&spans->roles->info, record, F_THREAD);
}

static uint64_t process_of(const struct spans *spans, const struct record *record)
{
	return record_identity(&spans->roles->info, record, F_PROCESS);
}

static const struct span_role *role_of(const struct spans *spans, const struct record *record)
{
	return &spans->roles->by_event[record->event->index];
}

struct spans *spans_new(const struct span_roles *roles)
{
	struct spans *spans = xcalloc(1, sizeof(*spans));

	spans->roles = roles;
	spans->ends_are_returns = !roles->has_key;
	for (size_t i = 0; i < roles->info.nr_events; i++)
		if (roles->by_event[i].ends && roles->events[i].kind != STREAM_RETURN_PROBE)
			spans->ends_are_returns = false;
	TAILQ_INIT(&spans->trusted);
	TAILQ_INIT(&spans->suspect);
	return spans;
}

static void enqueue(struct spans *spans, struct open_span *open, struct span_queue *queue)
{
	struct call_list *calls;

	open->queue = queue;
	TAILQ_INSERT_TAIL(queue, open, by_age);
	if (!open->key.is_call || queue != &spans->trusted)
		return;
	calls = idmap_get(&spans->calls, open->begin.thread);
	if (!calls) {
		calls = xcalloc(1, sizeof(*calls));
		idmap_put(&spans->calls, open->begin.thread, calls);
	}
	LIST_INSERT_HEAD(calls, open, of_thread);
}

static void dequeue(struct spans *spans, struct open_span *open)
{
	TAILQ_REMOVE(open->queue, open, by_age);
	if (open->key.is_call && open->queue == &spans->trusted)
		LIST_REMOVE(open, of_thread);
}

static void suspect(struct spans *spans, struct open_span *open)
{
	dequeue(spans, open);
	enqueue(spans, open, &spans->suspect);
}

static void unlink_span(struct spans *spans, struct open_span *open)
{
	if (open->below)
		open->below->above = open->above;
	if (open->above)
		open->above->below = open->below;
	else if (open->below)
		idmap_put(&spans->tops, open->key.id, open->below);
	else
		idmap_remove(&spans->tops, open->key.id);
	dequeue(spans, open);
	spans->count--;
	spans->bytes -= open->size;
}

static void abandon(struct spans *spans, struct open_span *open, enum mishap why)
{
	unlink_span(spans, open);
	free(open);
	spans->mishaps[why]++;
}

/* Drops the oldest of a queue, until no more than so much is open. */
static void trim(struct spans *spans, struct span_queue *queue, size_t count, size_t bytes,
		 enum mishap why)
{
	for (struct open_span *open = TAILQ_FIRST(queue), *next;
	     open && (spans->count > count || spans->bytes > bytes); open = next) {
		next = TAILQ_NEXT(open, by_age);
		abandon(spans, open, why);
	}
}

static void abandon_all(struct spans *spans, enum mishap why)
{
	trim(spans, &spans->suspect, 0, 0, why);
	trim(spans, &spans->trusted, 0, 0, why);
}

/* For a thread that has ended, or one that has just been given its id. */
static void abandon_thread(struct spans *spans, const struct record *record)
{
	uint64_t thread = thread_of(spans, record);
	struct call_list *calls AUTO_FREE = idmap_remove(&spans->calls, thread);

	for (struct open_span *open; (open = idmap_get(&spans->tops, thread));)
		abandon(spans, open, NEVER_ENDED);
	while (calls && !LIST_EMPTY(calls))
		suspect(spans, LIST_FIRST(calls));
}

/* A span with a key may have had its end on any thread. */
static void see_cut(struct spans *spans, const struct record *record)
{
	uint64_t thread = thread_of(spans, record);
	struct call_list *calls = idmap_get(&spans->calls, thread);

	if (!record->of_one_thread || spans->roles->has_key) {
		abandon_all(spans, CUT);
		return;
	}
	for (struct open_span *open; (open = idmap_get(&spans->tops, thread));)
		abandon(spans, open, CUT);
	for (struct open_span *open = calls ? LIST_FIRST(calls) : NULL, *next; open; open = next) {
		next = LIST_NEXT(open, of_thread);
		abandon(spans, open, CUT);
	}
}

void spans_close(struct spans *spans)
{
	abandon_all(spans, NEVER_ENDED);
	for (enum mishap mishap = 0; mishap < NR_MISHAPS; mishap++)
		if (spans->mishaps[mishap])
			note("%s: %" PRIu64, mishap_texts[mishap], spans->mishaps[mishap]);
	idmap_free(&spans->tops, NULL);
	idmap_free(&spans->calls, free);
	buf_free(&spans->carried);
	printed_text_free(&spans->printed);
	free(spans->ended);
	free(spans);
}

static size_t bytes_held(const struct value *value)
{
	bool has_bytes = value->type == VALUE_STR || value->type == VALUE_BYTES;

	return has_bytes && value_is_known(value) ? value->len : 0;
}

static bool find_named_key(struct spans *spans, struct value value, struct key *key)
{
	if (value.state != VALUE_OK) {
		spans->mishaps[NO_KEY]++;
		return false;
	}
	if (value.type == VALUE_STR || value.type == VALUE_BYTES)
		*key = (struct key){ hash_bytes(value.bytes, value.len), value.bytes, value.len };
	else
		*key = (struct key){ value.u };
	return true;
}

/* The key may point to `call`. */
static bool find_key(struct spans *spans, const struct record *record,
		     const struct field_ref *named, struct call *call, struct key *key)
{
	if (spans->roles->has_key)
		return find_named_key(spans, field_read(named, record), key);
	if (record->entry_sp && role_of(spans, record)->spans_calls) {
		*call = (struct call){ process_of(spans, record), record->entry_sp, record->ip.ip };
		*key = (struct key){ hash_bytes(call, sizeof(*call)) | CALL_BIT, (const char *)call,
				     sizeof(*call), .is_call = true };
	} else {
		*key = (struct key){ thread_of(spans, record) };
	}
	return true;
}

/* The values last until the next call. */
static const struct carried_value *read_carried(struct spans *spans, const struct record *record)
{
	const struct span_role *role = role_of(spans, record);
	struct carried_value *carried =
		(void *)buf_room(&spans->carried, role->nr_carried * sizeof(*carried));
	bool has_text = false;

	for (size_t i = 0; i < role->nr_carried; i++) {
		const struct carried_source *source =
			&spans->roles->sources[role->first_carried + i];

		carried[i] =
			(struct carried_value){ &spans->roles->carried[role->first_carried + i],
						record_field(record, source->index) };
		if (!source->printed.before || carried[i].value.state != VALUE_OK)
			continue;
		if (!has_text)
			printed_text_make(&spans->printed, record);
		has_text = true;
		printed_text_pick(&spans->printed, &source->printed, &carried[i].value);
	}
	return carried;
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
static struct open_span *remember(struct spans *spans, const struct record *record, struct key key)
{
	const struct carried_value *carried = read_carried(spans, record);
	size_t nr_carried = role_of(spans, record)->nr_carried;
	size_t totals =
		record->counters ? spans->roles->info.nr_counters * sizeof(struct reading) : 0;
	size_t size = sizeof(struct open_span) + totals + key.len;
	struct open_span *open;
	char *room;

	for (size_t i = 0; i < nr_carried; i++)
		size += sizeof(*carried) + bytes_held(&carried[i].value);
	open = xreallocarray(NULL, 1, size);
	*open = (struct open_span){
		.begin = { .event = &spans->roles->events[record->event->index],
			   .time_ns = record->time_ns,
			   .pid = record->pid,
			   .tid = record->tid,
			   .thread = thread_of(spans, record),
			   .carried = open->carried,
			   .nr_carried = nr_carried },
		.key = key,
		.process = process_of(spans, record),
		.size = size,
	};
	room = (char *)(open->carried + nr_carried);
	if (totals)
		open->begin.counters = stow(&room, record->counters, totals);
	open->key.bytes = stow(&room, key.bytes, key.len);
	for (size_t i = 0; i < nr_carried; i++) {
		struct value *value = &open->carried[i].value;

		open->carried[i] = carried[i];
		if (bytes_held(value))
			value->bytes = stow(&room, value->bytes, value->len);
	}
	return open;
}

static void begin_span(struct spans *spans, const struct record *record, struct key key)
{
	struct open_span *top = idmap_get(&spans->tops, key.id);
	struct open_span *open = remember(spans, record, key);

	open->depth = top ? top->depth + 1 : 1;
	open->below = top;
	if (top)
		top->above = open;
	idmap_put(&spans->tops, key.id, open);
	if (top && key.is_call && top->queue == &spans->trusted)
		suspect(spans, top);
	enqueue(spans, open, &spans->trusted);
	spans->count++;
	spans->bytes += open->size;
	/* The oldest is at the bottom of its stack, so those above it still find their ends. */
	trim(spans, &spans->suspect, MAX_OPEN_SPANS, MAX_OPEN_SPAN_BYTES, NEVER_ENDED);
	trim(spans, &spans->trusted, MAX_OPEN_SPANS, MAX_OPEN_SPAN_BYTES, DROPPED);
}

/* The latest with this key, preferring the end's own process: each may number its requests. */
static struct open_span *find_begin(struct spans *spans, struct key key, uint64_t process)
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

/* A file with no stack pointers was made with the kernel's return probes. */
static void skip_too_deep(struct spans *spans, struct key key)
{
	for (struct open_span *top;
	     (top = idmap_get(&spans->tops, key.id)) && top->depth > MAX_RETURN_DEPTH;)
		abandon(spans, top, TOO_DEEP);
}

static void end_span(struct spans *spans, const struct record *record, struct key key)
{
	if (spans->ends_are_returns && !record->entry_sp)
		skip_too_deep(spans, key);
	spans->ended = find_begin(spans, key, process_of(spans, record));
	if (spans->ended)
		unlink_span(spans, spans->ended);
}

static void see_event(struct spans *spans, const struct record *record)
{
	const struct span_role *role = role_of(spans, record);
	struct call call;
	struct key key;

	if (role->ends && find_key(spans, record, &role->end_key, &call, &key)) {
		end_span(spans, record, key);
		/* An event that does both measures from one hit to the next, so one comes first. */
		spans->mishaps[NO_BEGIN] += !spans->ended && !role->begins;
	}
	if (role->begins && find_key(spans, record, &role->begin_key, &call, &key))
		begin_span(spans, record, key);
}

const struct span_begin *spans_see(struct spans *spans, const struct record *record)
{
	free(spans->ended);
	spans->ended = NULL;
	if (record->kind == RECORD_EVENT)
		see_event(spans, record);
	else if (record->kind == RECORD_LOST)
		abandon_all(spans, BROKEN);
	else if (record->kind == RECORD_CUT)
		see_cut(spans, record);
	else if ((record->kind == RECORD_FORK || record->kind == RECORD_EXIT) &&
		 !spans->roles->has_key)
		abandon_thread(spans, record);
	return spans->ended ? &spans->ended->begin : NULL;
}

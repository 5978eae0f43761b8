// SPDX-License-Identifier: MIT
#include "script/perfetto_tracks.h"

#include "base/escape.h"
#include "base/mem.h"
#include "script/perfetto_packets.h"
#include "script/timeline.h"

#define MAX_THREADS 32768
#define MAX_HELD_BYTES (2 << 20)
#define MAX_STRETCHES (1 << 18)
#define MAX_THREAD_STRETCHES 1024
#define MAX_LANES 256

/* An outermost slice of a thread's own track so far, or several that were joined. */
struct stretch {
	uint64_t begin_ns;
	uint64_t end_ns;
	char *held; /* the packets at `begin_ns`; NULL once they are written */
	size_t held_len;
};

/* A track below a thread's. Its slices do not nest. */
struct lane {
	uint64_t uuid;
	uint64_t end_ns;
};

struct thread_track {
	uint64_t uuid;
	char name[COMM_SIZE];
	struct stretch *stretches; /* in order */
	size_t nr_stretches;
	struct lane *lanes;
	size_t nr_lanes;
	uint64_t *counters; /* a uuid or 0 for each; or NULL */
	bool is_holding;
	struct thread_track *next_holding;
};

/* Those of threads are odd, and the same if a thread was forgotten and comes again. */
static uint64_t task_uuid(uint64_t pid, uint64_t tid)
{
	return (pid << 32 | (uint32_t)tid) << 1 | 1;
}

static void describe_task(struct tracks *tracks, struct track_owner owner, bool is_process)
{
	uint64_t pid = timeline_id(tracks->layout, owner.record, owner.pid);
	uint64_t tid = timeline_id(tracks->layout, owner.record, owner.tid);
	struct buf *out = tracks->out;
	struct packet packet = packet_open(out, NULL, 0, PACKET_TRACK);
	size_t task, name;

	proto_uint(out, TRACK_UUID, task_uuid(pid, is_process ? INT32_MAX : tid));
	task = proto_open(out, is_process ? TRACK_PROCESS : TRACK_THREAD);
	proto_uint(out, TASK_PID, (int32_t)pid);
	if (!is_process)
		proto_uint(out, TASK_TID, (int32_t)tid);
	if (owner.name) {
		tracks->name.len = 0;
		timeline_thread_name(tracks->layout, owner.record, owner.name, owner.name_len,
				     &tracks->name);
		name = proto_open(out, is_process ? TASK_PROCESS_NAME : TASK_THREAD_NAME);
		escape_text(out, tracks->name.data, tracks->name.len);
		proto_close(out, name);
	}
	proto_close(out, task);
	packet_close(packet);
}

struct thread_track *tracks_thread(struct tracks *tracks, struct track_owner owner)
{
	uint64_t uuid = task_uuid(timeline_id(tracks->layout, owner.record, owner.pid),
				  timeline_id(tracks->layout, owner.record, owner.tid));
	struct thread_track *thread = idmap_get(&tracks->threads, uuid);
	char name[COMM_SIZE] = "";

	if (owner.name)
		memcpy(name, owner.name, MIN(owner.name_len, sizeof(name)));
	if (thread && (!owner.name || !memcmp(name, thread->name, sizeof(name))))
		return thread;
	if (!thread) {
		thread = xmemdup(&(struct thread_track){ uuid }, sizeof(*thread));
		idmap_put(&tracks->threads, uuid, thread);
	}
	memcpy(thread->name, name, sizeof(name));
	if (owner.tid == owner.pid)
		describe_task(tracks, owner, true);
	describe_task(tracks, owner, false);
	return thread;
}

uint64_t thread_track_uuid(const struct thread_track *thread)
{
	return thread->uuid;
}

static uint64_t describe_other(struct tracks *tracks, uint64_t parent, const char *name,
			       bool is_counter)
{
	uint64_t uuid = ++tracks->nr_others << 1;
	struct packet packet = packet_open(tracks->out, NULL, 0, PACKET_TRACK);

	proto_uint(tracks->out, TRACK_UUID, uuid);
	proto_string(tracks->out, TRACK_NAME, name);
	if (parent)
		proto_uint(tracks->out, TRACK_PARENT, parent);
	if (is_counter)
		proto_string(tracks->out, TRACK_COUNTER, "");
	packet_close(packet);
	return uuid;
}

uint64_t tracks_counter(struct tracks *tracks, struct thread_track *thread, size_t index)
{
	const struct stream_info *info = tracks->layout->info;

	if (!thread->counters)
		thread->counters = xcalloc(info->nr_counters, sizeof(*thread->counters));
	if (!thread->counters[index])
		thread->counters[index] =
			describe_other(tracks, thread->uuid, info->counters[index].name, true);
	return thread->counters[index];
}

uint64_t tracks_global(struct tracks *tracks, const char *name)
{
	return describe_other(tracks, 0, name, false);
}

static uint64_t find_lane(struct tracks *tracks, struct thread_track *thread, struct stretch slice)
{
	struct lane *lane = thread->lanes;
	uint64_t uuid;

	for (size_t i = 0; i < thread->nr_lanes; i++) {
		if (lane[i].end_ns <= slice.begin_ns) {
			lane[i].end_ns = slice.end_ns;
			return lane[i].uuid;
		}
	}
	uuid = describe_other(tracks, thread->uuid, "overlapping", false);
	if (thread->nr_lanes < MAX_LANES)
		*ARRAY_PUSH(thread->lanes, thread->nr_lanes) = (struct lane){ uuid, slice.end_ns };
	return uuid;
}

static void release(struct tracks *tracks, struct stretch *stretch, struct buf *to)
{
	if (!stretch->held)
		return;
	buf_add(to, stretch->held, stretch->held_len);
	tracks->held_bytes -= stretch->held_len;
	free(stretch->held);
	stretch->held = NULL;
}

/* How many stretches begin before this time. */
static size_t count_before(const struct thread_track *thread, uint64_t time_ns)
{
	size_t count = thread->nr_stretches;

	while (count && thread->stretches[count - 1].begin_ns >= time_ns)
		count--;
	return count;
}

/*
 * Makes one of all that lie before the oldest open span, and one of the rest. A slice that later
 * starts inside either is taken to overlap.
 */
static void join_stretches(struct tracks *tracks, struct thread_track *thread, uint64_t open_ns)
{
	struct stretch *all = thread->stretches;
	size_t count = thread->nr_stretches,
	       split = open_ns ? count_before(thread, open_ns) : count / 2;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		bool is_kept =
			!i || i == split || (i > split && count - i <= MAX_THREAD_STRETCHES / 4);

		if (is_kept) {
			all[kept++] = all[i];
		} else {
			all[kept - 1].end_ns = all[i].end_ns;
			release(tracks, &all[i], tracks->out);
		}
	}
	tracks->nr_stretches -= count - kept;
	thread->nr_stretches = kept;
}

static bool nests(const struct tracks *tracks, const struct thread_track *thread,
		  struct stretch slice, size_t nr_before)
{
	const struct stretch *all = thread->stretches;

	if (slice.begin_ns < tracks->forgotten_ns ||
	    (thread->nr_stretches && all[thread->nr_stretches - 1].end_ns > slice.end_ns))
		return false;
	if (nr_before && all[nr_before - 1].end_ns > slice.begin_ns)
		return false;
	return nr_before == thread->nr_stretches || all[nr_before].begin_ns > slice.begin_ns ||
	       all[nr_before].held;
}

struct slice_place tracks_open_slice(struct tracks *tracks, struct thread_track *thread,
				     const struct record *record)
{
	struct stretch slice = { record->time_ns - MIN(record->duration_ns, record->time_ns),
				 record->time_ns };
	size_t nr_before = count_before(thread, slice.begin_ns);

	tracks->latest_ns = MAX(tracks->latest_ns, slice.end_ns);
	if (!nests(tracks, thread, slice, nr_before))
		return (struct slice_place){ find_lane(tracks, thread, slice), tracks->out,
					     tracks->out };
	tracks->begin.len = tracks->tied.len = tracks->end.len = 0;
	for (size_t i = nr_before; i < thread->nr_stretches; i++)
		release(tracks, &thread->stretches[i],
			thread->stretches[i].begin_ns == slice.begin_ns ? &tracks->tied
									: tracks->out);
	tracks->nr_stretches -= thread->nr_stretches - nr_before;
	thread->nr_stretches = nr_before;
	if (nr_before >= MAX_THREAD_STRETCHES)
		join_stretches(tracks, thread, record->open_since_ns);
	*ARRAY_PUSH(thread->stretches, thread->nr_stretches) = slice;
	tracks->nr_stretches++;
	return (struct slice_place){ thread->uuid, &tracks->begin,
				     record->duration_ns ? tracks->out : &tracks->end };
}

void tracks_close_slice(struct tracks *tracks, struct thread_track *thread,
			struct slice_place place)
{
	struct stretch *slice;

	if (place.begin == tracks->out)
		return;
	slice = &thread->stretches[thread->nr_stretches - 1];
	buf_add(&tracks->begin, tracks->tied.data, tracks->tied.len);
	buf_add(&tracks->begin, tracks->end.data, tracks->end.len);
	slice->held = xmemdup(tracks->begin.data, tracks->begin.len);
	slice->held_len = tracks->begin.len;
	tracks->held_bytes += slice->held_len;
	if (thread->is_holding)
		return;
	thread->is_holding = true;
	thread->next_holding = tracks->holding;
	tracks->holding = thread;
}

void tracks_release(struct tracks *tracks)
{
	for (struct thread_track *thread; (thread = tracks->holding);) {
		for (size_t i = 0; i < thread->nr_stretches; i++)
			release(tracks, &thread->stretches[i], tracks->out);
		thread->is_holding = false;
		tracks->holding = thread->next_holding;
	}
}

static void free_thread(void *value)
{
	struct thread_track *thread = value;

	free(thread->stretches);
	free(thread->lanes);
	free(thread->counters);
	free(thread);
}

void tracks_tidy(struct tracks *tracks)
{
	bool must_forget =
		tracks->threads.count > MAX_THREADS || tracks->nr_stretches > MAX_STRETCHES;

	if (must_forget || tracks->held_bytes > MAX_HELD_BYTES)
		tracks_release(tracks);
	if (!must_forget)
		return;
	idmap_free(&tracks->threads, free_thread);
	tracks->nr_stretches = 0;
	tracks->forgotten_ns = tracks->latest_ns + 1;
}

void tracks_free(struct tracks *tracks)
{
	idmap_free(&tracks->threads, free_thread);
	buf_free(&tracks->name);
	buf_free(&tracks->begin);
	buf_free(&tracks->tied);
	buf_free(&tracks->end);
}

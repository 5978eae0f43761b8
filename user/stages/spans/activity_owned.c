// SPDX-License-Identifier: MIT
/* Processes and disk requests. Each belongs to the thread of its begin, wherever it ends. */
#include <inttypes.h>

#include "model/record_copy.h"
#include "model/words.h"
#include "stages/spans/activity_kinds.h"

#define MINOR_BITS 20
#define OPS "RWFD" /* as a tracepoint spells them, in the order of the field's names */

enum {
	PROCESS_ARGV,
	PROCESS_STATUS,
	NR_PROCESS_ARGS
};

static const struct stream_field process_fields[NR_PROCESS_ARGS] = {
	[PROCESS_ARGV] = { "argv", VALUE_STR, .look = LOOK_WORDS },
	[PROCESS_STATUS] = { "status", VALUE_INT },
};

/* The record's own field. It is VALUE_ABSENT unless it is there, as text or not as `type` says. */
static struct value own(const struct record *record, const char *name, enum value_type type)
{
	struct field_ref ref;
	struct value value = { type, VALUE_ABSENT };

	if (field_bind(&(struct field_scope){ record->event, FIELD(OWN) }, name, &ref))
		value = field_read(&ref, record);
	if (type == VALUE_STR ? value.type != type : value.type > VALUE_HEX)
		return (struct value){ type, VALUE_ABSENT };
	value.type = type;
	return value;
}

static int pass_begin(struct activities *activities, struct idmap *open, uint64_t key,
		      struct record begin, struct error *err)
{
	begin.addr = ++activities->serial;
	begun_add(activities, open, key, &begin);
	return stage_pass(&activities->stage, &begin, err);
}

static int pass_end(struct activities *activities, const struct record *begin, struct record end,
		    struct error *err)
{
	if (end.tid != begin->tid)
		end.counters = NULL;
	end.addr = begin->addr;
	end.pid = begin->pid;
	end.tid = begin->tid;
	end.ppid = begin->ppid;
	end.uid = begin->uid;
	end.cgroup = begin->cgroup;
	memcpy(end.comm, begin->comm, COMM_SIZE);
	return stage_pass(&activities->stage, &end, err);
}

void process_describe(struct stream_event *event)
{
	event->fields = process_fields;
	event->nr_fields = NR_PROCESS_ARGS;
}

/* For the thread of an exec, which is then the only one, and for each that is born later. */
void process_see_thread(struct activities *activities, const struct record *record)
{
	const struct stream_event *exit = activities->first_of[ACTIVITY_EXIT];
	struct begun *process = idmap_get(&activities->processes,
					  record_identity(&activities->info, record, F_PROCESS));

	if (!process || !exit || activities->source->events[exit->index].kind != STREAM_TRACEPOINT)
		return;
	idmap_put(&activities->living_threads, record_identity(&activities->info, record, F_THREAD),
		  activities);
	process->nr_threads++;
}

/* The tracepoint fires for each thread, and only newer kernels say which is the last. */
static bool ends_process(struct activities *activities, const struct record *exit, uint64_t key)
{
	struct value is_last = own(exit, "group_dead", VALUE_UINT);
	struct begun *process = idmap_get(&activities->processes, key);
	bool was_living = idmap_remove(&activities->living_threads,
				       record_identity(&activities->info, exit, F_THREAD));

	if (exit->event->kind != STREAM_TRACEPOINT)
		return true;
	return is_last.state == VALUE_OK ? is_last.u
					 : process && was_living && !--process->nr_threads;
}

static int end_process(struct activities *activities, const struct record *record, uint64_t process,
		       struct error *err)
{
	struct record *begin = begun_take(activities, &activities->processes, process);
	struct value args[NR_PROCESS_ARGS] = { [PROCESS_STATUS] =
						       own(record, "status", VALUE_INT) };
	struct record end = activity_record(activities, record, args);
	int state;

	if (!begin)
		return SINK_OPEN;
	args[PROCESS_ARGV] = begin->args[PROCESS_ARGV];
	if (args[PROCESS_STATUS].state != VALUE_OK)
		args[PROCESS_STATUS].state = VALUE_NULL;
	end.event = activities->first_of[ACTIVITY_EXIT];
	state = end.event ? pass_end(activities, begin, end, err) : SINK_OPEN;
	record_free(begin);
	return state;
}

/* The tracepoint has only the file, which then stands for the start of the command line. */
static struct value command_line(const struct record *exec, struct buf *room)
{
	struct value argv = own(exec, "argv", VALUE_STR), file = own(exec, "filename", VALUE_STR);

	if (value_is_known(&argv) || !value_is_known(&file))
		return argv;
	room->len = 0;
	words_add(room, file.bytes, file.len);
	return (struct value){ VALUE_STR, VALUE_CUT, room->len, .bytes = room->data };
}

int process_see(struct activities *activities, const struct record *record, struct error *err)
{
	uint64_t process = record_identity(&activities->info, record, F_PROCESS);
	struct value args[NR_PROCESS_ARGS] = { [PROCESS_STATUS] = { VALUE_INT, VALUE_NULL } };
	int state;

	if (activities->kinds[record->event->index] == ACTIVITY_EXIT)
		return ends_process(activities, record, process)
			       ? end_process(activities, record, process, err)
			       : SINK_OPEN;
	args[PROCESS_ARGV] = command_line(record, &activities->text);
	state = end_process(activities, record, process, err)
			?: pass_begin(activities, &activities->processes, process,
				      activity_record(activities, record, args), err);
	process_see_thread(activities, record);
	return state;
}

/* They have no stacks: neither end need be on the thread that asked. */
void request_describe(struct stream_event *event)
{
	event->fields = activity_fields(ACTIVITY_ISSUE, &event->nr_fields) + DISK_NAME;
	event->nr_fields -= DISK_NAME;
	event->parts &= ~(PART_IP | PART_STACK);
}

/* An F before the letter of the operation asks for a flush first. */
static uint64_t op_in(struct value letters)
{
	size_t len = value_is_known(&letters) ? letters.len : 0;
	bool skips = len > 1 && letters.bytes[0] == 'F' && strchr(OPS "N", letters.bytes[1]);

	return strchrnul(OPS, len ? letters.bytes[skips] : 'N') - OPS;
}

/* A tracepoint knows the disk by its numbers, and the request by what it does where. */
static void read_tracepoint(const struct record *record, struct value *args, struct buf *room)
{
	uint64_t device = own(record, "dev", VALUE_UINT).u;
	uint64_t op = op_in(own(record, "rwbs", VALUE_STR));
	uint64_t sector = args[DISK_SECTOR].u == UINT64_MAX ? 0 : args[DISK_SECTOR].u;
	const uint64_t place[] = { device, op, sector };

	room->len = 0;
	buf_printf(room, "%" PRIu64 ":%" PRIu64, device >> MINOR_BITS,
		   device & ((1 << MINOR_BITS) - 1));
	args[DISK_REQUEST].u = hash_bytes(place, sizeof(place));
	args[DISK_NAME] = (struct value){ VALUE_STR, .len = room->len, .bytes = room->data };
	args[DISK_OP] = (struct value){ VALUE_UINT, .u = op };
	args[DISK_SECTOR].u = sector;
}

int request_see(struct activities *activities, const struct record *record, struct error *err)
{
	size_t count;
	const struct stream_field *fields = activity_fields(ACTIVITY_ISSUE, &count);
	struct value args[NR_DISK_ARGS];
	struct record made = activity_record(activities, record, args + DISK_NAME), *begin;
	uint64_t key = record->host ? record->host - activities->info.hosts : 0;
	int state;

	for (size_t i = 0; i < NR_DISK_ARGS; i++)
		args[i] = own(record, fields[i].name, fields[i].type);
	if (record->event->kind == STREAM_TRACEPOINT)
		read_tracepoint(record, args, &activities->text);
	key = key << 48 ^ args[DISK_REQUEST].u;
	made.counters = NULL;
	if (activities->kinds[record->event->index] == ACTIVITY_ISSUE)
		return pass_begin(activities, &activities->requests, key, made, err);
	begin = begun_take(activities, &activities->requests, key);
	if (!begin)
		return SINK_OPEN;
	made.args = begin->args;
	state = pass_end(activities, begin, made, err);
	record_free(begin);
	return state;
}

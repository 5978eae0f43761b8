// SPDX-License-Identifier: MIT
#include "run/stat_sources.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/bpf_counts.h"
#include "host/perf/perf_counts.h"
#include "host/process/threads.h"
#include "host/process/tool_times.h"

/* Perf counters cost a descriptor and a read for each thread and event, busy or not. */
#define MAX_PERF_THREADS 256

enum method {
	USE_NONE,
	USE_TOOL,
	USE_PERF,
	USE_BPF_OR_PERF,
	USE_BPF,
};

struct open_source {
	struct count_source *source;
	enum method method;
	bool needs_start;
	/* Copies, in which a {group} has lost the members that are counted elsewhere. */
	struct event *events;
	const struct event **pointers;
	size_t *indexes; /* among the chosen events */
	size_t count;
	struct cgroup_split split; /* for BPF in cgroups */
};

struct opening {
	struct sources *sources;
	const struct stat_events *chosen;
	enum method *methods; /* for each event; USE_NONE once it has a source */
	pid_t command_pid;
	bool held;
};

static bool has_many_threads(const struct target *target)
{
	struct thread_list threads = threads_of(target);

	free(threads.items);
	return threads.count > MAX_PERF_THREADS;
}

static void choose_methods(const struct stat_events *chosen, enum method *methods)
{
	bool by_thread = groups_threads(chosen->options->grouping);
	bool prefers_bpf =
		by_thread || chosen->options->prefers_bpf || has_many_threads(chosen->target);

	for (size_t i = 0; i < chosen->nr_events; i++) {
		const struct event *event = &chosen->events[i].event;
		bool perf_can = event_is_for_perf(event) && !event->filter &&
				(!by_thread || chosen->target->ids.count);
		/* A perf counter takes 50 ms to release, and misses 32-bit calls in silence. */
		bool is_syscall = event->syscall_side && event->syscall_nr != UNKNOWN_SYSCALL;
		/* Perf counters do not follow a cgroup that is made again, nor find a new one. */
		bool suits_bpf = prefers_bpf || is_syscall || event->cgroup;

		if (chosen->events[i].unsupported)
			methods[i] = USE_NONE;
		else if (!event_is_attributable(event))
			methods[i] = event->is_uncore ? USE_PERF : USE_TOOL;
		else if (!perf_can)
			methods[i] = USE_BPF;
		else
			methods[i] = suits_bpf ? USE_BPF_OR_PERF : USE_PERF;
	}
}

/* One BPF source serves all cgroups, and another the events that have none. */
static bool shares_source(const struct opening *opening, size_t first, size_t index)
{
	const struct stat_event *events = opening->chosen->events;

	if (opening->methods[first] < USE_BPF_OR_PERF)
		return opening->methods[index] == opening->methods[first];
	return opening->methods[index] >= USE_BPF_OR_PERF &&
	       !events[index].event.cgroup == !events[first].event.cgroup;
}

/* The source's event that is this one in another cgroup, or `open->count`. */
static size_t find_twin(const struct open_source *open, const struct columns *columns, size_t index)
{
	const struct event *event = &columns->events[index].event;
	size_t column = columns->placements[index].column;

	/* Most often the source has one event for each column. */
	for (size_t step = 0; step < open->count; step++) {
		size_t i = (column + step) % open->count;
		const struct event *other = &open->events[i];

		if (columns->placements[open->indexes[i]].column == column &&
		    other->filter == event->filter && other->probe == event->probe &&
		    !memcmp(&other->attr, &event->attr, sizeof(event->attr)))
			return i;
	}
	return open->count;
}

static struct open_source gather_events(const struct opening *opening, size_t first)
{
	const struct stat_events *chosen = opening->chosen;
	struct open_source open = { .method = opening->methods[first] };
	bool splits = open.method >= USE_BPF_OR_PERF && chosen->events[first].event.cgroup;
	bool group_is_open = false;

	if (splits)
		cgroup_split_init(&open.split, chosen);
	for (size_t i = first; i < chosen->nr_events; i++) {
		size_t count = open.count;

		group_is_open &= chosen->events[i].event.in_group;
		if (!shares_source(opening, first, i))
			continue;
		if (splits) {
			size_t twin = find_twin(&open, &chosen->shape.columns, i);

			cgroup_split_add(&open.split, i, twin);
			if (twin < count)
				continue;
		}
		*ARRAY_PUSH(open.indexes, count) = i;
		*ARRAY_PUSH(open.events, open.count) = chosen->events[i].event;
		open.events[open.count - 1].in_group = group_is_open;
		open.method = MAX(open.method, opening->methods[i]);
		group_is_open = true;
	}
	open.pointers = xcalloc(open.count, sizeof(*open.pointers));
	for (size_t i = 0; i < open.count; i++)
		open.pointers[i] = &open.events[i];
	return open;
}

static void open_source_free(struct open_source *open)
{
	if (open->source)
		open->source->close(open->source);
	cgroup_split_free(&open->split);
	free(open->events);
	free(open->pointers);
	free(open->indexes);
}

static struct count_source *open_by_method(const struct opening *opening, struct open_source *open,
					   struct error *err)
{
	const struct count_options *options = opening->chosen->options;
	const struct target *target = opening->chosen->target;
	bool by_thread = groups_threads(options->grouping);
	bool waits_for_exec = target->kind == TARGET_COMMAND && open->method != USE_TOOL;
	bool start_disabled = opening->held || !waits_for_exec;
	pid_t command_pid = target->kind == TARGET_COMMAND ? opening->command_pid : 0;

	open->needs_start = !opening->held && !waits_for_exec;
	if (open->method == USE_TOOL)
		return tool_times_open(target, command_pid, open->pointers, open->count, err);
	if (open->method == USE_PERF)
		return perf_counts_open(
			&(struct perf_counts_options){
				.target = target,
				.command_pid = command_pid,
				.events = open->pointers,
				.nr_events = open->count,
				.by_thread = by_thread,
				.idle_threads = options->all_threads,
				.start_disabled = start_disabled,
			},
			err);
	return bpf_counts_open(
		&(struct bpf_counts_options){
			.target = target,
			.command_pid = command_pid,
			.events = open->pointers,
			.nr_events = open->count,
			.cgroups = cgroup_split_choice(&open->split),
			.by_cpu = !by_thread,
			.by_name = options->grouping == BY_COMM,
			.idle_threads = by_thread && options->all_threads,
			.start_disabled = start_disabled,
			.max_threads = options->max_threads,
		},
		err);
}

static int open_one(struct opening *opening, size_t first, struct error *err)
{
	struct sources *sources = opening->sources;
	const struct stat_events *chosen = opening->chosen;
	struct open_source open = gather_events(opening, first);
	bool falls_back;

	for (size_t i = 0; open.method == USE_PERF && i < open.count; i++)
		cgroup_watch_add(&sources->perf_cgroups, open.indexes[i]);
	open.source = open_by_method(opening, &open, err);
	falls_back = !open.source && open.method == USE_BPF_OR_PERF &&
		     (err->code == EPERM ||
		      (open.split.nr_names && !groups_threads(chosen->options->grouping)));
	/* Backwards, as the others are told by the method of the first. */
	for (size_t i = chosen->nr_events; i-- > first;)
		if (shares_source(opening, first, i))
			opening->methods[i] = falls_back ? USE_PERF : USE_NONE;
	sources->lacks_bpf |= falls_back;
	if (!open.source) {
		open_source_free(&open);
		return falls_back ? 0 : -1;
	}
	if (open.method == USE_TOOL)
		sources->tool_times = open.source;
	*ARRAY_PUSH(sources->items, sources->count) = open;
	if (open.source->wake_fd >= 0 &&
	    epoll_ctl(sources->wake_fd, EPOLL_CTL_ADD, open.source->wake_fd,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return fail_errno(err, errno, "cannot wait for the counters");
	return 0;
}

int sources_open(struct sources *sources, const struct stat_events *chosen, pid_t command_pid,
		 bool held, struct error *err)
{
	enum method *methods AUTO_FREE = xcalloc(chosen->nr_events, sizeof(*methods));
	struct opening opening = { sources, chosen, methods, command_pid, held };

	*sources = (struct sources){ .wake_fd = epoll_create1(EPOLL_CLOEXEC),
				     .perf_cgroups.chosen = chosen };
	if (sources->wake_fd < 0)
		return fail_errno(err, errno, "cannot wait for the counters");
	shortfalls_init(&sources->shortfalls, &chosen->shape);
	choose_methods(chosen, methods);
	/* BPF goes first, since what it may not count falls to perf. */
	for (enum method method = USE_BPF; method > USE_NONE; method--) {
		for (size_t i = 0; i < chosen->nr_events; i++) {
			bool is_due = method == USE_BPF ? methods[i] >= USE_BPF_OR_PERF
							: methods[i] == method;

			if (is_due && open_one(&opening, i, err))
				return -1;
		}
	}
	return 0;
}

void sources_close(struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		open_source_free(&sources->items[i]);
	free(sources->items);
	shortfalls_free(&sources->shortfalls);
	cgroup_watch_free(&sources->perf_cgroups);
	close_fd(&sources->wake_fd);
	*sources = NO_SOURCES;
}

void sources_detach(struct sources *sources)
{
	size_t kept = 0;

	for (size_t i = 0; i < sources->count; i++) {
		if (sources->items[i].method == USE_TOOL)
			sources->items[kept++] = sources->items[i];
		else
			open_source_free(&sources->items[i]);
	}
	sources->count = kept;
}

/* A command has only one source that attaches probes. */
struct load_hook sources_load_hook(const struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->items[i].source->on_loaded.run)
			return sources->items[i].source->on_loaded;
	return (struct load_hook){ 0 };
}

int sources_start(struct sources *sources, struct error *err)
{
	for (size_t i = 0; i < sources->count; i++) {
		struct count_source *source = sources->items[i].source;

		if (sources->items[i].needs_start && source->enable(source, true, err))
			return -1;
	}
	return 0;
}

int sources_enable(struct sources *sources, bool on, struct error *err)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->items[i].source->enable(sources->items[i].source, on, err))
			return -1;
	return 0;
}

struct delivery {
	const struct open_source *from;
	struct tally *to;
	struct shortfalls *shortfalls;
};

static void deliver(void *context, const struct count_row *row)
{
	const struct delivery *delivery = context;
	const size_t *events = delivery->from->indexes;
	size_t count = delivery->from->count;
	struct count_row wanted = *row;

	if (row->owner.cgroup)
		count = cgroup_split_row(&delivery->from->split, &wanted, &events);
	tally_add(delivery->to, &wanted, events, count);
	shortfalls_count(delivery->shortfalls, &wanted, events, count);
}

static int collect_from(struct sources *sources, const struct open_source *open,
			struct tally *tally, struct error *err)
{
	struct delivery delivery = { open, tally, &sources->shortfalls };

	return open->source->collect(open->source, deliver, &delivery, err);
}

static void withhold_short_counts(struct sources *sources, const struct open_source *open,
				  struct tally *tally)
{
	for (size_t i = 0; open->source->shortfall && i < open->count; i++) {
		const char *cause = open->source->shortfall(open->source, i);

		if (cause)
			shortfalls_add(&sources->shortfalls, open->indexes[i], cause);
		if (shortfalls_has(&sources->shortfalls, open->indexes[i]))
			tally_withhold(tally, open->indexes[i]);
	}
}

int sources_collect(struct sources *sources, struct tally *tally, struct error *err)
{
	for (size_t i = 0; i < sources->count; i++)
		if (collect_from(sources, &sources->items[i], tally, err))
			return -1;
	for (size_t i = 0; i < sources->count; i++)
		withhold_short_counts(sources, &sources->items[i], tally);
	cgroup_watch_check(&sources->perf_cgroups, tally);
	return 0;
}

int sources_add_rusage(struct sources *sources, const struct rusage *usage, struct tally *tally,
		       struct error *err)
{
	if (!sources->tool_times)
		return 0;
	tool_times_add_rusage(sources->tool_times, usage);
	return collect_from(sources, &sources->items[sources->count - 1], tally, err);
}

int sources_tend(struct sources *sources, struct tally *tally, struct error *err)
{
	for (size_t i = 0; i < sources->count; i++) {
		struct delivery delivery = { &sources->items[i], tally, &sources->shortfalls };
		struct count_source *source = sources->items[i].source;

		if (source->tend && source->tend(source, deliver, &delivery, err))
			return -1;
	}
	return 0;
}

void sources_explain(const struct sources *sources, const struct stat_events *chosen,
		     struct notes *notes)
{
	static const char *const methods[] = {
		[USE_TOOL] = "the clock and /proc",
		[USE_PERF] = "perf counters",
		[USE_BPF_OR_PERF] = "BPF",
		[USE_BPF] = "BPF",
	};

	if (sources->lacks_bpf && groups_threads(chosen->options->grouping))
		notes_advise(
			notes,
			"without the right to load BPF, a thread that starts later counts "
			"in the row of its creator; for its own, run as root or with CAP_BPF and CAP_PERFMON");
	else if (sources->lacks_bpf && chosen->options->prefers_bpf)
		notes_advise(notes,
			     "without the right to load BPF, perf counters are used instead");
	if (sources->lacks_bpf && chosen->options->grouping == BY_COMM)
		notes_advise(notes,
			     "counts also go to the name that a thread has when they are read");
	for (size_t i = 0; i < sources->count && notes->verbose; i++)
		for (size_t event = 0; event < sources->items[i].count; event++)
			notes_advise(notes, "counting %s with %s",
				     sources->items[i].events[event].name,
				     methods[sources->items[i].method]);
}

void sources_explain_shortfalls(const struct sources *sources, struct notes *notes)
{
	const struct strmap *causes = &sources->shortfalls.causes;

	for (size_t i = 0; i < causes->count; i++)
		notes_advise(notes, "counts are withheld from here on: %s",
			     causes->entries[i]->key);
}

static void add_loss(void *notes, const char *line)
{
	notes_add_loss(notes, "%s", line);
}

/* Among repeats, the first run with each cause speaks for all. */
static void report_shortfall(const struct sources *sources, const char *cause, struct notes *notes)
{
	struct buf counts AUTO(buf_free) = { 0 };

	if (!notes_add_loss(notes, "not counted: %s", cause))
		return;
	shortfalls_list(&sources->shortfalls, cause, &counts);
	notes_add_loss(notes, "counted until then: %s", buf_string(&counts));
}

void sources_report(const struct sources *sources, struct notes *notes)
{
	const struct strmap *causes = &sources->shortfalls.causes;

	for (size_t i = 0; i < sources->count; i++)
		sources->items[i].source->report(sources->items[i].source, add_loss, notes);
	for (size_t i = 0; i < causes->count; i++)
		report_shortfall(sources, causes->entries[i]->key, notes);
	cgroup_watch_report(&sources->perf_cgroups, notes);
}

// SPDX-License-Identifier: MIT
#include "stat/tally.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/mem.h"
#include "stat/own_metrics.h"

static void count_cpus_of(struct shape *shape, size_t index, const struct topology *topology)
{
	const struct event *event = &shape->columns.events[index].event;
	const struct placement *placement = &shape->columns.placements[index];
	size_t nr_columns = shape->columns.count;
	uint32_t *first = shape->nr_cpus + placement->cgroup * shape->places.count * nr_columns +
			  placement->column;

	if (!topology->count || event->kind == EVENT_DURATION_TIME) {
		*first = 1;
		return;
	}
	for (size_t i = 0; i < topology->count; i++) {
		uint32_t cpu = topology->cpus[i].cpu;
		uint32_t *cell = first + place_of_cpu(&shape->places, cpu) * nr_columns;

		if (!event->cpus.count || id_list_has(&event->cpus, cpu))
			*cell += !placement->merged || !*cell;
	}
}

static void find_ratios(struct ratios *ratios, const struct columns *columns)
{
	struct ratio_column *all AUTO_FREE = xcalloc(columns->count, sizeof(*all));

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		all[i] = (struct ratio_column){ column->event, column->heading, column->group };
	}
	ratios_init(ratios, all, columns->count);
}

static void add_own_ratios(struct shape *shape)
{
	for (size_t i = 0; i < shape->nr_own; i++) {
		const char *name = shape->own[i].formula->name;

		*ARRAY_PUSH(shape->ratios.items, shape->ratios.count) = (struct ratio){
			.heading = xstrdup(name), .unit = name, .style = RATIO_OWN
		};
	}
}

void shape_init(struct shape *shape, const struct stat_event *events, size_t nr_events,
		const struct topology *topology)
{
	columns_init(&shape->columns, events, nr_events, !shape->no_merge);
	find_ratios(&shape->ratios, &shape->columns);
	add_own_ratios(shape);
	places_init(&shape->places, shape->grouping, topology);
	shape->nr_cpus = xcalloc(shape->columns.nr_cgroups * shape->places.count,
				 shape->columns.count * sizeof(*shape->nr_cpus));
	for (size_t i = 0; i < nr_events; i++)
		count_cpus_of(shape, i, topology);
}

void shape_free(struct shape *shape)
{
	columns_free(&shape->columns);
	ratios_free(&shape->ratios);
	places_free(&shape->places);
	free(shape->nr_cpus);
}

struct tally_row *tally_row_new(const struct shape *shape, enum row_kind kind)
{
	struct tally_row *row =
		xcalloc(1, sizeof(*row) + shape->columns.count * sizeof(*row->counts));

	row->kind = kind;
	return row;
}

static struct tally_row *add_row(struct tally *tally, enum row_kind kind)
{
	return *ARRAY_PUSH(tally->rows, tally->nr_rows) = tally_row_new(tally->shape, kind);
}

void tally_init(struct tally *tally, const struct shape *shape)
{
	*tally = (struct tally){ .shape = shape };
	tally->withheld = xcalloc(shape->columns.count, sizeof(*tally->withheld));
	if (groups_threads(shape->grouping))
		return;
	for (size_t i = 0; i < nr_fixed_rows(shape); i++)
		add_row(tally, ROW_PLACE)->id = i;
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < tally->nr_rows; i++) {
		free(tally->rows[i]->spreads);
		free(tally->rows[i]);
	}
	free(tally->rows);
	free(tally->withheld);
	idmap_free(&tally->by_id, NULL);
	strmap_free(&tally->by_comm, NULL);
}

void tally_reset(struct tally *tally)
{
	tally_free(tally);
	tally_init(tally, tally->shape);
}

static struct tally_row *find_place(const struct tally *tally, size_t id)
{
	return id < nr_fixed_rows(tally->shape) ? tally->rows[id] : idmap_get(&tally->by_id, id);
}

/* An added cgroup has rows only in the tallies that it was there for. */
static struct tally_row *row_of_place(struct tally *tally, size_t id)
{
	size_t nr_places = tally->shape->places.count, first = id - id % nr_places;
	struct tally_row *row = find_place(tally, id);

	if (row)
		return row;
	for (size_t i = first; i < first + nr_places; i++) {
		row = add_row(tally, ROW_PLACE);
		row->id = i;
		idmap_put(&tally->by_id, i, row);
	}
	return find_place(tally, id);
}

static struct tally_row *row_of_thread(struct tally *tally, const struct count_owner *thread)
{
	struct tally_row *row = idmap_get(&tally->by_id, thread->serial);

	if (!row) {
		row = add_row(tally, ROW_THREADS);
		idmap_put(&tally->by_id, thread->serial, row);
	}
	row->id = thread->tid;
	row->pid = thread->pid;
	row->serial = thread->serial;
	memcpy(row->comm, thread->comm, COMM_SIZE - 1);
	return row;
}

/* A process is named after its first thread, which may be idle while the others work. */
static struct tally_row *row_of_process(struct tally *tally, const struct count_owner *thread)
{
	struct tally_row *row = idmap_get(&tally->by_id, thread->pid);
	bool is_first = thread->tid == thread->pid;

	if (!row || (is_first && row->exited && thread->serial && thread->serial != row->serial)) {
		row = add_row(tally, ROW_THREADS);
		row->id = row->pid = thread->pid;
		idmap_put(&tally->by_id, thread->pid, row);
		memcpy(row->comm, thread->comm, COMM_SIZE - 1);
		if (!is_first && tally->shape->name_process)
			tally->shape->name_process(thread->pid, row->comm);
	}
	if (is_first && thread->serial) {
		memcpy(row->comm, thread->comm, COMM_SIZE - 1);
		row->serial = thread->serial;
		row->exited = thread->exited;
	}
	return row;
}

/*
 * Closing digits number the threads of a pool. After a letter, those of a first thread are part of
 * its program's name, as in cc1.
 */
static size_t pool_name_length(const struct count_owner *thread)
{
	size_t whole = strnlen(thread->comm, COMM_SIZE - 1);
	size_t len = whole;

	while (len && isdigit((unsigned char)thread->comm[len - 1]))
		len--;
	if (!len || (thread->tid == thread->pid && isalpha((unsigned char)thread->comm[len - 1])))
		return whole;
	return len;
}

static struct tally_row *row_of_comm(struct tally *tally, const char *comm, size_t len)
{
	struct strmap_entry *entry = strmap_add(&tally->by_comm, comm, len);

	if (!entry->value) {
		struct tally_row *row = add_row(tally, ROW_THREADS);

		memcpy(row->comm, entry->key, entry->len);
		entry->value = row;
	}
	return entry->value;
}

static struct tally_row *row_of_owner(struct tally *tally, const struct count_owner *owner)
{
	if (owner->kind == OWNER_OVERFLOW) {
		if (!tally->overflow)
			tally->overflow = add_row(tally, ROW_OVERFLOW);
		return tally->overflow;
	}
	if (owner->kind == OWNER_TARGET) {
		if (!tally->unattributed)
			tally->unattributed = add_row(tally, ROW_UNATTRIBUTED);
		return tally->unattributed;
	}
	if (tally->shape->grouping == BY_THREAD)
		return row_of_thread(tally, owner);
	if (tally->shape->grouping == BY_PROCESS)
		return row_of_process(tally, owner);
	return row_of_comm(tally, owner->comm, pool_name_length(owner));
}

void tally_add(struct tally *tally, const struct count_row *row, const size_t *events,
	       size_t nr_events)
{
	const struct shape *shape = tally->shape;
	size_t place = place_of_cpu(&shape->places, row->owner.cpu);
	struct tally_row *owner =
		groups_threads(shape->grouping) ? row_of_owner(tally, &row->owner) : NULL;

	if (row->owner.cgroup) {
		size_t cgroup = columns_cgroup(&shape->columns, row->owner.cgroup);

		owner = row_of_place(tally, cgroup * shape->places.count + place);
	}
	for (size_t i = 0; i < nr_events; i++) {
		const struct placement *to = &shape->columns.placements[events[i]];
		struct tally_row *sums =
			owner ? owner : tally->rows[to->cgroup * shape->places.count + place];
		struct count *count = &sums->counts[to->column];
		struct reading reading = row->readings[i];

		count->value += shape->no_scale ? reading.value : reading_scaled(reading);
		count->enabled += reading.enabled;
		count->running += reading.running;
		count->covered += reading.running ? reading.enabled : 0;
	}
}

void tally_withhold(struct tally *tally, size_t event)
{
	tally->withheld[tally->shape->columns.placements[event].column] = true;
}

void tally_withhold_cgroup(struct tally *tally, size_t cgroup)
{
	size_t nr_places = tally->shape->places.count;

	for (size_t i = 0; !groups_threads(tally->shape->grouping) && i < nr_places; i++)
		tally->rows[cgroup * nr_places + i]->withheld = true;
}

void tally_row_merge(struct tally_row *total, const struct tally_row *part, size_t nr_columns)
{
	total->withheld |= part->withheld;
	for (size_t i = 0; i < nr_columns; i++) {
		total->counts[i].value += part->counts[i].value;
		total->counts[i].enabled += part->counts[i].enabled;
		total->counts[i].running += part->counts[i].running;
		total->counts[i].covered += part->counts[i].covered;
	}
}

static struct tally_row *row_like(struct tally *tally, const struct tally_row *like)
{
	static const enum owner_kind owners[] = {
		[ROW_THREADS] = OWNER_THREAD,
		[ROW_OVERFLOW] = OWNER_OVERFLOW,
		[ROW_UNATTRIBUTED] = OWNER_TARGET,
	};
	struct count_owner owner = {
		.kind = owners[like->kind],
		.serial = like->serial,
		.pid = like->pid,
		.tid = like->id,
		.exited = like->exited,
	};

	if (like->kind == ROW_PLACE)
		return row_of_place(tally, like->id);
	if (like->kind == ROW_THREADS && tally->shape->grouping == BY_COMM)
		return row_of_comm(tally, like->comm, strlen(like->comm));
	memcpy(owner.comm, like->comm, COMM_SIZE);
	return row_of_owner(tally, &owner);
}

const struct tally_row *tally_find_like(const struct tally *tally, const struct tally_row *like)
{
	const struct strmap_entry *entry;

	switch (like->kind) {
	case ROW_PLACE:
		return find_place(tally, like->id);
	case ROW_UNATTRIBUTED:
		return tally->unattributed;
	case ROW_THREADS:
		entry = strmap_find(&tally->by_comm, like->comm, strlen(like->comm));
		return entry ? entry->value : NULL;
	default:
		return NULL;
	}
}

static void merge_all_but_rows(struct tally *total, const struct tally *part)
{
	for (size_t i = 0; i < total->shape->columns.count; i++)
		total->withheld[i] |= part->withheld[i];
	total->length_ns += part->length_ns;
	total->paused_ns += part->paused_ns;
}

void tally_merge(struct tally *total, const struct tally *part)
{
	for (size_t i = 0; i < part->nr_rows; i++)
		tally_row_merge(row_like(total, part->rows[i]), part->rows[i],
				total->shape->columns.count);
	merge_all_but_rows(total, part);
}

static void add_to_spreads(struct tally_row *row, const struct tally *run,
			   const struct tally_row *part)
{
	const struct shape *shape = run->shape;
	size_t nr_columns = shape->columns.count;

	if (!row->spreads)
		row->spreads = xcalloc(nr_columns + shape->nr_own, sizeof(*row->spreads));
	for (size_t column = 0; column < nr_columns; column++) {
		if (count_is_known(&part->counts[column]))
			moments_add(&row->spreads[column].moments,
				    count_value(shape, &part->counts[column]));
		else
			row->spreads[column].missed++;
	}
	for (size_t metric = 0; metric < shape->nr_own; metric++) {
		double value = own_value(run, part, metric);

		if (!isnan(value))
			moments_add(&row->spreads[nr_columns + metric].moments, value);
	}
}

void tally_add_run(struct tally *runs, const struct tally *run)
{
	for (size_t i = 0; i < run->nr_rows; i++) {
		const struct tally_row *part = run->rows[i];
		struct tally_row like = *part;
		struct tally_row *row;

		/* Serial numbers start anew in each run, while a thread keeps its id. */
		like.serial = part->id;
		row = row_like(runs, &like);
		tally_row_merge(row, part, runs->shape->columns.count);
		add_to_spreads(row, run, part);
	}
	merge_all_but_rows(runs, run);
	runs->runs++;
}

uint64_t count_value(const struct shape *shape, const struct count *count)
{
	if (shape->no_scale)
		return count->value;
	return reading_scaled((struct reading){ count->value, count->enabled, count->covered });
}

struct moments tally_moments(const struct tally *runs, const struct tally_row *row, size_t column)
{
	struct spread spread = row && row->spreads ? row->spreads[column] : (struct spread){ 0 };

	return moments_padded(spread.moments, runs->runs - spread.missed);
}

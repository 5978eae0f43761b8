// SPDX-License-Identifier: MIT
#include "stages/why/explain.h"

#include <inttypes.h>

#include "base/mem.h"
#include "model/activity.h"
#include "model/wait.h"
#include "stages/why/timelines.h"

enum why_counter {
	BLOCKED_NS,
	RUNQ_NS,
	SLEEPS,
	PREEMPTIONS,
	NR_WHY_COUNTERS
};

struct explainer {
	struct stage stage;
	const struct why_options *options;
	struct stream_info info;
	struct stream_event *events;
	struct timelines timelines;
	struct waker_chains chains;
	uint64_t last_loss_ns;
	uint64_t nr_moved;
	uint64_t nr_parked;
	uint64_t nr_threadless;
	uint64_t nr_incomplete;
};

struct tally {
	uint64_t ns;
	uint64_t count;
};

/* Of one span, from its begin. */
struct account {
	struct why why;
	uint64_t from_ns;
	uint64_t to_ns;
	struct stint *latest;		  /* that begins before its end; or NULL */
	struct tally seen[WHY_RUNQ + 1];  /* the samples, and the waits that have records */
	struct tally brief[WHY_RUNQ + 1]; /* the other waits */
};

static bool is_within(const struct account *account, const struct stint *stint)
{
	return stint && stint->to_ns > account->from_ns;
}

/* A wait that timed out and was tried again goes with the try that a thread has ended. */
static struct why_cause *blame(struct why_cause *cause, struct why_cause **woken)
{
	if (*woken && wait_was_retried(cause->record, (*woken)->record))
		return *woken;
	*woken = cause->nr_links ? cause : NULL;
	return cause;
}

static void add_waits(struct explainer *self, struct account *account)
{
	uint64_t until_ns = account->to_ns;
	struct why_cause *woken = NULL;

	for (struct stint *stint = account->latest; is_within(account, stint);
	     stint = TAILQ_NEXT(stint, of_thread)) {
		struct why_cause *cause = timelines_cause(&self->timelines, stint);
		struct tally *tally = &account->seen[stint->kind];
		uint64_t to_ns = MIN(stint->to_ns, until_ns);

		tally->count++;
		if (stint->kind == WHY_RUNNING) {
			tally->ns += stint->period_ns;
			continue;
		}
		until_ns = MIN(MAX(stint->from_ns, account->from_ns), to_ns);
		tally->ns += to_ns - until_ns;
		why_add(&account->why, stint->kind,
			stint->kind == WHY_BLOCKED ? blame(cause, &woken) : cause, to_ns - until_ns,
			1);
	}
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - MIN(whole, part);
}

/* Each switch leads to a wait for a CPU. Returns false if the counters are not known. */
static bool count_short_waits(struct account *account, const struct value *used)
{
	for (enum why_counter i = 0; i < NR_WHY_COUNTERS; i++)
		if (used[i].state != VALUE_OK)
			return false;
	account->brief[WHY_BLOCKED] =
		(struct tally){ less(used[BLOCKED_NS].u, account->seen[WHY_BLOCKED].ns),
				less(used[SLEEPS].u, account->seen[WHY_BLOCKED].count) };
	account->brief[WHY_RUNQ] =
		(struct tally){ less(used[RUNQ_NS].u, account->seen[WHY_RUNQ].ns),
				less(used[SLEEPS].u + used[PREEMPTIONS].u,
				     account->seen[WHY_RUNQ].count) };
	return true;
}

static void share_among_samples(struct account *account, uint64_t ns)
{
	uint64_t left = account->seen[WHY_RUNNING].count;

	for (struct stint *stint = account->latest; left; stint = TAILQ_NEXT(stint, of_thread)) {
		if (stint->kind != WHY_RUNNING)
			continue;
		why_add(&account->why, WHY_RUNNING, stint->cause, ns / left, 1);
		ns -= ns / left--;
	}
	why_add(&account->why, WHY_RUNNING, NULL, ns, 0);
}

static void add_rest(struct account *account, uint64_t rest_ns)
{
	for (enum why_kind kind = WHY_BLOCKED; kind <= WHY_RUNQ; kind++) {
		uint64_t ns = MIN(account->brief[kind].ns, rest_ns);

		why_add(&account->why, kind, NULL, ns, account->brief[kind].count);
		rest_ns -= ns;
	}
	share_among_samples(account, rest_ns);
}

/* The samples that came stand for no more than their periods, and leave a share for one more. */
static void add_rest_after_loss(struct account *account, uint64_t rest_ns)
{
	struct tally samples = account->seen[WHY_RUNNING];

	share_among_samples(account,
			    MIN(samples.ns, rest_ns / (samples.count + 1) * samples.count));
}

/* Whether all that is not a wait with a record of its own is known to be short waits or running. */
static bool is_complete(struct explainer *self, struct account *account, const struct record *span,
			bool has_start)
{
	if (self->last_loss_ns > account->from_ns)
		return false;
	return !self->options->has_counters ||
	       (has_start && span->used &&
		count_short_waits(account, span->used + self->info.nr_counters));
}

static struct why explain(struct explainer *self, const struct record *span)
{
	const struct timeline *timeline = timelines_find(&self->timelines, span);
	uint64_t queued_ns = MIN(span->queued.ns, span->duration_ns);
	uint64_t begin_ns = less(span->time_ns, span->duration_ns - queued_ns);
	struct account account = {
		.from_ns =
			MIN(MAX(begin_ns, timeline ? timeline->whole_since_ns : 0), span->time_ns),
		.to_ns = span->time_ns,
		.latest = timeline ? TAILQ_FIRST(&timeline->stints) : NULL,
	};
	uint64_t rest_ns, lost_ns;

	while (account.latest && account.latest->from_ns >= span->time_ns)
		account.latest = TAILQ_NEXT(account.latest, of_thread);
	why_add(&account.why, WHY_QUEUED, NULL, queued_ns, 1);
	add_waits(self, &account);
	rest_ns = account.to_ns - account.from_ns - account.seen[WHY_BLOCKED].ns -
		  account.seen[WHY_RUNQ].ns;
	if (is_complete(self, &account, span, account.from_ns == begin_ns))
		add_rest(&account, rest_ns);
	else
		add_rest_after_loss(&account, rest_ns);
	lost_ns = span->duration_ns - why_total_ns(&account.why);
	why_add(&account.why, WHY_LOST, NULL, lost_ns, 1);
	self->nr_incomplete += lost_ns != 0;
	return account.why;
}

static void trim_timeline(struct explainer *self, const struct record *record)
{
	timelines_trim(&self->timelines, record, record->busy_since_ns ?: UINT64_MAX);
}

/* Any thread's sleep may turn out to be a link in a chain. */
static void keep(struct explainer *self, const struct record *record)
{
	bool is_sleep = record->event->kind == STREAM_BLOCKED;
	struct shared_record *copy, *waits[MAX_WHY_LINKS];

	trim_timeline(self, record);
	if (!is_sleep && !record->busy_since_ns)
		return;
	copy = shared_record_new(record, &self->info);
	if (is_sleep)
		waker_chains_add(&self->chains, copy);
	if (record->busy_since_ns)
		timelines_add(&self->timelines, copy, waits,
			      is_sleep ? waker_chains_follow(&self->chains, copy, waits) : 0);
	shared_record_release(copy);
}

static int pass_event(struct explainer *self, const struct record *record, struct error *err)
{
	bool is_slow = record->title && (!self->options->slower_ns ||
					 record->duration_ns > self->options->slower_ns);
	struct why why AUTO(why_free) = {};
	struct record copy = *record;

	if (!self->info.nr_counters) {
		copy.counters = NULL;
		copy.used = NULL;
	}
	if (is_slow && (!record->tid || !strcmp(record->title->name, DISK_SPAN))) {
		self->nr_threadless++;
	} else if (is_slow && record->was_parked) {
		self->nr_parked++;
	} else if (is_slow && record->first_tid != record->tid) {
		self->nr_moved++;
	} else if (is_slow) {
		why = explain(self, record);
		copy.why = &why;
	}
	if (record->title)
		trim_timeline(self, record);
	return stage_pass(&self->stage, &copy, err);
}

static int explain_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct explainer *self = container_of(sink, struct explainer, stage.sink);

	if (record->kind == RECORD_EVENT && !(record->event->parts & PART_FOR_WHY))
		return pass_event(self, record, err);
	if (record->kind == RECORD_EVENT) {
		keep(self, record);
		return SINK_OPEN;
	}
	if (record->kind == RECORD_LOST)
		self->last_loss_ns = record->time_ns;
	if (record->kind == RECORD_EXIT) {
		trim_timeline(self, record);
		waker_chains_see_exit(&self->chains, record);
	}
	return stage_pass(&self->stage, record, err);
}

static int explain_close(struct record_sink *sink, struct error *err)
{
	struct explainer *self AUTO_FREE = container_of(sink, struct explainer, stage.sink);
	int result = stage_close_next(&self->stage, err);

	if (self->nr_moved)
		note("spans that --why cannot explain, as they ended on another thread: %" PRIu64
		     "; begin them there, and name the hand-over with --from",
		     self->nr_moved);
	if (self->nr_parked)
		note("spans that --why cannot explain, as their goroutine was parked: %" PRIu64,
		     self->nr_parked);
	if (self->nr_threadless)
		note("spans that --why cannot explain, as they are not the work of a thread: %" PRIu64,
		     self->nr_threadless);
	if (self->nr_incomplete)
		note("spans with a part that is lost: %" PRIu64, self->nr_incomplete);
	timelines_free(&self->timelines);
	waker_chains_free(&self->chains);
	free(self->events);
	return result;
}

void explain_append(struct chain *chain, const struct why_options *options)
{
	const struct stream_info *info = chain->info;
	struct explainer *self;

	if (!options->is_wanted)
		return;
	self = xcalloc(1, sizeof(*self));
	*self = (struct explainer){
		.stage.sink = { explain_write, stage_flush, explain_close },
		.options = options,
		.info = *info,
		.events = xmemdup(info->events, info->nr_events * sizeof(*info->events)),
	};
	/* No later stage is to bind their names, or to leave room for them. */
	for (size_t i = 0; i < info->nr_events; i++)
		if (info->events[i].parts & PART_FOR_WHY)
			self->events[i] = (struct stream_event){ i, STREAM_PROBE,
								 PART_SILENT | PART_CPU, "" };
	self->info.events = self->events;
	self->info.nr_counters -= options->has_counters ? NR_WHY_COUNTERS : 0;
	self->info.has_why = true;
	timelines_init(&self->timelines, &self->info);
	waker_chains_init(&self->chains, &self->info);
	chain_append(chain, &self->stage, &self->info);
}

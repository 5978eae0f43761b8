// SPDX-License-Identifier: MIT
#include "stages/why/waker_chains.h"

#include "base/clock.h"
#include "base/mem.h"
#include "model/field.h"
#include "model/own_frames.h"
#include "model/record_copy.h"
#include "model/wait.h"

#define MAX_SLEEPS_OF_THREAD 32
#define MAX_SLEEP_BYTES (32UL << 20)
/* A thread may pass a lock on and exit, before the last in line gets it. */
#define AFTERLIFE_NS (2 * NSEC_PER_SEC)

struct sleep {
	struct shared_record *wait;
	struct sleeper *thread;
	TAILQ_ENTRY(sleep) by_age;
	TAILQ_ENTRY(sleep) of_thread;
};

struct sleeper {
	uint64_t id;
	size_t count;
	TAILQ_HEAD(sleeps, sleep) sleeps; /* the latest first */
};

struct exit {
	uint64_t thread;
	uint64_t time_ns;
	STAILQ_ENTRY(exit) link;
};

struct window {
	uint64_t from_ns;
	uint64_t to_ns;
};

struct shared_record *shared_record_new(const struct record *record, const struct stream_info *info)
{
	struct shared_record *shared = xcalloc(1, sizeof(*shared));

	shared->record = record_copy(record, info, &shared->bytes);
	shared->users = 1;
	return shared;
}

void shared_record_release(struct shared_record *shared)
{
	if (--shared->users)
		return;
	record_free(shared->record);
	free(shared);
}

static bool has_text(const struct value *value, const char *text, size_t len)
{
	return value->type == VALUE_STR && value_is_known(value) && value->len == len &&
	       (!len || !memcmp(value->bytes, text, len));
}

/* Moves *index past the next frame of the program's own. Returns its address, or 0. */
static uint64_t next_own_address(struct stack stack, size_t *index)
{
	while (*index < stack.depth)
		if (frame_is_own(&stack.frames[(*index)++]))
			return stack.frames[*index - 1].ip;
	return 0;
}

static bool are_one_call(struct stack first, struct stack second)
{
	for (size_t i = 0, j = 0, matched = 0;; matched++) {
		uint64_t address = next_own_address(first, &i);

		if (address != next_own_address(second, &j))
			return false;
		if (!address)
			return matched;
	}
}

bool wait_was_retried(const struct record *earlier, const struct record *later)
{
	const struct value *call = &later->args[BLOCKED_SYSCALL];

	return has_text(&earlier->args[BLOCKED_WAKER], "[timer]", strlen("[timer]")) &&
	       call->type == VALUE_STR && value_is_known(call) &&
	       has_text(&earlier->args[BLOCKED_SYSCALL], call->bytes, call->len) &&
	       are_one_call(record_stack(earlier), record_stack(later));
}

void waker_chains_init(struct waker_chains *chains, const struct stream_info *info)
{
	*chains = (struct waker_chains){ .info = info };
	TAILQ_INIT(&chains->by_age);
	STAILQ_INIT(&chains->exits);
}

static void forget_sleep(struct waker_chains *chains, struct sleep *sleep)
{
	struct sleeper *thread = sleep->thread;

	TAILQ_REMOVE(&chains->by_age, sleep, by_age);
	TAILQ_REMOVE(&thread->sleeps, sleep, of_thread);
	chains->bytes -= sleep->wait->bytes;
	shared_record_release(sleep->wait);
	free(sleep);
	if (!--thread->count)
		free(idmap_remove(&chains->threads, thread->id));
}

static void trim(struct waker_chains *chains, size_t most_bytes)
{
	for (struct sleep *sleep = TAILQ_FIRST(&chains->by_age), *next;
	     sleep && chains->bytes > most_bytes; sleep = next) {
		next = TAILQ_NEXT(sleep, by_age);
		forget_sleep(chains, sleep);
	}
}

static void forget_exited(struct waker_chains *chains, uint64_t before_ns)
{
	for (struct exit *exit;
	     (exit = STAILQ_FIRST(&chains->exits)) && exit->time_ns <= before_ns;) {
		for (struct sleeper *thread; (thread = idmap_get(&chains->threads, exit->thread));)
			forget_sleep(chains, TAILQ_FIRST(&thread->sleeps));
		STAILQ_REMOVE_HEAD(&chains->exits, link);
		free(exit);
	}
}

void waker_chains_see_exit(struct waker_chains *chains, const struct record *record)
{
	struct exit *exit = xcalloc(1, sizeof(*exit));

	forget_exited(chains, record->time_ns - MIN(record->time_ns, AFTERLIFE_NS));
	*exit = (struct exit){ record_identity(chains->info, record, F_THREAD), record->time_ns };
	STAILQ_INSERT_TAIL(&chains->exits, exit, link);
}

void waker_chains_free(struct waker_chains *chains)
{
	forget_exited(chains, UINT64_MAX);
	trim(chains, 0);
	idmap_free(&chains->threads, NULL);
}

void waker_chains_add(struct waker_chains *chains, struct shared_record *wait)
{
	uint64_t id = record_identity(chains->info, wait->record, F_THREAD);
	struct sleeper *thread = idmap_get(&chains->threads, id);
	struct sleep *sleep = xcalloc(1, sizeof(*sleep));

	if (!thread) {
		thread = xmemdup(&(struct sleeper){ id }, sizeof(*thread));
		TAILQ_INIT(&thread->sleeps);
		idmap_put(&chains->threads, id, thread);
	}
	*sleep = (struct sleep){ shared_record_share(wait), thread };
	TAILQ_INSERT_HEAD(&thread->sleeps, sleep, of_thread);
	TAILQ_INSERT_TAIL(&chains->by_age, sleep, by_age);
	chains->bytes += wait->bytes;
	if (++thread->count > MAX_SLEEPS_OF_THREAD)
		forget_sleep(chains, TAILQ_LAST(&thread->sleeps, sleeps));
	trim(chains, MAX_SLEEP_BYTES);
}

static uint64_t start_within(const struct record *wait, struct window window)
{
	return MAX(wait->time_ns - MIN(wait->duration_ns, wait->time_ns), window.from_ns);
}

/* A sleep that a thread has ended, with the tries before it that only timed out. */
struct episode {
	struct shared_record *last;
	struct window window;
	uint64_t asleep_ns;
};

/* Moves *sleep past the episode that ends with it. */
static struct episode take_episode(const struct sleep **sleep, struct window window)
{
	const struct record *last = (*sleep)->wait->record;
	struct episode episode = { (*sleep)->wait, { .to_ns = last->time_ns } };

	do {
		const struct record *wait = (*sleep)->wait->record;

		episode.window.from_ns = start_within(wait, window);
		episode.asleep_ns += wait->time_ns - episode.window.from_ns;
		*sleep = TAILQ_NEXT(*sleep, of_thread);
	} while (*sleep && (*sleep)->wait->record->time_ns > window.from_ns &&
		 wait_was_retried((*sleep)->wait->record, last));
	return episode;
}

/* The longest, if the thread slept for most of the window until other threads woke it. */
static struct episode find_episode(const struct sleeper *thread, struct window window)
{
	const struct sleep *sleep = thread ? TAILQ_FIRST(&thread->sleeps) : NULL;
	struct episode longest = {};
	uint64_t asleep_ns = 0;

	while (sleep && sleep->wait->record->time_ns > window.from_ns) {
		struct episode episode;

		if (sleep->wait->record->time_ns > window.to_ns ||
		    !wait_has_waker(sleep->wait->record)) {
			sleep = TAILQ_NEXT(sleep, of_thread);
			continue;
		}
		episode = take_episode(&sleep, window);
		asleep_ns += episode.asleep_ns;
		if (episode.asleep_ns > longest.asleep_ns)
			longest = episode;
	}
	return asleep_ns > (window.to_ns - window.from_ns) / 2 ? longest : (struct episode){};
}

static const struct sleeper *find_thread(const struct waker_chains *chains,
					 const struct record *record)
{
	return idmap_get(&chains->threads, record_identity(chains->info, record, F_THREAD));
}

size_t waker_chains_follow(const struct waker_chains *chains, struct shared_record *wait,
			   struct shared_record *waits[MAX_WHY_LINKS])
{
	struct episode episode = { wait };
	size_t count = 0;

	if (!wait_has_waker(wait->record))
		return 0;
	episode.window = (struct window){ start_within(wait->record, (struct window){}),
					  wait->record->time_ns };
	while (episode.last && count < MAX_WHY_LINKS) {
		struct record waker = wait_waker(episode.last->record);

		waits[count++] = episode.last;
		/* One in another pid namespace has no number. */
		episode = find_episode(waker.tid ? find_thread(chains, &waker) : NULL,
				       episode.window);
	}
	return count;
}

// SPDX-License-Identifier: MIT
#include "host/keeper/heirs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd_list.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "model/counts.h"

struct legacy {
	struct bequest bequest;
	struct fd_list
		events;	   /* closing one takes it from its heirs too, so they stay to the end */
	struct idmap pins; /* a descriptor for each task, by its address */
};

struct heirs {
	struct heirs_setup setup;
	struct ring_buffer *news;
	struct legacy *legacies;
	size_t count;
	bool has_failed;
	struct error failure;
};

/* No other process has our pid, and no earlier one that had it had this time. */
void tag_event(struct perf_event_attr *attr)
{
	attr->sig_data = (uint64_t)getpid() << 42 ^ monotonic_ns();
}

uint32_t count_event_users(int program, uint64_t task, const struct perf_event_attr *attr)
{
	const uint64_t args[] = { task, attr->sig_data };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	return bpf_prog_test_run_opts(program, &run) ? 0 : run.retval;
}

static bool is_sampler(const struct legacy *legacy)
{
	return legacy->bequest.program >= 0;
}

static struct perf_place on_thread(pid_t tid)
{
	return (struct perf_place){ tid, NO_CPU, NO_GROUP, false };
}

static void close_pin(void *pin)
{
	if (pin)
		close_fd(pin);
	free(pin);
}

static int pin(struct legacy *legacy, const struct bt_news *news, struct error *err)
{
	struct perf_event_attr attr = legacy->bequest.attr;
	int fd;

	attr.sig_data = 0;
	fd = perf_event_open_at(&attr, on_thread(news->tid), legacy->bequest.name, err);
	if (fd < 0)
		return -1;
	close_pin(idmap_put(&legacy->pins, news->task, xmemdup(&fd, sizeof(fd))));
	return 0;
}

/* An event that can be read in its samples is one that the kernel does not swap. */
static void forbid_swapping(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
}

static bool needs_pins(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true,
					.inherit = true };
	struct error refusal;
	int fd AUTO_CLOSE = -1;

	forbid_swapping(&attr);
	fd = perf_event_open_at(&attr, on_thread(0), "dummy", &refusal);
	return fd < 0;
}

static int give_breakpoints(struct heirs *heirs, struct legacy *legacy, const struct bt_news *news,
			    struct error *err)
{
	struct perf_event_attr attr = legacy->bequest.attr;

	if (!heirs->setup.state->pins_contexts)
		forbid_swapping(&attr);
	else if (news->what & BT_LACKS_PIN && pin(legacy, news, err))
		return -1;
	if (!(news->what & BT_LACKS_EVENTS))
		return 0;
	attr.inherit = true;
	attr.inherit_thread = heirs->setup.threads_only;
	return fd_list_keep(&legacy->events, perf_event_open_at(&attr, on_thread(news->tid),
								legacy->bequest.name, err));
}

/* A thread that had two would be sampled twice. A command that is held has no address yet. */
static int give_sampler(struct heirs *heirs, struct legacy *legacy, const struct bt_news *news,
			struct error *err)
{
	struct perf_event_attr attr = legacy->bequest.attr;

	if (!(news->what & BT_LACKS_EVENTS) ||
	    (news->task && count_event_users(heirs->setup.event_users, news->task, &attr)))
		return 0;
	attr.inherit = true;
	attr.disabled = attr.enable_on_exec = !news->task;
	return fd_list_keep(&legacy->events,
			    perf_event_link(legacy->bequest.program, &attr, on_thread(news->tid), 0,
					    legacy->bequest.name, err));
}

static int give(struct heirs *heirs, struct legacy *legacy, const struct bt_news *news,
		struct error *err)
{
	int failed =
		(is_sampler(legacy) ? give_sampler : give_breakpoints)(heirs, legacy, news, err);

	return failed && err->code != ESRCH ? -1 : 0;
}

static int take_news(void *context, void *data, size_t size UNUSED)
{
	const struct bt_news *news = data;
	struct heirs *heirs = context;
	volatile struct bt_state *state = heirs->setup.state;

	for (size_t i = 0; i < heirs->count; i++) {
		if (news->what & BT_HAS_ENDED) {
			close_pin(idmap_remove(&heirs->legacies[i].pins, news->task));
		} else if (give(heirs, &heirs->legacies[i], news, &heirs->failure)) {
			heirs->has_failed = true;
			__atomic_fetch_add(&state->unserved, 1, __ATOMIC_RELAXED);
			break;
		}
	}
	if (news->what & BT_IS_CLONE)
		__atomic_fetch_sub(&state->loose_clones, 1, __ATOMIC_RELEASE);
	return 0;
}

struct heirs *heirs_open(const struct heirs_setup *setup, struct error *err)
{
	struct heirs *heirs = xcalloc(1, sizeof(*heirs));

	heirs->setup = *setup;
	heirs->news = ring_buffer__new(setup->news, take_news, heirs, NULL);
	if (heirs->news)
		return heirs;
	error_set(err, STATUS_FAILED, errno, "cannot map a BPF ring buffer");
	free(heirs);
	return NULL;
}

static void publish_last(const struct heirs *heirs)
{
	heirs->setup.state->last_bequest =
		heirs->count ? heirs->legacies[heirs->count - 1].bequest.attr.sig_data : 0;
}

int heirs_bequeath(struct heirs *heirs, const struct bequest *bequest, struct error *err)
{
	const struct bt_news command = { .tid = heirs->setup.command_pid,
					 .what = BT_LACKS_EVENTS | BT_LACKS_PIN };
	struct legacy *legacy = ARRAY_PUSH(heirs->legacies, heirs->count);

	legacy->bequest = *bequest;
	tag_event(&legacy->bequest.attr);
	if (!is_sampler(legacy))
		heirs->setup.state->pins_contexts = needs_pins();
	publish_last(heirs);
	return command.tid ? give(heirs, legacy, &command, err) : 0;
}

void heirs_revoke(struct heirs *heirs, const struct perf_event_attr *attr)
{
	for (size_t i = heirs->count; i--;) {
		struct legacy gone = heirs->legacies[i];

		if (attr && (gone.bequest.attr.type != attr->type ||
			     gone.bequest.attr.config != attr->config))
			continue;
		memmove(&heirs->legacies[i], &heirs->legacies[i + 1],
			(--heirs->count - i) * sizeof(gone));
		publish_last(heirs);
		/* While a process has its inherited event, closing a pin of it is quick. */
		idmap_free(&gone.pins, close_pin);
		fd_list_close(&gone.events);
	}
}

int heirs_fd(const struct heirs *heirs)
{
	return ring_buffer__epoll_fd(heirs->news);
}

int heirs_serve(struct heirs *heirs, struct error *err)
{
	heirs->has_failed = false;
	ring_buffer__consume(heirs->news);
	if (!heirs->has_failed)
		return 0;
	*err = heirs->failure;
	return -1;
}

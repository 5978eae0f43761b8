// SPDX-License-Identifier: MIT
#include "check.h"
#include "fake_ring.h"
#include "random.h"

#define NR_RINGS 5
#define NR_WRITERS 12

struct bench {
	struct fake_ring rings[NR_RINGS];
	struct order *order;
};

static void open_bench(struct bench *bench)
{
	struct ring views[NR_RINGS];

	for (size_t i = 0; i < NR_RINGS; i++)
		views[i] = fake_ring_init(&bench->rings[i], 64);
	bench->order = order_new(views, NR_RINGS);
}

static void close_bench(struct bench *bench)
{
	order_free(bench->order);
	for (size_t i = 0; i < NR_RINGS; i++)
		free(bench->rings[i].records);
}

/* 0 if there is none. */
static uint64_t next_time(struct bench *bench, uint64_t limit_ns)
{
	const uint64_t *record = order_next(bench->order, limit_ns);

	return record ? *record : 0;
}

static void a_busy_record_holds_back_every_ring(void)
{
	struct fake_record *slow;
	struct bench bench;

	open_bench(&bench);
	CHECK_INT(order_scan(bench.order, 10), 10);
	slow = fake_reserve(&bench.rings[0]);
	fake_commit(fake_reserve(&bench.rings[0]), 12, 0);
	fake_commit(fake_reserve(&bench.rings[1]), 13, 0);
	CHECK_INT(order_scan(bench.order, 20), 10);
	CHECK_INT(next_time(&bench, 10), 0);
	CHECK(!order_is_drained(bench.order));

	fake_commit(slow, 21, 0);
	CHECK_INT(order_scan(bench.order, 30), 30);
	CHECK_INT(next_time(&bench, 30), 12);
	CHECK_INT(next_time(&bench, 30), 13);
	CHECK_INT(next_time(&bench, 30), 21);
	CHECK_INT(next_time(&bench, 30), 0);
	CHECK(order_is_drained(bench.order));
	CHECK_INT(bench.rings[0].consumer, bench.rings[0].producer);
	close_bench(&bench);
}

static void a_discarded_record_is_passed_over(void)
{
	struct fake_record *discarded;
	struct bench bench;

	open_bench(&bench);
	discarded = fake_reserve(&bench.rings[0]);
	fake_commit(discarded, 99, 0);
	discarded->header |= RING_DISCARDED;
	fake_commit(fake_reserve(&bench.rings[0]), 5, 0);
	order_scan(bench.order, 100);
	CHECK_INT(next_time(&bench, 100), 5);
	CHECK_INT(next_time(&bench, 100), 0);
	close_bench(&bench);
}

static void a_spill_leaves_the_writers_room_up_to_its_limit(void)
{
	struct fake_record *record;
	uint64_t written = 0;
	struct bench bench;

	open_bench(&bench);
	for (; (record = fake_reserve(&bench.rings[0])); order_spill(bench.order))
		fake_commit(record, ++written, 0);
	CHECK_INT(written, 33 * 64);
	order_scan(bench.order, written);
	for (uint64_t time_ns = 1; time_ns <= written; time_ns++)
		CHECK_INT(next_time(&bench, written), time_ns);
	CHECK_INT(next_time(&bench, written), 0);
	CHECK_INT(bench.rings[0].consumer, bench.rings[0].producer);
	close_bench(&bench);
}

/* Writers are interrupted at random between reserving, stamping and committing. */
static void every_record_leaves_once_and_in_order(bool stalls)
{
	struct {
		struct fake_record *record;
		uint64_t time_ns;
	} writers[NR_WRITERS] = { 0 };
	uint64_t now_ns = 0, limit_ns = 0, stamped = 0, delivered = 0;
	struct bench bench;

	open_bench(&bench);
	for (int step = 0; step < 2000000; step++) {
		size_t who = random_below(NR_WRITERS + 6);
		const uint64_t *out;

		now_ns++;
		if (stalls && who >= NR_WRITERS && step % 20000 < 2000) {
			order_spill(bench.order);
			continue;
		}
		if (who == NR_WRITERS) {
			limit_ns = order_scan(bench.order, now_ns);
		} else if (who > NR_WRITERS) {
			out = order_next(bench.order, limit_ns);
			if (out)
				CHECK_INT(out[1], delivered++);
		} else if (!writers[who].record) {
			writers[who].record = fake_reserve(&bench.rings[who % NR_RINGS]);
			writers[who].time_ns = 0;
		} else if (!writers[who].time_ns) {
			writers[who].time_ns = now_ns;
			writers[who].record->serial = stamped++;
		} else {
			fake_commit(writers[who].record, writers[who].time_ns,
				    writers[who].record->serial);
			writers[who].record = NULL;
		}
	}
	CHECK(delivered > 100000);
	CHECK(stamped - delivered <= NR_RINGS * 64 * (stalls ? 33 : 1));
	close_bench(&bench);
}

int main(void)
{
	random_start();
	a_busy_record_holds_back_every_ring();
	a_discarded_record_is_passed_over();
	a_spill_leaves_the_writers_room_up_to_its_limit();
	every_record_leaves_once_and_in_order(false);
	every_record_leaves_once_and_in_order(true);
	return 0;
}

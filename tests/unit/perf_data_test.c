// SPDX-License-Identifier: MIT
/* Files that the installed perf will not write on demand. tests/perf_data.bats has the others. */
#include <zstd.h>

#include "made_up_perf.h"
#include "recording/perf_deferred.h"
#include "recording/perf_threads.h"

static void add_sample(struct buf *out, uint32_t tid, uint64_t time)
{
	ADD_WORDS(out, PERF_RECORD_SAMPLE, 0, FIRST_ID, THREAD(tid), time);
}

static void add_comm(struct buf *out, uint32_t tid, char letter, uint64_t time)
{
	ADD_WORDS(out, PERF_RECORD_COMM, 0, THREAD(tid), letter, THREAD(tid), time, FIRST_ID);
}

static void add_task(struct buf *out, uint32_t type, uint32_t tid, uint32_t parent, uint64_t time)
{
	ADD_WORDS(out, type, 0, THREAD(7), (uint64_t)parent << 32 | tid, time, THREAD(tid), time,
		  FIRST_ID);
}

static void end_round(struct buf *out)
{
	add_record(out, PERF_TOOL_FINISHED_ROUND, 0, NULL, 0);
}

static struct buf start_pipe(void)
{
	struct buf out = start_pipe_with((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE });

	add_attr(&out, (struct perf_event_attr){ .config = PERF_COUNT_HW_INSTRUCTIONS }, SECOND_ID);
	return out;
}

static void briefly(struct buf *out, const struct record *record)
{
	if (record->kind == RECORD_EVENT)
		buf_printf(out, "%s@%" PRIu64 " ", record->comm, record->time_ns);
	if (record->kind == RECORD_LOST)
		buf_printf(out, "lost=%" PRIu64 " ", record->lost);
}

static void check_refused(const struct buf *bytes, const char *message)
{
	struct buf text AUTO(buf_free) = read_all(bytes, false, briefly);

	CHECK_CONTAINS(text.data, message);
}

static void test_names_follow_time_and_not_the_file(void)
{
	struct buf file AUTO(buf_free) = start_pipe();

	add_sample(&file, 1, 20);
	add_sample(&file, 2, 40);
	add_sample(&file, 2, 70);
	add_comm(&file, 1, 'a', 10);
	end_round(&file);
	add_task(&file, PERF_RECORD_FORK, 2, 1, 30);
	add_comm(&file, 2, 'b', 50);
	add_task(&file, PERF_RECORD_EXIT, 2, 1, 60);
	ADD_WORDS(&file, 63, 0, 1); /* unknown kinds, of the kernel's and of perf's */
	ADD_WORDS(&file, 200, 0, 1);
	add_sample(&file, 0, 80);
	add_sample(&file, 3, 80);
	end_round(&file);
	check_read(&file, briefly, "a@20 a@40 b@70 swapper@80 :3@80 ");
}

static void test_a_late_event_is_kept(void)
{
	struct buf file AUTO(buf_free) = start_pipe();

	add_sample(&file, 1, 20);
	end_round(&file);
	end_round(&file);
	add_sample(&file, 1, 10);
	check_read(&file, briefly, ":1@20 :1@10 ");
}

static void test_a_loss_is_counted_once(void)
{
	struct buf file AUTO(buf_free) = start_pipe();

	add_sample(&file, 1, 10);
	ADD_WORDS(&file, PERF_RECORD_LOST, 0, FIRST_ID, 5, THREAD(1), 20, FIRST_ID);
	ADD_WORDS(&file, PERF_RECORD_LOST_SAMPLES, 0, 100, THREAD(1), 30, FIRST_ID);
	ADD_WORDS(&file, PERF_RECORD_LOST_SAMPLES, 0, 7, 0, 0, FIRST_ID);
	ADD_WORDS(&file, PERF_RECORD_LOST_SAMPLES, MISC_LOST_TO_FILTER, 1000, 0, 0, FIRST_ID);
	check_read(&file, briefly, ":1@10 lost=5 lost=100 lost=2 ");
}

static void with_period(struct buf *out, const struct record *record)
{
	buf_printf(out, "%s=%" PRIu64 " ", record->event->name, record->period);
}

static void test_a_group_that_the_leader_samples(void)
{
	struct buf file AUTO(buf_free) = start_pipe_with((struct perf_event_attr){
		.sample_type = PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
	});

	add_attr(&file, (struct perf_event_attr){ .type = 9, .config = 0x3c }, SECOND_ID);
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, 0, FIRST_ID, 0, 1, 2, 99, 10, FIRST_ID, 4, SECOND_ID);
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, 0, FIRST_ID, 0, 2, 2, 99, 25, FIRST_ID, 4, SECOND_ID);
	check_read(&file, with_period, "cycles=10 pmu9/config=0x3c/=4 cycles=15 ");
}

static void with_stack(struct buf *out, const struct record *record)
{
	for (size_t i = 0; i < record_stack(record).depth; i++)
		buf_printf(out, "%" PRIx64 " ", record_stack(record).frames[i].ip);
}

static void test_a_call_chain_loses_its_markers(void)
{
	struct buf file AUTO(buf_free) = start_pipe_with((struct perf_event_attr){
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK });

	ADD_WORDS(&file, PERF_RECORD_SAMPLE, 0, FIRST_ID, 0, 1, 5, PERF_CONTEXT_KERNEL,
		  0xffffffff81000000, PERF_CONTEXT_USER, 0x1000, 0x2000, 1, 0, 0, 0);
	check_read(&file, with_stack, "ffffffff81000000 1000 2000 ");
}

static void test_callers_from_the_branch_stack(void)
{
	struct buf file AUTO(buf_free) = start_pipe_with((struct perf_event_attr){
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX,
	});

	ADD_WORDS(&file, PERF_RECORD_SAMPLE, IN_KERNEL, FIRST_ID, 0, 1, 5, PERF_CONTEXT_KERNEL,
		  KERNEL_TEXT, PERF_CONTEXT_USER, 0x1008, 0xbad, 2, 31, 0x2008, 0x1000, 0, 0x3008,
		  0x2000, 0);
	/* A kernel thread has no callers in user space, whatever the CPU remembers. */
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, IN_KERNEL, FIRST_ID, 0, 2, 2, PERF_CONTEXT_KERNEL,
		  KERNEL_TEXT, 1, 31, 0x2008, 0x1000, 0);
	check_read(&file, with_stack, "ffffffff81000000 1008 2008 3008 ffffffff81000000 ");
}

static void in_full(struct buf *out, const struct record *record)
{
	if (record->kind != RECORD_EVENT)
		return;
	buf_printf(out, "%u@%" PRIu64 "*%" PRIu64 " ", record->tid, record->time_ns,
		   record->period);
	with_stack(out, record);
}

static struct buf start_off_cpu(uint64_t sample_type)
{
	struct buf file = start_pipe_with((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_PERIOD | sample_type,
	});
	uint64_t head[] = { FEATURE_EVENT_DESC, 1, 16UL << 32 };
	struct buf body AUTO(buf_free) = { 0 };

	buf_add(&body, head, sizeof(head));
	add_text(&body, OFF_CPU_EVENT);
	add_record(&file, PERF_TOOL_FEATURE, 0, body.data, body.len);
	return file;
}

static void add_wrapped(struct buf *out, uint64_t time, uint64_t asleep, uint64_t depth)
{
	uint64_t head[] = { FIRST_ID, THREAD(99), time, 1 };
	uint64_t raw[] = { THREAD(5), asleep, depth, PERF_CONTEXT_USER, 0x1000, 0x2000, 0 };
	struct buf body AUTO(buf_free) = { 0 };

	buf_add(&body, head, sizeof(head));
	buf_add(&body, &(uint32_t){ sizeof(raw) + 4 }, 4);
	buf_add(&body, raw, sizeof(raw));
	buf_fill(&body, 0, 4);
	add_record(out, PERF_RECORD_SAMPLE, IN_KERNEL, body.data, body.len);
}

static void test_off_cpu_samples(void)
{
	struct buf newer AUTO(buf_free) = start_off_cpu(PERF_SAMPLE_RAW);
	struct buf older AUTO(buf_free) = start_off_cpu(PERF_SAMPLE_CALLCHAIN);

	add_wrapped(&newer, 10, 700, 3);
	add_wrapped(&newer, OFF_CPU_SUMS_NS, 30, 1);
	check_read(&newer, in_full, "5@10*700 1000 2000 5@10*30 ");
	add_wrapped(&newer, 20, 1, 100);
	check_refused(&newer, "1 malformed records");

	add_task(&older, PERF_RECORD_EXIT, 5, 1, 40);
	ADD_WORDS(&older, PERF_RECORD_SAMPLE, IN_USER, FIRST_ID, THREAD(5), OFF_CPU_SUMS_NS + 1,
		  800, 2, PERF_CONTEXT_USER, 0x1000);
	check_read(&older, in_full, "5@40*800 1000 ");
}

static struct buf start_deferring(void)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN };

	memcpy((char *)&attr + 40, &(uint64_t){ ATTR_DEFERS_CHAINS }, sizeof(uint64_t));
	return start_pipe_with(attr);
}

static void add_deferring(struct buf *out, uint32_t tid, uint64_t time, uint64_t cookie)
{
	ADD_WORDS(out, PERF_RECORD_SAMPLE, IN_KERNEL, FIRST_ID, THREAD(tid), time, 4,
		  PERF_CONTEXT_KERNEL, 0xc, CONTEXT_USER_DEFERRED, cookie);
}

static void add_chain(struct buf *out, uint32_t tid, uint64_t time, uint64_t cookie, uint64_t ip)
{
	ADD_WORDS(out, STORED_DEFERRED_CHAIN, IN_USER, cookie, 1, ip, THREAD(tid), time, FIRST_ID);
}

static void test_deferred_chains_keep_the_order(void)
{
	struct buf file AUTO(buf_free) = start_deferring();

	add_deferring(&file, 1, 1, 100);
	add_deferring(&file, 2, 2, 200);
	add_deferring(&file, 1, 3, 100);
	add_chain(&file, 2, 4, 200, 0x2000);
	add_deferring(&file, 2, 5, 200);
	add_deferring(&file, 2, 6, 201); /* its chain is lost */
	end_round(&file);
	end_round(&file);
	add_deferring(&file, 2, 7, 202);
	add_chain(&file, 2, 8, 202, 0x2002);
	add_deferring(&file, 3, 9, 300); /* it never returns */
	add_chain(&file, 3, 10, 299, 0xbad);
	add_chain(&file, 1, 11, 100, 0x1000);
	check_read(
		&file, in_full,
		"1@1*0 c 1000 2@2*0 c 2000 1@3*0 c 1000 2@5*0 c 2000 2@6*0 c 2@7*0 c 2002 3@9*0 c ");
}

static void test_a_long_sleeper_is_overtaken(void)
{
	struct buf file AUTO(buf_free) = start_deferring();
	static uint64_t filler[8000];

	add_deferring(&file, 1, 1, 100);
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, IN_USER, FIRST_ID, THREAD(2), 2, 1, 0x2000);
	filler[ARRAY_SIZE(filler) - 2] = 3;
	while (file.len < MAX_DEFERRED_BYTES + 2 * sizeof(filler))
		add_record(&file, 63, 0, filler, sizeof(filler));
	add_chain(&file, 1, 4, 100, 0x1000);
	check_read(&file, in_full, "2@2*0 2000 1@1*0 c 1000 ");
}

static void test_malformed_samples_are_left_out(void)
{
	struct buf file AUTO(buf_free) = start_pipe();
	char *expected AUTO_FREE = NULL;

	add_sample(&file, 1, 10);
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, 0, FIRST_ID);
	ADD_WORDS(&file, PERF_RECORD_SAMPLE, 0, 99, 0, 15);
	add_sample(&file, 1, 20);
	expected = xasprintf(":1@10 :1@20 a record is cut short at byte %zu; later events are "
			     "missing\n2 malformed records were left out, the first after time "
			     "0.000000000\n",
			     file.len);
	add_sample(&file, 1, 30);
	file.len--;
	check_read(&file, briefly, expected);
}

static void test_refusals(void)
{
	struct buf file AUTO(buf_free) = start_pipe();
	size_t header_size = file.len;

	ADD_WORDS(&file, PERF_TOOL_AUXTRACE_INFO, 0, 1);
	check_refused(&file, "holds a hardware trace");
	file.len = header_size;
	ADD_WORDS(&file, PERF_TOOL_FEATURE, 0, FEATURE_STAT);
	check_refused(&file, "perf stat report");
	file.len = header_size;
	buf_fill(&file, 0, 8);
	check_refused(&file, "a record is damaged at byte");
	file.len = header_size;
	ADD_WORDS(&file, PERF_TOOL_COMPRESSED, 0, 1, 2, 3);
	check_refused(&file, "the compressed data is damaged");
	file.len = header_size;
	for (int i = 0; i < MAX_PERF_EVENTS; i++)
		add_attr(&file, (struct perf_event_attr){ 0 }, 100 + i);
	check_refused(&file, "has more than 16384 events");
	memcpy(file.data, PERF_MAGIC_SWAPPED, PERF_MAGIC_SIZE);
	check_refused(&file, "big-endian");
}

/* Says nothing while the times go 1, 2, 3, ..., but for every hundred thousandth. */
static void out_of_step(struct buf *out, const struct record *record)
{
	static uint64_t last;

	if (record->time_ns != 1 && (record->time_ns != last + 1 || record->time_ns % 100000 == 0))
		buf_printf(out, "%" PRIu64 " ", record->time_ns);
	last = record->time_ns;
}

/* Two rounds, each of which is too large for memory. */
static void test_large_rounds(uint64_t nr_cpus)
{
	struct buf file AUTO(buf_free) = start_pipe();

	for (uint64_t start = 0; start < 400000; start += 200000) {
		for (uint64_t cpu = 1; cpu <= nr_cpus; cpu++) {
			for (uint64_t time = cpu; time <= 200000; time += nr_cpus)
				add_sample(&file, 1, start + time);
		}
		end_round(&file);
	}
	check_read(&file, out_of_step, "100000 200000 300000 400000 ");
}

/* Pieces of 7 bytes split zstd's blocks, and the records in them. */
static void test_compressed(uint32_t type)
{
	struct buf file AUTO(buf_free) = start_pipe();
	struct buf plain AUTO(buf_free) = { 0 };
	char *packed AUTO_FREE = NULL;
	size_t size;

	for (uint64_t time = 1; time <= 100000; time++)
		add_sample(&plain, 1, time);
	packed = xcalloc(plain.len, 1);
	size = ZSTD_compress(packed, plain.len, plain.data, plain.len, 1);
	for (size_t at = 0; at < size; at += 7) {
		uint64_t words[2] = { MIN(size - at, 7) };

		memcpy(&words[1], packed + at, words[0]);
		if (type == PERF_TOOL_COMPRESSED)
			add_record(&file, type, 0, &words[1], words[0]);
		else
			add_record(&file, type, 0, words, sizeof(words));
	}
	check_read(&file, out_of_step, "100000 ");
}

static void test_exited_threads_are_forgotten(void)
{
	struct perf_threads threads AUTO(perf_threads_free) = { 0 };
	struct record reborn = { .kind = RECORD_COMM, .tid = 1, .comm = "reborn" };

	for (uint32_t tid = 1; tid <= 3 * EXITS_REMEMBERED; tid++) {
		perf_threads_follow(&threads, &(struct record){ .kind = RECORD_COMM, .tid = tid });
		perf_threads_follow(&threads, &(struct record){ .kind = RECORD_EXIT, .tid = tid });
		if (tid == 2)
			perf_threads_follow(&threads, &reborn);
	}
	CHECK_INT(threads.by_tid.count, EXITS_REMEMBERED + 1);
	perf_threads_name(&threads, &reborn);
	CHECK_STR(reborn.comm, "reborn");
}

int main(void)
{
	test_names_follow_time_and_not_the_file();
	test_a_late_event_is_kept();
	test_a_loss_is_counted_once();
	test_a_group_that_the_leader_samples();
	test_a_call_chain_loses_its_markers();
	test_callers_from_the_branch_stack();
	test_off_cpu_samples();
	test_deferred_chains_keep_the_order();
	test_a_long_sleeper_is_overtaken();
	test_malformed_samples_are_left_out();
	test_refusals();
	test_large_rounds(1);
	test_large_rounds(256);
	test_compressed(PERF_TOOL_COMPRESSED);
	test_compressed(PERF_TOOL_COMPRESSED_PADDED);
	test_exited_threads_are_forgotten();
	return 0;
}

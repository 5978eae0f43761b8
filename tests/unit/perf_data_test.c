// SPDX-License-Identifier: MIT
/* Files that the installed perf will not write on demand. tests/perf_data.bats has the others. */
#include <sys/utsname.h>
#include <zstd.h>

#include "check.h"
#include "recording/perf_deferred.h"
#include "recording/perf_format.h"
#include "recording/perf_reader.h"
#include "recording/perf_threads.h"
#include "replayed.h"

#define BASIC_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define THREAD(tid) ((uint64_t)(tid) << 32 | 7)
#define FIRST_ID 11
#define SECOND_ID 12

static void add_record(struct buf *out, uint32_t type, uint16_t misc, const void *body, size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	buf_add(out, &header, sizeof(header));
	buf_add(out, body, size);
}

#define ADD_WORDS(out, type, misc, ...)                          \
	add_record(out, type, misc, (uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((uint64_t[]){ __VA_ARGS__ }))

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

static void add_attr(struct buf *out, struct perf_event_attr attr, uint64_t id)
{
	struct buf body AUTO(buf_free) = { 0 };

	attr.size = sizeof(attr);
	attr.sample_id_all = 1;
	attr.sample_type |= BASIC_FIELDS;
	buf_add(&body, &attr, sizeof(attr));
	buf_add(&body, &id, sizeof(id));
	add_record(out, PERF_TOOL_ATTR, 0, body.data, body.len);
}

static struct buf start_pipe_with(struct perf_event_attr attr)
{
	struct buf out = { 0 };

	buf_add(&out, PERF_MAGIC "\20\0\0\0\0\0\0", 16);
	add_attr(&out, attr, FIRST_ID);
	return out;
}

static struct buf start_pipe(void)
{
	struct buf out = start_pipe_with((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE });

	add_attr(&out, (struct perf_event_attr){ .config = PERF_COUNT_HW_INSTRUCTIONS }, SECOND_ID);
	return out;
}

/* The names of the kernel that runs "here". It was booted with _text at KERNEL_TEXT. */
#define KERNEL_TEXT 0xffffffff81000000
#define KERNEL_SIZE 0x3000
static const char kallsyms[] = "ffffffff81000000 T _text\n"
			       "ffffffff81001000 T schedule\n"
			       "ffffffff81003000 T _etext\n"
			       "ffffffffc0000000 t pcm_open\t[snd_pcm]\n"
			       "ffffffffc0001000 t pcm_close\t[snd_pcm]\n"
			       "ffffffffc0008000 t ext4_read\t[ext4]\n"
			       "ffffffffc0009000 t ext4_write\t[ext4]\n";

static int open_kallsyms(struct file_opener *opener UNUSED, const struct mapping *mapping)
{
	int fd = mapping->pid == KERNEL_PID ? memfd_create("kallsyms", MFD_CLOEXEC) : -1;

	CHECK(fd < 0 || pwrite(fd, kallsyms, strlen(kallsyms), 0) > 0);
	return fd;
}

static struct file_opener only_kallsyms = { open_kallsyms, open_no_path, open_no_map, NULL };

typedef void describer(struct buf *out, const struct record *record);

/* What `describe` makes of each record; then the damage, or the failure. */
static struct buf read_all(const struct buf *bytes, bool as_pipe, describer *describe)
{
	struct input input AUTO(input_close);
	const struct record *record;
	struct file_reader *reader;
	struct buf text = { 0 };
	struct error err;
	int got = -1;

	open_bytes(&input, bytes->data, bytes->len, as_pipe);
	CHECK(is_perf_data(&input));
	reader = perf_data_open(&input, &(struct naming){ 0 }, &only_kallsyms, &err);
	while (reader && (got = reader->source.next(&reader->source, &record, &err)) > 0)
		describe(&text, record);
	if (reader)
		reader->source.close(&reader->source);
	buf_add(&text, input.damages.data, input.damages.len);
	buf_str(&text, got < 0 ? err.text : "");
	buf_string(&text);
	return text;
}

static void check_read(const struct buf *bytes, describer *describe, const char *expected)
{
	for (int as_pipe = 0; as_pipe < 2; as_pipe++) {
		struct buf text AUTO(buf_free) = read_all(bytes, as_pipe, describe);

		CHECK_STR(text.data, expected);
	}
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

static void add_text(struct buf *body, const char *text)
{
	buf_str(body, text);
	buf_fill(body, 0, 8 - strlen(text) % 8);
}

static void add_feature(struct buf *out, uint64_t feature, const char *text)
{
	struct buf body AUTO(buf_free) = { 0 };

	buf_add(&body, &feature, sizeof(feature));
	buf_add(&body, &(uint32_t){ strlen(text) }, sizeof(uint32_t));
	add_text(&body, text);
	add_record(out, PERF_TOOL_FEATURE, 0, body.data, body.len);
}

static void add_kernel_mapping(struct buf *out, uint16_t mode, uint64_t start, uint64_t size,
			       const char *path)
{
	uint64_t head[] = { KERNEL_PID, start, size, start };
	uint64_t trailer[] = { 0, 0, FIRST_ID };
	struct buf body AUTO(buf_free) = { 0 };

	buf_add(&body, head, sizeof(head));
	add_text(&body, path);
	buf_add(&body, trailer, sizeof(trailer));
	add_record(out, PERF_RECORD_MMAP, mode, body.data, body.len);
}

#define IN_KERNEL PERF_RECORD_MISC_KERNEL
#define IN_USER PERF_RECORD_MISC_USER

static struct buf start_host(const char *name, const char *release, uint64_t text, uint64_t size)
{
	struct buf file =
		start_pipe_with((struct perf_event_attr){ .sample_type = PERF_SAMPLE_IP });

	if (name) {
		add_feature(&file, FEATURE_HOSTNAME, name);
		add_feature(&file, FEATURE_OSRELEASE, release);
	}
	add_kernel_mapping(&file, IN_KERNEL, text, size, KERNEL_DSO "_text");
	return file;
}

static void add_sample_at(struct buf *out, uint16_t mode, uint64_t ip)
{
	ADD_WORDS(out, PERF_RECORD_SAMPLE, mode, FIRST_ID, ip, THREAD(1), 1);
}

static void with_names(struct buf *out, const struct record *record)
{
	buf_printf(out, "%s(%s) ", record_location(record)->sym ?: "?",
		   record_location(record)->dso ?: "?");
}

static void test_only_the_same_kernel_gives_names(const struct utsname *own)
{
	const uint64_t moved = KERNEL_TEXT + 0x200000;
	const struct {
		const char *name, *release;
		uint64_t size;
		bool is_named;
	} hosts[] = {
		{ own->nodename, own->release, 2 * KERNEL_SIZE, true },
		{ own->nodename, "0.1", KERNEL_SIZE, false },
		{ "other host", own->release, KERNEL_SIZE, true },
		{ "other host", own->release, 2 * KERNEL_SIZE, false },
		{ NULL, NULL, KERNEL_SIZE, true },
		{ NULL, NULL, 2 * KERNEL_SIZE, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		struct buf file AUTO(buf_free) =
			start_host(hosts[i].name, hosts[i].release, moved, hosts[i].size);

		add_sample_at(&file, IN_KERNEL, moved + 0x1010);
		check_read(&file, with_names,
			   hosts[i].is_named ? "schedule(" KERNEL_DSO ") " : "?(" KERNEL_DSO ") ");
	}
}

static void test_a_module_has_names_only_where_it_was(const struct utsname *own)
{
	struct buf file AUTO(buf_free) =
		start_host(own->nodename, own->release, KERNEL_TEXT, KERNEL_SIZE);

	add_kernel_mapping(&file, IN_KERNEL, 0xffffffffc0000000, 0x2000, "/m/snd-pcm.ko.xz");
	add_kernel_mapping(&file, IN_KERNEL, 0xffffffffc0008000, 0x1000, "/m/xfs.ko");
	add_kernel_mapping(&file, IN_KERNEL, 0xffffffffc0009000, 0x2000, "[ext4]");
	add_sample_at(&file, IN_KERNEL, 0xffffffffc0001010);
	add_sample_at(&file, IN_KERNEL, 0xffffffffc0008010);
	add_sample_at(&file, IN_KERNEL, 0xffffffffc0009010);
	check_read(&file, with_names, "pcm_close([snd_pcm]) ?(/m/xfs.ko) ?([ext4]) ");
}

static void test_a_32_bit_kernel(void)
{
	struct buf file AUTO(buf_free) = start_host("old", "0.1", 0xc1000000, 0x800000);

	add_kernel_mapping(&file, IN_KERNEL, 0xbf000000, ~0xbf000000UL, "/m/a.ko");
	add_sample_at(&file, IN_KERNEL, 0xc1001000);
	add_sample_at(&file, IN_KERNEL, 0xbf000010);
	add_sample_at(&file, IN_KERNEL, 0xf0000000);
	add_sample_at(&file, IN_USER, 0xc1001000);
	check_read(&file, with_names, "?(" KERNEL_DSO ") ?(/m/a.ko) ?(?) ?(?) ");
}

static void test_a_guest_gets_no_names_of_the_host(const struct utsname *own)
{
	struct buf file AUTO(buf_free) =
		start_host(own->nodename, own->release, KERNEL_TEXT, KERNEL_SIZE);

	add_kernel_mapping(&file, PERF_RECORD_MISC_GUEST_KERNEL, KERNEL_TEXT, KERNEL_SIZE, "/g.ko");
	add_sample_at(&file, PERF_RECORD_MISC_GUEST_KERNEL, KERNEL_TEXT + 0x1010);
	add_sample_at(&file, PERF_RECORD_MISC_GUEST_USER, 0x401000);
	add_sample_at(&file, IN_KERNEL, KERNEL_TEXT + 0x1010);
	check_read(&file, with_names,
		   "?([guest.kernel]) ?([guest.user]) schedule(" KERNEL_DSO ") ");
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
	struct utsname own;

	uname(&own);
	test_names_follow_time_and_not_the_file();
	test_a_late_event_is_kept();
	test_a_loss_is_counted_once();
	test_a_group_that_the_leader_samples();
	test_a_call_chain_loses_its_markers();
	test_only_the_same_kernel_gives_names(&own);
	test_a_module_has_names_only_where_it_was(&own);
	test_a_32_bit_kernel();
	test_a_guest_gets_no_names_of_the_host(&own);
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

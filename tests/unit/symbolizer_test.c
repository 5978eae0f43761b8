// SPDX-License-Identifier: MIT
/* A symbolizer over this very program, with a made-up kernel, processes and perf-PID.map. */
#include "symbols/symbolizer.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/mem.h"
#include "check.h"
#include "host/process/proc_maps.h"
#include "model/record_copy.h"
#include "symbols/unnamed.h"

#define KERNEL 0xffffffff81000000
#define MODULE 0xffffffffc0000000
#define GENERATED 0x10000

static const char kallsyms[] = "ffffffff81000000 T _stext\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T schedule\n"
			       "ffffffff81000200 T bpf_trace_run4\n"
			       "ffffffff81000300 t __bpf_trace_sched_switch\n"
			       "ffffffff81000400 D some_data\n"
			       "not a symbol\n"
			       "ffffffffc0002000 t xfs_sync\t[xfs]\n"
			       "ffffffffc0000000 t ext4_sync\t[ext4]\n"
			       "ffffffff810000ab t listed_late\n";

static struct fixture {
	struct file_opener opener;
	struct symbolizer *symbolizer;
	struct mapping code; /* ours */
	int jit_map;
	int kallsyms_reads;
	int descriptions;
} fixture;

static void write_text(int fd, const char *text)
{
	CHECK_INT(write(fd, text, strlen(text)), strlen(text));
}

static int open_mapped(UNUSED struct file_opener *opener, const struct mapping *mapping)
{
	int fd;

	if (mapping->pid != KERNEL_PID)
		return open("/proc/self/exe", O_RDONLY);
	fixture.kallsyms_reads++;
	fd = memfd_create("kallsyms", 0);
	write_text(fd, kallsyms);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

static int open_path(UNUSED struct file_opener *opener, UNUSED uint32_t pid,
		     UNUSED const char *path)
{
	return -1;
}

static int open_jit_map(UNUSED struct file_opener *opener, UNUSED struct perf_map_home *home)
{
	return dup(fixture.jit_map);
}

static void describe(UNUSED struct file_opener *opener, UNUSED uint32_t pid)
{
	fixture.descriptions++;
}

static void start(void)
{
	symbolizer_free(fixture.symbolizer);
	fixture.opener = (struct file_opener){ open_mapped, open_path, open_jit_map, describe };
	fixture.symbolizer = symbolizer_new(&(struct naming){}, &fixture.opener);
	fixture.kallsyms_reads = fixture.descriptions = 0;
}

static struct frame frame_at(uint32_t pid, uint64_t address)
{
	struct frame frame = { .ip = address };

	symbolizer_name(fixture.symbolizer, pid, &frame);
	CHECK(frame.ip == address);
	return frame;
}

static void map_code(uint32_t pid, uint64_t inode)
{
	fixture.code.pid = pid;
	fixture.code.inode = inode;
	symbolizer_map(fixture.symbolizer, &fixture.code);
}

static bool has_code(uint32_t pid)
{
	const char *name = frame_at(pid, (uintptr_t)start + 1).sym;

	return name && !strcmp(name, "start");
}

static void tell(enum record_kind kind, uint32_t pid, uint32_t tid, uint32_t parent_pid)
{
	struct record record = {
		.kind = kind, .pid = pid, .tid = tid, .parent_pid = parent_pid, .by_exec = true
	};

	symbolizer_task(fixture.symbolizer, &record);
}

/* Each runs a file of its own. */
static void run_short_processes(uint32_t count)
{
	for (uint32_t pid = 1000; pid < 1000 + count; pid++) {
		tell(RECORD_FORK, pid, pid, 999);
		map_code(pid, pid);
		symbolizer_expect(fixture.symbolizer, &fixture.code);
		tell(RECORD_EXIT, pid, pid, 999);
	}
}

static void test_fork_exec_and_exit(void)
{
	start();
	map_code(1, 1);
	tell(RECORD_FORK, 2, 2, 1);
	tell(RECORD_FORK, 2, 3, 2);
	tell(RECORD_COMM, 1, 1, 0);
	CHECK(!has_code(1) && has_code(2));

	tell(RECORD_EXIT, 2, 2, 1);
	run_short_processes(1000);
	CHECK(has_code(2));
	tell(RECORD_EXIT, 2, 3, 1);
	CHECK(has_code(2));
	run_short_processes(1000);
	CHECK(!has_code(2));
}

static void test_files_are_let_go(void)
{
	AUTO(directory_free) struct directory descriptors = {};

	start();
	map_code(1, 1);
	CHECK(has_code(1));
	tell(RECORD_EXIT, 1, 1, 0);
	run_short_processes(10000);
	CHECK(directory_read(&descriptors, AT_FDCWD, "/proc/self/fd"));
	CHECK(descriptors.count < 1000);
	CHECK(!has_code(1));
}

static void test_unknown_processes_are_described_once(void)
{
	start();
	CHECK(!has_code(1));
	CHECK(!has_code(1));
	CHECK_INT(fixture.descriptions, 1);
	symbolizer_doubt(fixture.symbolizer);
	CHECK(!has_code(1));
	CHECK_INT(fixture.descriptions, 2);
}

static void test_kernel(void)
{
	const uint64_t addresses[] = { MODULE + 0x9000, KERNEL + 0x210, KERNEL + 0x310,
				       KERNEL + 0x110 };
	struct raw_stack stack = { .kernel = addresses, .kernel_depth = 4 };
	const struct frame *frames;

	start();
	CHECK(!has_code(1));
	CHECK_INT(fixture.kallsyms_reads, 0);
	CHECK_STR(frame_at(1, KERNEL + 5).sym, "_text");
	CHECK_STR(frame_at(1, KERNEL + 0x105).dso, KERNEL_DSO);
	CHECK_STR(frame_at(1, MODULE + 5).dso, "[ext4]");
	CHECK_STR(frame_at(1, MODULE + 0x2005).sym, "xfs_sync");
	CHECK_STR(frame_at(1, KERNEL + 0xab).sym, "listed_late");
	CHECK(!frame_at(1, KERNEL - 1).sym && !frame_at(1, MODULE - 1).sym);
	CHECK_INT(symbolizer_stack(fixture.symbolizer, 1, &stack, &frames), 4);
	stack.from_tracepoint = true;
	CHECK_INT(symbolizer_stack(fixture.symbolizer, 1, &stack, &frames), 1);
	CHECK_STR(frames[0].sym, "schedule");
	CHECK_INT(fixture.kallsyms_reads, 1);

	start();
	symbolizer_map(fixture.symbolizer, &(struct mapping){ .pid = KERNEL_PID,
							      .path = KERNEL_DSO "_text",
							      .file_offset = KERNEL + 0x200000 });
	CHECK_STR(frame_at(1, KERNEL + 0x200105).sym, "schedule");
	CHECK(!frame_at(1, MODULE + 0x200005).sym);
}

static void test_walk_that_goes_astray(void)
{
	const uint64_t code = (uintptr_t)start + 1, addresses[] = { code, 1, code, 2, 2, 2, code };
	const struct raw_stack stack = { .user = addresses, .user_depth = ARRAY_SIZE(addresses) };
	const struct frame *frames;

	start();
	map_code(1, 1);
	CHECK_INT(symbolizer_stack(fixture.symbolizer, 1, &stack, &frames), 4);
	fixture.opener.describe = NULL;
	CHECK_INT(symbolizer_stack(fixture.symbolizer, 1, &stack, &frames), 7);
}

static const char *generated_name_after(const char *text)
{
	write_text(fixture.jit_map, text);
	symbolizer_tick(fixture.symbolizer);
	return frame_at(7, GENERATED + 0x18).sym;
}

static void test_jit_map(void)
{
	start();
	fixture.jit_map = memfd_create("map", 0);
	symbolizer_map(fixture.symbolizer,
		       &(struct mapping){ 7, GENERATED, GENERATED * 2, 0, "//anon" });
	CHECK(!generated_name_after("nonsense\n\nffffffffffffffff 20 wraps\n10000 20 half"));
	CHECK_STR(generated_name_after(" a line\n"), "half a line");
	CHECK_STR(generated_name_after("0x10000 0x8 elsewhere\n"), "half a line");
	CHECK_INT(frame_at(7, GENERATED + 0x18).offset, 0x18);
	CHECK_STR(generated_name_after("10010 10 recompiled\n"), "recompiled");
	CHECK_STR(frame_at(7, GENERATED).dso, "/tmp/perf-7.map");

	lseek(fixture.jit_map, 0, SEEK_SET);
	for (int i = 0; i < 10000; i++)
		write_text(fixture.jit_map, i ? "20000 8 padding\n" : "10018 8 written anew\n");
	CHECK_STR(generated_name_after(""), "written anew");
	close(fixture.jit_map);
}

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

/* Each has a path and a generated function that no other has, and an address with no name. */
static size_t heap_after_runtimes(uint32_t first_pid, uint32_t count)
{
	for (uint32_t pid = first_pid; pid < first_pid + count; pid++) {
		AUTO_FREE char *name = xasprintf("/%01000u", pid);
		AUTO_FREE char *line = xasprintf("10018 8 %s\n", name);

		tell(RECORD_FORK, pid, pid, 999);
		symbolizer_map(fixture.symbolizer,
			       &(struct mapping){ pid, 1 << 30, 1U << 31, 0, name });
		symbolizer_map(fixture.symbolizer,
			       &(struct mapping){ pid, GENERATED, GENERATED * 2, 0, "//anon" });
		lseek(fixture.jit_map, 0, SEEK_SET);
		write_text(fixture.jit_map, line);
		CHECK_STR(frame_at(pid, GENERATED + 0x18).sym, name);
		CHECK(!frame_at(pid, GENERATED).sym);
		tell(RECORD_EXIT, pid, pid, 999);
	}
	return __sanitizer_get_current_allocated_bytes ? __sanitizer_get_current_allocated_bytes()
						       : mallinfo2().uordblks;
}

static void test_names_go_with_their_owners(void)
{
	size_t working_size;

	start();
	fixture.jit_map = memfd_create("map", 0);
	working_size = heap_after_runtimes(1000, 2048);
	/* Names that stayed would take 20 MiB. */
	CHECK(heap_after_runtimes(4000, 8192) < working_size + (4 << 20));
	close(fixture.jit_map);
}

/* A sample with one frame in the kernel and one at `address`, of which only a copy is left. */
static struct record *hold_sample(uint32_t pid, uint64_t address)
{
	const uint64_t addresses[] = { KERNEL + 0x110, address };
	const struct raw_stack stack = { addresses, 1, addresses + 1, 1 };
	struct record record = { .pid = pid, .ip.ip = address };
	struct unnamed unnamed;
	size_t bytes;

	unnamed_init(&unnamed, fixture.symbolizer);
	unnamed_attach(&unnamed, &record, &stack, NAME_LOCATION);
	return record_copy(&record, &(struct stream_info){}, &bytes);
}

static void check_held(struct record *held, const char *name)
{
	struct record *again = record_copy(held, &(struct stream_info){}, &(size_t){ 0 }), *named;

	CHECK_STR(record_location(held)->sym ?: "none", name);
	CHECK_INT(record_stack(held).depth, 2);
	named = record_copy(held, &(struct stream_info){}, &(size_t){ 0 });
	record_free(held);
	CHECK_STR(record_stack(again).frames[0].sym, "schedule");
	CHECK_STR(record_stack(again).frames[1].sym ?: "none", name);
	record_free(again);
	CHECK_STR(record_location(named)->sym ?: "none", name);
	CHECK_STR(record_stack(named).frames[1].sym ?: "none", name);
	record_free(named);
}

static void test_held_records_get_the_names_of_their_time(void)
{
	const uint64_t code = (uintptr_t)start + 1;
	struct record *early, *replaced, *execd, *exited;

	start();
	fixture.jit_map = -1;
	early = hold_sample(1, code);
	for (uint32_t pid = 1; pid <= 3; pid++)
		map_code(pid, pid);
	replaced = hold_sample(1, code);
	execd = hold_sample(2, code);
	exited = hold_sample(3, code);
	record_free(hold_sample(3, code));

	symbolizer_map(
		fixture.symbolizer,
		&(struct mapping){ 1, fixture.code.start, fixture.code.end, 1 << 30, "/other" });
	tell(RECORD_COMM, 2, 2, 0);
	tell(RECORD_EXIT, 3, 3, 0);
	run_short_processes(2000);
	CHECK(!has_code(1) && !has_code(2) && !has_code(3));
	CHECK_INT(fixture.kallsyms_reads, 0);

	check_held(early, "none");
	check_held(replaced, "start");
	check_held(execd, "start");
	check_held(exited, "start");
}

static void test_a_held_stack_leaves_the_present_one_alone(void)
{
	const uint64_t address = MODULE + 5;
	const struct frame *frames;
	struct record *held;

	start();
	held = hold_sample(1, 1);
	symbolizer_stack(fixture.symbolizer, 1, &(struct raw_stack){ &address, 1 }, &frames);
	check_held(held, "none");
	CHECK_STR(frames[0].sym, "ext4_sync");
}

static void test_held_records_in_generated_code(void)
{
	struct record *first, *second;

	start();
	fixture.jit_map = memfd_create("map", 0);
	symbolizer_map(fixture.symbolizer,
		       &(struct mapping){ 7, GENERATED, GENERATED * 2, 0, "//anon" });
	write_text(fixture.jit_map, "10000 20 first\n");
	first = hold_sample(7, GENERATED + 0x18);
	CHECK_STR(generated_name_after("10010 10 second\n"), "second");
	second = hold_sample(7, GENERATED + 0x18);
	lseek(fixture.jit_map, 0, SEEK_SET);
	CHECK_STR(generated_name_after("10018 8 written anew\n"), "written anew");
	tell(RECORD_COMM, 7, 7, 0);
	check_held(second, "second");
	check_held(first, "first");
	close(fixture.jit_map);
}

int main(void)
{
	struct proc_maps maps;
	struct error err;

	CHECK(!proc_maps_read(getpid(), &maps, &err));
	for (size_t i = 0; i < maps.count; i++)
		if (maps.mappings[i].start <= (uintptr_t)start &&
		    (uintptr_t)start < maps.mappings[i].end)
			fixture.code = maps.mappings[i];
	test_fork_exec_and_exit();
	test_files_are_let_go();
	test_unknown_processes_are_described_once();
	test_kernel();
	test_walk_that_goes_astray();
	test_jit_map();
	test_names_go_with_their_owners();
	test_held_records_get_the_names_of_their_time();
	test_a_held_stack_leaves_the_present_one_alone();
	test_held_records_in_generated_code();
	symbolizer_free(fixture.symbolizer);
	proc_maps_free(&maps);
	return 0;
}

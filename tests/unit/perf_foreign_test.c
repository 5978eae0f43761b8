// SPDX-License-Identifier: MIT
/* A perf.data of another machine, kernel or guest must not get this kernel's names. */
#include <sys/utsname.h>

#include "made_up_perf.h"

/* The names of the kernel that runs "here". It was booted with _text at KERNEL_TEXT. */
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

int main(void)
{
	struct utsname own;

	uname(&own);
	made_up_files = &only_kallsyms;
	test_only_the_same_kernel_gives_names(&own);
	test_a_module_has_names_only_where_it_was(&own);
	test_a_32_bit_kernel();
	test_a_guest_gets_no_names_of_the_host(&own);
	return 0;
}

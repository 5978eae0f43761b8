// SPDX-License-Identifier: MIT
/*
 * A library to preload, which plays the PMUs that tests/stand_in_pmu.bash describes. Every event of
 * theirs counts page faults, on the one CPU of its PMU, and is refused where that PMU's driver
 * would.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FDS 4096
#define COUNTERS 4
#define SLOTS 0x400
/* The event that has the PMU for half of the time. */
#define MULTIPLEXED 0x50
#define SAMPLES_IN_BATCH 1000

static const struct pmu {
	uint32_t type;
	int cpu;
	bool is_arm; /* with a kernel before 6.6; else Intel */
	bool has_metrics;
} pmus[] = {
	{ PERF_TYPE_RAW, 0, false, true },
	{ 1001, 1, false, false },
	{ 1002, 0, true, false },
	{ 1003, 1, true, false },
};

static struct opened {
	bool is_slots;
	bool is_multiplexed;
	int counters; /* that the driver would see in the group that it leads */
} opened[MAX_FDS];

static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void start(void)
{
	real_syscall = dlsym(RTLD_NEXT, "syscall");
	unsetenv("LD_PRELOAD");
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static const struct pmu *pmu_of(const struct perf_event_attr *attr)
{
	uint32_t type = is_generic(attr) ? (attr->config >> 32 ?: PERF_TYPE_RAW) : attr->type;

	for (size_t i = 0; i < sizeof(pmus) / sizeof(*pmus); i++)
		if (pmus[i].type == type)
			return &pmus[i];
	return NULL;
}

static bool is_metric(const struct pmu *pmu, const struct perf_event_attr *attr)
{
	return pmu->has_metrics && (attr->config & 0xf8ff) == 0x8000;
}

/* Drivers check a group without some of its disabled events, and Arm's without the new one too. */
static bool takes_counter(const struct pmu *pmu, const struct perf_event_attr *attr, bool leads)
{
	if (pmu->is_arm)
		return !attr->disabled || attr->enable_on_exec;
	return (leads || !attr->disabled) && attr->config != SLOTS && !is_metric(pmu, attr);
}

static int refusal(const struct pmu *pmu, const struct perf_event_attr *attr, int cpu, int group)
{
	if ((pmu->is_arm && is_generic(attr)) || (cpu >= 0 && cpu != pmu->cpu))
		return ENOENT;
	if (is_metric(pmu, attr) && (group < 0 || !opened[group].is_slots))
		return EINVAL;
	if (group >= 0 && opened[group].counters + takes_counter(pmu, attr, false) > COUNTERS)
		return EINVAL;
	return 0;
}

static long open_event(const struct perf_event_attr *asked, int pid, int cpu, int group, long flags)
{
	const struct pmu *pmu = pmu_of(asked);
	struct perf_event_attr attr = *asked;
	long fd;

	if (pmu) {
		errno = refusal(pmu, asked, cpu, group);
		if (errno)
			return -1;
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
		attr.precise_ip = 0;
		if (!pmu->is_arm && asked->precise_ip && !attr.freq && !attr.wakeup_events)
			attr.sample_period *= SAMPLES_IN_BATCH;
		cpu = pmu->cpu;
	}
	fd = real_syscall(SYS_perf_event_open, &attr, pid, cpu, group, flags);
	if (fd >= MAX_FDS)
		abort();
	if (fd < 0 || !pmu)
		return fd;
	opened[fd].is_slots = asked->config == SLOTS;
	opened[fd].is_multiplexed = asked->config == MULTIPLEXED;
	opened[group < 0 ? fd : group].counters += takes_counter(pmu, asked, group < 0);
	return fd;
}

long syscall(long sysno, ...)
{
	long args[6];
	va_list list;

	va_start(list, sysno);
	for (size_t i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (sysno == SYS_perf_event_open)
		return open_event((void *)args[0], args[1], args[2], args[3], args[4]);
	return real_syscall(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t got = real_syscall(SYS_read, fd, buf, nbytes);
	struct {
		uint64_t value, enabled, running;
	} *reading = buf;

	if (got == sizeof(*reading) && fd < MAX_FDS && opened[fd].is_multiplexed) {
		reading->value /= 2;
		reading->running /= 2;
	}
	return got;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		opened[fd] = (struct opened){ 0 };
	return real_syscall(SYS_close, fd);
}

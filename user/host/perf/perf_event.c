// SPDX-License-Identifier: MIT
#include "host/perf/perf_event.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"

static char *read_setting(const char *name)
{
	char *value = read_text_at(AT_FDCWD, "/proc/sys/kernel/%s", name);

	return value ? value : xstrdup("unknown");
}

static int advise(const struct perf_event_attr *attr, struct error *err)
{
	char *setting AUTO_FREE = NULL;

	switch (err->code) {
	case EACCES:
	case EPERM:
		setting = read_setting("perf_event_paranoid");
		return error_append(
			err,
			"; run as root or with %s, or lower kernel.perf_event_paranoid (now %s)",
			atoi(setting) > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON", setting);
	case EMFILE:
		return error_append(err,
				    "; raise the hard limit of `ulimit -n`, or count fewer events");
	case ENOENT:
	case EOPNOTSUPP:
		return error_append(err, "; this machine does not support it, see --list");
	case ENOSPC:
		return error_append(err,
				    "; the CPU has too few debug registers, set fewer breakpoints");
	case EINVAL:
		if (attr->type == PERF_TYPE_BREAKPOINT)
			return error_append(
				err,
				"; the address must be a multiple of the length (1, 2, 4 or 8), and x86 cannot watch reads alone");
		if (!attr->freq)
			return error_append(err, "; check its terms, modifiers and group");
		setting = read_setting("perf_event_max_sample_rate");
		return error_append(
			err, "; the event must allow sampling, and --freq be at most %s", setting);
	default:
		return -1;
	}
}

int perf_event_open_at(const struct perf_event_attr *attr, struct perf_place place,
		       const char *name, struct error *err)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	struct perf_event_attr sized = *attr;
	int fd;

	sized.size = sizeof(sized);
	/* The kernel takes these two from a group's leader only. */
	if (place.group_fd != NO_GROUP)
		sized.pinned = sized.exclusive = false;
	fd = syscall(SYS_perf_event_open, &sized, place.pid, place.cpu, place.group_fd, flags);
	if (fd >= 0)
		return fd;
	error_set(err, STATUS_FAILED, errno, "cannot open event %s", name);
	return advise(attr, err);
}

int perf_event_link(int program, const struct perf_event_attr *attr, struct perf_place place,
		    uint64_t cookie, const char *name, struct error *err)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	int event AUTO_CLOSE = perf_event_open_at(attr, place, name, err);
	int link = event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);

	if (event >= 0 && link < 0)
		return fail_errno(err, errno, "cannot attach a BPF program to %s", name);
	return link;
}

bool perf_event_is_unsupported(const struct error *err)
{
	return err->code == ENOENT || err->code == EOPNOTSUPP || err->code == ENXIO ||
	       err->code == ENODEV || err->code == EINVAL;
}

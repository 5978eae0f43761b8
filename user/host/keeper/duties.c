// SPDX-License-Identifier: MIT
#include "host/keeper/duties.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/probes/file_change.h"

#define MOST_DESCRIPTORS (1 << 20)

struct charge {
	struct attached_batch attached;
	int lease;
	volatile enum guard *guard;
};

struct duties {
	struct keeper_job job;
	int channel;
	int lease_breaks;
	struct charge *charges; /* one for each batch */
	struct kprobe_links kprobes;
};

/* The keeper ends when the tool does, so no signal that ends a tool is to end it sooner. */
static int take_over_signals(void)
{
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	return signalfd(-1, &signals, SFD_NONBLOCK);
}

/*
 * The kernel would put the old breakpoints into whatever is written to a file. A lease holds the
 * writer back until they are gone. It takes CAP_LEASE, or owning the file.
 */
static int lease_file(struct charge *charge, const struct probe_file *file, struct error *err)
{
	charge->lease = open(route_link_to(file).path, O_RDONLY);
	if (!fcntl(charge->lease, F_SETLEASE, F_RDLCK))
		*charge->guard = GUARD_HOLDS;
	if (probe_file_change(file) == FILE_OVERWRITTEN)
		return fail(err, "%s changed before its probes were set; run again", file->path);
	return 0;
}

static void release(struct duties *duties, struct charge *charge)
{
	duties->job.route->detach(&duties->job.uprobes, &charge->attached);
	close_fd(&charge->lease);
}

static void yield_to_writers(struct duties *duties)
{
	struct signalfd_siginfo ignored;

	while (read(duties->lease_breaks, &ignored, sizeof(ignored)) > 0)
		continue;
	for (size_t i = 0; i < duties->job.nr_batches; i++) {
		struct charge *charge = &duties->charges[i];

		if (*charge->guard == GUARD_HOLDS && fcntl(charge->lease, F_GETLEASE) != F_RDLCK) {
			*charge->guard = GUARD_GAVE_WAY;
			release(duties, charge);
		}
	}
}

static int attach_batches(struct duties *duties, bool shadowed, struct error *err)
{
	struct keeper_job *job = &duties->job;

	for (size_t i = 0; i < job->nr_batches; i++) {
		const struct uprobe_batch *batch = &job->batches[i];
		struct charge *charge = &duties->charges[i];

		if (batch->is_shadowed == shadowed &&
		    (lease_file(charge, batch->file, err) ||
		     job->route->attach(&job->uprobes, batch, &charge->attached, err)))
			return -1;
	}
	return 0;
}

static int start(struct duties *duties, struct error *err)
{
	struct keeper_job *job = &duties->job;
	struct heirs *heirs = job->has_heirs ? heirs_open(&job->heirs, err) : NULL;

	job->uprobes.heirs = heirs;
	if (job->has_heirs && !heirs)
		return -1;
	for (size_t i = 0; i < job->nr_samplers; i++)
		if (heirs_bequeath(heirs, &job->samplers[i], err))
			return -1;
	if (kprobe_links_open(&duties->kprobes, &job->kprobes, &job->uprobes, err) ||
	    attach_batches(duties, false, err) ||
	    (!job->defers_shadowed && attach_batches(duties, true, err)))
		return -1;
	return heirs ? heirs_serve(heirs, err) : 0;
}

static void answer(const struct duties *duties, const struct error *failure)
{
	send(duties->channel, failure ?: &(struct error){ 0 }, sizeof(*failure), MSG_NOSIGNAL);
}

/* Until a thread is served, it misses hits; and serving one takes some microseconds. */
static void set_urgent(bool urgent)
{
	sched_setscheduler(0, urgent ? SCHED_FIFO | SCHED_RESET_ON_FORK : SCHED_OTHER,
			   &(struct sched_param){ urgent });
}

/* Returns false once the tool has let go. */
static bool attend(struct duties *duties)
{
	struct heirs *heirs = duties->job.uprobes.heirs;
	enum {
		TOOL,
		LEASES,
		HEIRS
	};
	struct pollfd polled[] = {
		[TOOL] = { duties->channel, POLLIN },
		[LEASES] = { duties->lease_breaks, POLLIN },
		[HEIRS] = { heirs ? heirs_fd(heirs) : -1, POLLIN },
	};
	struct error err;
	char request;

	poll(polled, ARRAY_SIZE(polled), -1);
	if (polled[HEIRS].revents)
		heirs_serve(heirs, &err);
	if (!polled[LEASES].revents && !polled[TOOL].revents)
		return true;
	set_urgent(false);
	yield_to_writers(duties);
	if (polled[TOOL].revents && recv(duties->channel, &request, 1, 0) != 1)
		return false;
	if (polled[TOOL].revents)
		answer(duties, attach_batches(duties, true, &err) ? &err : NULL);
	set_urgent(heirs);
	return true;
}

/* The target is rid of its breakpoints well before the kernel has let go of everything. */
static void finish(struct duties *duties)
{
	struct keeper_job *job = &duties->job;

	if (job->uprobes.heirs)
		heirs_revoke(job->uprobes.heirs, NULL);
	kprobe_links_close(&duties->kprobes, HOOK_DEFINED_UPROBE, &job->uprobes);
	if (!job->route || job->route->is_inherited || holds_defined_events(job))
		answer(duties, NULL);
	for (size_t i = 0; job->route && i < job->nr_batches; i++)
		release(duties, &duties->charges[i]);
	kprobe_links_close(&duties->kprobes, HOOK_KPROBE, &job->uprobes);
}

_Noreturn void keeper_main(struct keeper_job job, int channel, volatile enum guard *guards)
{
	struct duties duties = { .job = job, .channel = channel };
	struct error err;

	duties.charges = xcalloc(job.nr_batches, sizeof(*duties.charges));
	for (size_t i = 0; i < job.nr_batches; i++)
		duties.charges[i] = (struct charge){ .lease = -1, .guard = &guards[i] };
	/* Each thread that was there first takes one. Only root gets past the hard limit. */
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MOST_DESCRIPTORS, MOST_DESCRIPTORS });
	duties.lease_breaks = take_over_signals();
	prctl(PR_SET_NAME, "bttools-keeper");
	if (start(&duties, &err)) {
		answer(&duties, &err);
	} else {
		set_urgent(job.has_heirs);
		answer(&duties, NULL);
		while (attend(&duties))
			continue;
	}
	finish(&duties);
	_exit(0);
}

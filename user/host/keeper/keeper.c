// SPDX-License-Identifier: MIT
#include "host/keeper/keeper.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "host/keeper/duties.h"
#include "host/process/orphan.h"

/* The kernel's time to remove breakpoints grows with the square of the processes that have them. */
#define DISMISSAL_MS 100
#define DEFINED_DISMISSAL_MS 10000

/* In memory that both processes share. */
struct keeper {
	size_t size;
	int channel;
	int dismissal_ms;
	volatile enum guard guards[];
};

static int await_answer(struct keeper *keeper, struct error *err)
{
	if (TEMP_FAILURE_RETRY(recv(keeper->channel, err, sizeof(*err), 0)) != sizeof(*err))
		return fail(
			err,
			"the process that sets the probes could not start, or was killed; check the limits on processes and memory");
	return err->status ? -1 : 0;
}

static bool fork_keeper(const struct keeper_job *job, int channel)
{
	const int fixed[] = { channel,
			      job->heirs.news,
			      job->heirs.event_users,
			      job->kprobes.on_kprobe,
			      job->kprobes.on_defined_uprobe,
			      job->kprobes.kprobe_misses };
	struct id_list kept AUTO(id_list_free) = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		if (fixed[i] >= 0)
			id_list_add(&kept, fixed[i]);
	for (size_t i = 0; i < job->uprobes.nr_programs; i++)
		id_list_add(&kept, job->uprobes.programs[i]);
	for (size_t i = 0; i < job->nr_samplers; i++)
		id_list_add(&kept, job->samplers[i].program);
	for (size_t i = 0; i < job->nr_batches; i++)
		id_list_add(&kept, job->batches[i].file->fd);
	return fork_orphan(&kept);
}

struct keeper *keeper_start(const struct keeper_job *job, struct error *err)
{
	size_t size = sizeof(struct keeper) + job->nr_batches * sizeof(enum guard);
	struct keeper *keeper =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ends[2];

	if (keeper == MAP_FAILED || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		error_set(err, STATUS_FAILED, errno,
			  "cannot start the process that sets the probes");
		return NULL;
	}
	keeper->size = size;
	keeper->channel = ends[0];
	keeper->dismissal_ms = holds_defined_events(job) ? DEFINED_DISMISSAL_MS : DISMISSAL_MS;
	if (fork_keeper(job, ends[1]))
		keeper_main(*job, ends[1], keeper->guards);
	close(ends[1]);
	if (!await_answer(keeper, err))
		return keeper;
	keeper_dismiss(keeper);
	return NULL;
}

int keeper_attach_shadowed(struct keeper *keeper, struct error *err)
{
	send(keeper->channel, "", 1, MSG_NOSIGNAL);
	return await_answer(keeper, err);
}

void keeper_dismiss(struct keeper *keeper)
{
	struct error ignored;

	if (!keeper)
		return;
	shutdown(keeper->channel, SHUT_WR);
	poll(&(struct pollfd){ keeper->channel, POLLIN }, 1, keeper->dismissal_ms);
	/* The exit of a pid namespace's first process kills all others in it. */
	while (getpid() == 1 && recv(keeper->channel, &ignored, sizeof(ignored), 0) > 0)
		continue;
	close_fd(&keeper->channel);
	munmap(keeper, keeper->size);
}

bool keeper_has_died(const struct keeper *keeper)
{
	return poll(&(struct pollfd){ keeper->channel, 0 }, 1, 0) == 1;
}

enum guard keeper_guard(const struct keeper *keeper, size_t batch)
{
	return keeper->guards[batch];
}

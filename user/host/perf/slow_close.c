// SPDX-License-Identifier: MIT
#include "host/perf/slow_close.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/macros.h"
#include "host/process/orphan.h"

/* Leaves an orphan that holds `fds` until the write end of `gate` closes. */
static void fork_holder(const int *fds, size_t count, int gate)
{
	struct id_list kept AUTO(id_list_free) = { 0 };
	char nothing;

	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			id_list_add(&kept, fds[i]);
	id_list_add(&kept, gate);
	if (fork_orphan(&kept))
		_exit(read(gate, &nothing, 1) != 0);
}

void close_in_background(const int *fds, size_t count)
{
	int gate[2];
	bool has_gate = count && !pipe2(gate, O_CLOEXEC);

	if (has_gate)
		fork_holder(fds, count, gate[0]);
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	if (has_gate) {
		close(gate[0]);
		close(gate[1]);
	}
}

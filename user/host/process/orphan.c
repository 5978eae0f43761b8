// SPDX-License-Identifier: MIT
#include "host/process/orphan.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_all_but(const struct id_list *kept)
{
	unsigned int next = 0;

	for (size_t i = 0; i < kept->count; next = kept->ids[i++] + 1)
		if (kept->ids[i] > next)
			close_range(next, kept->ids[i] - 1, 0);
	close_range(next, ~0U, 0);
}

bool fork_orphan(const struct id_list *kept)
{
	pid_t middle = fork();

	if (middle) {
		if (middle > 0)
			TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
		return false;
	}
	close_all_but(kept);
	/* Out of the process group, it is spared what is sent to the tool's. */
	if (setsid() < 0 || chdir("/") || fork())
		_exit(0);
	return true;
}

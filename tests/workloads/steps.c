// SPDX-License-Identifier: MIT
/*
 * steps LETTERS: calls getppid() for each b, and getpgid() for each e. Any other letter becomes the
 * thread's name. No two steps fall in the same microsecond.
 */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	for (const char *step = argv[1]; *step; step++) {
		if (*step == 'b')
			syscall(SYS_getppid);
		else if (*step == 'e')
			syscall(SYS_getpgid, 0);
		else
			prctl(PR_SET_NAME, (char[]){ *step, 0 });
		usleep(10);
	}
	return 0;
}

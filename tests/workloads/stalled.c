// SPDX-License-Identifier: MIT
/*
 * stalled socket|terminal FD COMMAND...: runs the command with FD on a socket or a terminal that is
 * full, and that nobody reads.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* The other ends stay open, and go to the command. */
static int full_socket(void)
{
	static const char filler[1024];
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return -1;
	while (send(ends[0], filler, sizeof(filler), MSG_DONTWAIT) > 0)
		;
	return ends[0];
}

static int stopped_terminal(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	int fd = master < 0 || unlockpt(master) ? -1 : open(ptsname(master), O_RDWR | O_NOCTTY);

	return fd < 0 || tcflow(fd, TCOOFF) ? -1 : fd;
}

int main(int argc, char **argv)
{
	int fd;

	if (argc < 4)
		return 2;
	fd = strcmp(argv[1], "socket") ? stopped_terminal() : full_socket();
	if (fd >= 0 && dup2(fd, atoi(argv[2])) >= 0)
		execvp(argv[3], argv + 3);
	perror("stalled");
	return 1;
}

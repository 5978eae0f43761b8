// SPDX-License-Identifier: MIT
/*
 * flood: writes its pid to the file `pid`, and then hits flood:hit for ever, in bursts. While that
 * probe is attached, the file `probed` exists. With an argument it ignores SIGINT and SIGTERM.
 */
#define _SDT_HAS_SEMAPHORES 1

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

__attribute__((section(".probes"))) volatile unsigned short flood_hit_semaphore;

int main(int argc, char **argv __attribute__((unused)))
{
	FILE *file = fopen("pid.new", "w");

	if (argc > 1) {
		signal(SIGINT, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
	}
	if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file) ||
	    rename("pid.new", "pid"))
		return 1;
	for (long hit = 0;; usleep(5000)) {
		if (flood_hit_semaphore)
			close(open("probed", O_WRONLY | O_CREAT, 0644));
		else
			unlink("probed");
		for (int i = 0; i < 50; i++, hit++)
			STAP_PROBE1(flood, hit, hit);
	}
}

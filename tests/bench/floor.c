/* SPDX-License-Identifier: GPL-3.0-or-later */
/* floor PID SECONDS HZ: the least that any sampler does.  It sleeps for a tick and reads one proc file. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char path[64], text[80];

	if (argc != 4) {
		fputs("usage: floor PID SECONDS HZ\n", stderr);
		return 2;
	}
	snprintf(path, sizeof(path), "/proc/%s/schedstat", argv[1]);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	long rate_hz = strtol(argv[3], NULL, 10);

	for (long ticks = strtol(argv[2], NULL, 10) * rate_hz; ticks > 0; ticks--) {
		usleep((useconds_t)(1000000 / rate_hz));
		if (pread(fd, text, sizeof(text), 0) <= 0)
			return 1;
	}
	return 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* lock_turns: for three seconds, three processes take turns at a file lock. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "target.h"

enum { TURN_US = 100000 };

FRAME void with_lock(void)
{
	usleep(TURN_US);
}

FRAME void without_lock(void)
{
	usleep(TURN_US / 2);
}

int main(void)
{
	double end = now_ms() + 3000;

	for (int i = 0; i < 2 && fork() > 0; i++)
		continue;

	int fd = open("turns.lock", O_RDWR | O_CREAT, 0600);

	while (now_ms() < end) {
		require(flock(fd, LOCK_EX) == 0, "flock");
		with_lock();
		flock(fd, LOCK_UN);
		without_lock();
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* orphan [at-once]: a grandchild's parent exits at a line of input, or at once; the orphan at the next. */
#include <sys/wait.h>

#include "target.h"

FRAME void live_on(void)
{
	await_line();
}

int main(int argc, char **argv)
{
	int parent_alive[2], orphan_alive[2];
	char byte;

	(void)argv;
	require(pipe(orphan_alive) == 0, "pipe");
	if (fork() == 0) {
		require(pipe(parent_alive) == 0, "pipe");
		if (fork() == 0) {
			close(parent_alive[1]);
			require(read(parent_alive[0], &byte, 1) == 0, "read");
			say("orphaned");
			live_on();
		} else if (argc == 1) {
			run_until_line();
		}
		_exit(0);
	}
	close(orphan_alive[1]);
	wait(NULL);
	return (int)read(orphan_alive[0], &byte, 1);
}

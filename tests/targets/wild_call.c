/* SPDX-License-Identifier: GPL-3.0-or-later */
/* wild_call: calls a null pointer, with stale frames still on the stack, and waits in the SIGSEGV handler. */
#include <signal.h>

#include "target.h"

static void (*volatile nowhere)(void);

FRAME void handler(int signal)
{
	run_until_line();
	_exit(signal);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME void innocent(int depth)
{
	if (depth)
		innocent(depth - 1);
}

FRAME void guilty(void)
{
	nowhere();
}

int main(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler }, NULL);
	innocent(200);
	guilty();
	return 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* wild_call: calls through a null pointer, above the dead frames of other calls, and waits in its handler. */
#include <signal.h>

#include "cue.h"

static void (*volatile nowhere)(void);

STEP void handler(int signal)
{
	run_until_cue();
	_exit(signal);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
STEP void innocent(int depth)
{
	if (depth)
		innocent(depth - 1);
}

STEP void guilty(void)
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

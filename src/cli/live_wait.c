/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/live_wait.h"

#include <sys/signalfd.h>

#include "cli/signals.h"

void live_wait_init(struct live_wait *wait)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&set, signals[i]);
	pthread_sigmask(SIG_BLOCK, &set, &wait->old_mask);
	wait->fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

void live_wait_deinit(const struct live_wait *wait)
{
	auto_close(&wait->fd);
	pthread_sigmask(SIG_SETMASK, &wait->old_mask, NULL);
}

bool live_wait_serve(const struct live_wait *wait, struct terminal *terminal)
{
	for (int signal; (signal = signals_next(wait->fd));) {
		if (signal != SIGTSTP)
			return false;
		terminal_set_mode(terminal, TERMINAL_AS_FOUND);
		signals_suspend(SIGTSTP);
	}
	return true;
}

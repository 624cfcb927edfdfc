/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static sigset_t answered;

void signals_survive_writes(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int signals_open(bool shares_job)
{
	struct sigaction hangup;
	sigset_t blocked;

	sigemptyset(&answered);
	sigaddset(&answered, SIGINT);
	sigaddset(&answered, SIGTERM);
	sigaddset(&answered, SIGTSTP);
	/* When the command is stopped for using the terminal, the shell sees it only if wprof stops too. */
	if (shares_job) {
		sigaddset(&answered, SIGTTIN);
		sigaddset(&answered, SIGTTOU);
	}
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&answered, SIGHUP);

	/* SIGCHLD is the sampler's.  If it were ignored, no stop would be announced and no status kept. */
	signal(SIGCHLD, SIG_DFL);
	blocked = answered;
	sigaddset(&blocked, SIGCHLD);
	/* If a read of the terminal stopped wprof, a thread that it was sampling would stay stopped too. */
	sigaddset(&blocked, SIGTTIN);
	/* Ctrl-\ is meant for the command, which may answer it with a thread dump and go on, as Java does. */
	if (shares_job)
		sigaddset(&blocked, SIGQUIT);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &answered, SFD_CLOEXEC | SFD_NONBLOCK);
}

static sigset_t set_of(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

int signals_next(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int signal = 1; signal < NSIG; signal++) {
		if (sigismember(&answered, signal) != 1 || sigismember(&pending, signal) != 1)
			continue;
		pending = set_of(signal);
		if (!signals_is_stop(signal))
			sigtimedwait(&pending, NULL, &(struct timespec){ 0 });
		return signal;
	}
	return 0;
}

void signals_suspend(int signal)
{
	sigset_t stop = set_of(signal);

	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

void signals_open_for_view(struct view_signals *signals)
{
	sigemptyset(&answered);
	sigaddset(&answered, SIGINT);
	sigaddset(&answered, SIGTERM);
	sigaddset(&answered, SIGHUP);
	sigaddset(&answered, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &answered, &signals->old_mask);
	signals->fd = signalfd(-1, &answered, SFD_NONBLOCK | SFD_CLOEXEC);
}

void signals_close_for_view(const struct view_signals *signals)
{
	close(signals->fd);
	pthread_sigmask(SIG_SETMASK, &signals->old_mask, NULL);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

void signals_survive_writes(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int signals_open(void)
{
	struct sigaction hangup;
	sigset_t answered, blocked;

	sigemptyset(&answered);
	sigaddset(&answered, SIGINT);
	sigaddset(&answered, SIGTERM);
	sigaddset(&answered, SIGTSTP);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&answered, SIGHUP);

	/* SIGCHLD is the sampler's.  If it were ignored, no stop would be announced and no status kept. */
	signal(SIGCHLD, SIG_DFL);
	blocked = answered;
	sigaddset(&blocked, SIGCHLD);
	/* Being stopped for reading the terminal would leave a sampled thread stopped too. */
	sigaddset(&blocked, SIGTTIN);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &answered, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_next(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void signals_suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

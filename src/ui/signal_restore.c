/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/signal_restore.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP,   SIGABRT, SIGBUS,
				     SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,   SIGALRM, SIGTERM,
				     SIGXCPU, SIGXFSZ, SIGSYS,	SIGPROF, SIGVTALRM, SIGIO,   SIGPWR };

static struct {
	int fd;
	struct termios modes;
	char sequence[256];
} saved;

/* SA_RESETHAND has restored the default action, so raising the signal again kills the process. */
static void restore_and_die(int signal_number)
{
	UNUSED ssize_t written = write(saved.fd, saved.sequence, strlen(saved.sequence));

	tcsetattr(saved.fd, TCSANOW, &saved.modes);
	raise(signal_number);
}

static void replace_handlers(void (*old)(int), void (*new)(int))
{
	struct sigaction action = { .sa_handler = new, .sa_flags = (int)SA_RESETHAND }, found;

	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &found) == 0 && found.sa_handler == old)
			sigaction(fatal_signals[i], &action, NULL);
}

void signal_restore_arm(int fd, const struct termios *modes, const char *sequence)
{
	signal_restore_disarm();
	saved.fd = fd;
	saved.modes = *modes;
	snprintf(saved.sequence, sizeof(saved.sequence), "%s", sequence);
	replace_handlers(SIG_DFL, restore_and_die);
}

void signal_restore_disarm(void)
{
	replace_handlers(restore_and_die, SIG_DFL);
}

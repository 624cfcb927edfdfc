/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * signal_storm: a spinning thread is sent numbered real-time signals, and ignored ones, until
 * a line is read.  Exits 1 unless each numbered one arrived exactly once and in order.
 */
#include <pthread.h>
#include <signal.h>

#include "target.h"

static atomic_int sent, received;
static atomic_bool disorder;
static pthread_t victim;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)context;
	disorder |= info->si_value.sival_int != received++;
}

FRAME void *spinner(void *unused)
{
	for (;;)
		spin_ms(1);
	return unused;
}

FRAME void *sender(void *unused)
{
	for (; !finishing; usleep(50)) {
		if (pthread_sigqueue(victim, SIGRTMIN, (union sigval){ .sival_int = sent }) == 0)
			sent++;
		pthread_kill(victim, SIGWINCH);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	sigaction(SIGRTMIN, &(struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO }, NULL);
	pthread_create(&victim, NULL, spinner, NULL);
	pthread_create(&thread, NULL, sender, NULL);
	run_until_line();
	pthread_join(thread, NULL);
	for (double end = now_ms() + 10000; received < sent && now_ms() < end;)
		usleep(1000);
	fprintf(stderr, "%d sent, %d received\n", sent, received);
	return disorder || received != sent || !sent;
}

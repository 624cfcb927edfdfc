/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * masked_wait SECONDS [altstack]: an event loop that takes a signal only during epoll_pwait, and a thread
 * that keeps sending it.  Prints how many signals came, how many waits went on after a handler had run, and
 * how many failed otherwise or for no signal.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>

#include "target.h"

static volatile sig_atomic_t handled;
static sem_t taken;
static pthread_t waiter;

static void on_signal(int number)
{
	handled = number;
}

static void *send_signals(void *unused)
{
	for (unsigned seed = 1; !finishing; sem_wait(&taken)) {
		spin_ms(0.002 * (rand_r(&seed) % 100));
		pthread_kill(waiter, SIGUSR1);
	}
	return unused;
}

int main(int argc, char **argv)
{
	static char spare[1 << 16];
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = argc > 2 ? SA_ONSTACK : 0 };
	unsigned signals = 0, missed = 0, failed = 0;
	int epoll = epoll_create1(0);
	sigset_t blocked, none;
	pthread_t sender;

	require(argc > 1, "usage");
	sigemptyset(&none);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	waiter = pthread_self();
	require(!sigaltstack(&(stack_t){ .ss_sp = spare, .ss_size = sizeof(spare) }, NULL) &&
			!sigaction(SIGUSR1, &action, NULL) && !sigprocmask(SIG_BLOCK, &blocked, NULL) &&
			!sem_init(&taken, 0, 0) && !pthread_create(&sender, NULL, send_signals, NULL),
		"set-up");
	for (double end = now_ms() + 1e3 * strtod(argv[1], NULL); now_ms() < end;) {
		struct epoll_event event;
		int result = epoll_pwait(epoll, &event, 1, 100, &none);

		missed += result == 0 && handled;
		failed += result < 0 && (errno != EINTR || !handled);
		if (handled) {
			signals++;
			handled = 0;
			sem_post(&taken);
		}
	}
	fprintf(stderr, "signals %u missed %u failed %u\n", signals, missed, failed);
	return 0;
}

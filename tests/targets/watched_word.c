/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * watched_word: a thread waits on a futex word for good.  For each line that it reads, the main thread writes
 * that word, and prints "traps" or "free".
 */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "named_threads.h"

/* A trap takes several times this long on any machine, and a plain write next to nothing. */
#define TRAP_MS 200e-6

static _Alignas(8) volatile int watched, unwatched;

BODY wait_for_good(void *unused)
{
	for ((void)unused;;)
		syscall(SYS_futex, &watched, FUTEX_WAIT_PRIVATE, 0, NULL);
}

/* Whatever else the machine does can only add time. */
static double fastest_write_ms(volatile int *word)
{
	double least_ms = 1e9;

	for (int i = 0; i < 5; i++) {
		double start_ms = now_ms();

		*word = 0;

		double took_ms = now_ms() - start_ms;

		least_ms = took_ms < least_ms ? took_ms : least_ms;
	}
	return least_ms;
}

int main(void)
{
	spawn_thread("waiter", wait_for_good, NULL);
	for (say("ready"); getchar() == '\n';)
		say(fastest_write_ms(&watched) > fastest_write_ms(&unwatched) + TRAP_MS ? "traps" : "free");
}

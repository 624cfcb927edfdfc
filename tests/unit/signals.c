/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The signals that wprof answers, in orders that a test from outside cannot arrange. */
#include "cli/signals.h"

#include <sys/wait.h>
#include <unistd.h>

#include "lib/unit.h"

/* Exits 0 if it has been told of each signal once.  In an orphaned process group, TSTP would be ignored. */
static void answer_stop(bool continued_meanwhile)
{
	setpgid(0, 0);
	signal(SIGTSTP, SIG_DFL);
	signals_open(false);
	kill(getpid(), SIGTSTP);
	kill(getpid(), SIGTERM);
	if (signals_next() != SIGTERM)
		_exit(1);
	if (signals_next() != SIGTSTP)
		_exit(2);
	if (continued_meanwhile)
		kill(getpid(), SIGCONT);
	signals_suspend(SIGTSTP);
	_exit(signals_next());
}

static int count_stops(bool continued_meanwhile)
{
	pid_t child = fork();
	int stops = 0, status = -1;

	assert_true(child >= 0);
	if (child == 0)
		answer_stop(continued_meanwhile);
	for (; waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status); stops++)
		kill(child, SIGCONT);
	assert_int_equal(status, 0);
	return stops;
}

static void a_stop_signal_stops_once(UNUSED void **state)
{
	assert_int_equal(count_stops(false), 1);
}

static void a_continue_cancels_a_stop_that_is_being_prepared(UNUSED void **state)
{
	assert_int_equal(count_stops(true), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stop_signal_stops_once),
		cmocka_unit_test(a_continue_cancels_a_stop_that_is_being_prepared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

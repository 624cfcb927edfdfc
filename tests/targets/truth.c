/* SPDX-License-Identifier: GPL-3.0-or-later */
/* truth SECONDS [HZ]: a program that times itself, for comparison with its profile.
 *
 * Prints "truth: THREAD FUNCTION MICROSECONDS" for each phase. The thread
 * "lockstep" repeats exactly HZ times a second, which misleads a sampler
 * whose ticks are evenly spaced.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

#define PHASE __attribute__((noipa)) static void
#define NO_TAIL_CALL __asm__ volatile("")
#define TIMED(total, call) \
	do { \
		double start = now_us(); \
		call; \
		(total) += now_us() - start; \
	} while (0)

static double end_us, period_us;
static int epoll_fd;

static double now_us(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec * 1e6 + (double)t.tv_nsec / 1e3;
}

static void spin_until(double us)
{
	while (now_us() < us)
		for (volatile int i = 0; i < 200; i++)
			;
}

static void sleep_until(double us)
{
	long long ns = (long long)(us * 1e3);
	struct timespec t = { ns / 1000000000, ns % 1000000000 };
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

PHASE compute(void)
{
	spin_until(now_us() + 3000);
	NO_TAIL_CALL;
}
PHASE nap_long(void)
{
	sleep_until(now_us() + 4000);
	NO_TAIL_CALL;
}
PHASE nap_short(void)
{
	sleep_until(now_us() + 1000);
	NO_TAIL_CALL;
}
PHASE await_events(void)
{
	struct epoll_event e;
	epoll_wait(epoll_fd, &e, 1, 2);
	NO_TAIL_CALL;
}
PHASE beat_work(double until)
{
	spin_until(until);
	NO_TAIL_CALL;
}
PHASE beat_rest(double until)
{
	sleep_until(until);
	NO_TAIL_CALL;
}
PHASE sleep_through(void)
{
	sleep_until(end_us);
	NO_TAIL_CALL;
}

static void report(const char *thread, const char *function, double us)
{
	fprintf(stderr, "truth: %s %s %.0f\n", thread, function, us);
}

static void *mixed(void *unused)
{
	double us[4] = { 0 };
	pthread_setname_np(pthread_self(), "mixed");
	while (now_us() < end_us) {
		TIMED(us[0], compute());
		TIMED(us[1], nap_long());
		TIMED(us[2], nap_short());
		TIMED(us[3], await_events());
	}
	report("mixed", "compute", us[0]);
	report("mixed", "nap_long", us[1]);
	report("mixed", "nap_short", us[2]);
	report("mixed", "await_events", us[3]);
	return unused;
}

static void *lockstep(void *unused)
{
	double us[2] = { 0 };
	pthread_setname_np(pthread_self(), "lockstep");
	double beat = now_us();
	while (beat < end_us) {
		TIMED(us[0], beat_work(beat + period_us / 4));
		TIMED(us[1], beat_rest(beat + period_us));
		beat += period_us;
	}
	report("lockstep", "beat_work", us[0]);
	report("lockstep", "beat_rest", us[1]);
	return unused;
}

static void *sleeper(void *unused)
{
	double us = 0;
	pthread_setname_np(pthread_self(), "sleeper");
	TIMED(us, sleep_through());
	report("sleeper", "sleep_through", us);
	return unused;
}

int main(int argc, char **argv)
{
	void *(*bodies[])(void *) = { mixed, lockstep, sleeper };
	pthread_t threads[3];
	end_us = now_us() + 1e6 * (argc > 1 ? strtod(argv[1], NULL) : 5);
	period_us = 1e6 / (argc > 2 ? strtod(argv[2], NULL) : 99);
	epoll_fd = epoll_create1(0);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, bodies[i], NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

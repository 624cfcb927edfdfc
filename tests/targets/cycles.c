/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * cycles CASE [COUNT]: deadlocks, and locks that change owner.
 *
 *   ring COUNT         each of the threads holds a mutex and wants the next one's
 *   timed              a ring of two, with a timeout
 *   passing            a ring of two that the main thread keeps breaking
 *   join               a thread joins one that wants its mutex
 *   files              two processes each hold a file lock and want the other's
 *   reopened           a process wants a file lock that it holds through another descriptor
 *   contention COUNT   COUNT threads take one mutex as fast as they can
 *   relay COUNT        COUNT threads sleep on a mutex while "first" and "second" own it in turns
 */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>

#include "named_threads.h"

enum { MAX_RING = 64 };

static pthread_mutex_t ring[MAX_RING], contended;
static pthread_barrier_t all_hold;
static int count = 2;

static pthread_mutex_t *hold_own(pthread_mutex_t *own)
{
	pthread_mutex_lock(own);
	pthread_barrier_wait(&all_hold);
	return &ring[(own - ring + 1) % count];
}

BODY want_next(void *own)
{
	pthread_mutex_lock(hold_own(own));
}

BODY want_next_in_time(void *own)
{
	pthread_mutex_timedlock(hold_own(own), &(struct timespec){ .tv_sec = time(NULL) + 1000 });
}

BODY want_next_again_and_again(void *own)
{
	for (;;) {
		pthread_mutex_t *next = hold_own(own);

		pthread_mutex_lock(next);
		pthread_mutex_unlock(next);
		usleep(50000);
		pthread_barrier_wait(&all_hold);
	}
}

static void set_up_ring(void (*body)(void *))
{
	must(count <= MAX_RING);
	pthread_barrier_init(&all_hold, NULL, (unsigned)count + 1);
	for (int i = 0; i < count; i++)
		spawn_thread("member", body, &ring[i]);
	pthread_barrier_wait(&all_hold);
}

/* The main thread breaks the cycle five times, and exits while there is none. */
static void set_up_passing(void)
{
	set_up_ring(want_next_again_and_again);
	for (int round = 0; round < 5; round++) {
		if (round) {
			pthread_barrier_wait(&all_hold);
			pthread_barrier_wait(&all_hold);
		}
		usleep(200000);
		pthread_mutex_unlock(&ring[0]);
		pthread_mutex_unlock(&ring[1]);
	}
	usleep(200000);
	exit(0);
}

BODY want_lock(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&contended);
}

static void set_up_join(void)
{
	pthread_mutex_lock(&contended);

	pthread_t thread = spawn_thread("member", want_lock, NULL);

	say("ready");
	pthread_join(thread, NULL);
}

static void lock_file(const char *path)
{
	must(flock(open(path, O_RDWR | O_CREAT, 0600), LOCK_EX) == 0);
}

BODY lock_both_files(void *ends)
{
	char byte;

	lock_file("b.lock");
	must(write(((int *)ends)[3], "", 1) == 1 && read(((int *)ends)[0], &byte, 1) == 1);
	lock_file("a.lock");
}

static void set_up_files(void)
{
	int ends[4];
	char byte;

	must(pipe(ends) == 0 && pipe(ends + 2) == 0);
	spawn_process("member", lock_both_files, ends);
	lock_file("a.lock");
	must(write(ends[1], "", 1) == 1 && read(ends[2], &byte, 1) == 1);
	say("ready");
	lock_file("b.lock");
}

static void set_up_reopened(void)
{
	lock_file("own.lock");
	say("ready");
	lock_file("own.lock");
}

__attribute__((noinline)) static void hold_lock(void)
{
	usleep(50000);
	__asm__ volatile("");
}

/* Changes the mutex's owner without waking the waiters, as when another thread takes it before they can. */
BODY own_in_turns(void *unused)
{
	(void)unused;
	for (;;) {
		pthread_barrier_wait(&all_hold);
		contended.__data.__owner = (int)syscall(SYS_gettid);
		hold_lock();
		pthread_barrier_wait(&all_hold);
	}
}

BODY contend(void *unused)
{
	(void)unused;
	for (;;) {
		pthread_mutex_lock(&contended);
		usleep(50);
		pthread_mutex_unlock(&contended);
		usleep(50);
	}
}

static void set_up_contention(void)
{
	for (int i = 0; i < count; i++)
		spawn_thread("contender", contend, NULL);
}

static void set_up_relay(void)
{
	pthread_mutex_lock(&contended);
	for (int i = 0; i < count; i++)
		spawn_thread("sleeper", want_lock, NULL);
	pthread_barrier_init(&all_hold, NULL, 2);
	spawn_thread("first", own_in_turns, NULL);
	say("ready");
	prctl(PR_SET_NAME, "second");
	pthread_barrier_wait(&all_hold);
	own_in_turns(NULL);
}

int main(int argc, char **argv)
{
	must(argc > 1);
	if (argc > 2)
		count = (int)strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "ring") == 0)
		set_up_ring(want_next);
	else if (strcmp(argv[1], "timed") == 0)
		set_up_ring(want_next_in_time);
	else if (strcmp(argv[1], "passing") == 0)
		set_up_passing();
	else if (strcmp(argv[1], "join") == 0)
		set_up_join();
	else if (strcmp(argv[1], "files") == 0)
		set_up_files();
	else if (strcmp(argv[1], "reopened") == 0)
		set_up_reopened();
	else if (strcmp(argv[1], "contention") == 0)
		set_up_contention();
	else
		set_up_relay();
	say("ready");
	sleep_forever();
}

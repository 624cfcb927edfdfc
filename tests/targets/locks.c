/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * locks: one thread asleep in each kind of lock, named after it.  The main thread,
 * "holder", owns whatever can be owned.
 */
#include <semaphore.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "actors.h"

enum { FUTEX_WAIT_PRIVATE = 128 };

static pthread_mutex_t plain_lock, recursive_lock, checking_lock, robust_lock, inheriting_lock, timed_lock;
static pthread_mutex_t queue_lock, retaken_lock;
static pthread_rwlock_t written_lock, read_lock;
static pthread_cond_t queue_filled, retaken_signal;
static pthread_barrier_t start_line;
static sem_t free_slots, arrived;
static struct {
	char padding[64];
	pthread_mutex_t lock;
} account;

/* A lock of the program's own that happens to look like a mutex that the main thread holds. */
static uint32_t lookalike[10] = { 2 };

static void hold(pthread_mutex_t *mutex, int type, int (*set)(pthread_mutexattr_t *, int), int value)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, type);
	must(!set || set(&attributes, value) == 0);
	must(pthread_mutex_init(mutex, &attributes) == 0);
	pthread_mutex_lock(mutex);
}

ACTOR take_mutex(void *mutex)
{
	pthread_mutex_lock(mutex);
	abort();
}

ACTOR take_mutex_in_time(void *mutex)
{
	pthread_mutex_timedlock(mutex, &(struct timespec){ .tv_sec = time(NULL) + 1000 });
	abort();
}

ACTOR take_to_read(void *lock)
{
	pthread_rwlock_rdlock(lock);
	abort();
}

ACTOR take_to_write(void *lock)
{
	pthread_rwlock_wrlock(lock);
	abort();
}

ACTOR await_work(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&queue_lock);
	for (;;) {
		sem_post(&arrived);
		pthread_cond_wait(&queue_filled, &queue_lock);
	}
}

ACTOR retake(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&retaken_lock);
	sem_post(&arrived);
	pthread_cond_wait(&retaken_signal, &retaken_lock);
	abort();
}

ACTOR await_slot(void *semaphore)
{
	while (sem_wait(semaphore))
		;
	abort();
}

ACTOR await_others(void *barrier)
{
	pthread_barrier_wait(barrier);
	abort();
}

ACTOR await_end(void *thread)
{
	pthread_join(*(pthread_t *)thread, NULL);
	abort();
}

ACTOR take_stream(void *stream)
{
	flockfile(stream);
	abort();
}

ACTOR take_own_lock(void *word)
{
	for (;;)
		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static void stage_processes(void)
{
	pthread_mutex_t *shared = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	hold(shared, PTHREAD_MUTEX_NORMAL, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	cast_process("shared", take_mutex, shared);
	/* Its copy of the lock names a thread that will never release that copy. */
	hold(&plain_lock, PTHREAD_MUTEX_NORMAL, NULL, 0);
	cast_process("forked", take_mutex, &plain_lock);
}

static void stage_mutexes(void)
{
	pthread_mutex_t *on_heap = malloc(sizeof(pthread_mutex_t));

	hold(&recursive_lock, PTHREAD_MUTEX_RECURSIVE, NULL, 0);
	pthread_mutex_lock(&recursive_lock);
	hold(&checking_lock, PTHREAD_MUTEX_ERRORCHECK, NULL, 0);
	hold(&robust_lock, PTHREAD_MUTEX_NORMAL, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
	hold(&inheriting_lock, PTHREAD_MUTEX_NORMAL, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
	hold(&timed_lock, PTHREAD_MUTEX_NORMAL, NULL, 0);
	hold(&account.lock, PTHREAD_MUTEX_NORMAL, NULL, 0);
	hold(on_heap, PTHREAD_MUTEX_NORMAL, NULL, 0);
	cast_thread("plain", take_mutex, &plain_lock);
	cast_thread("recursive", take_mutex, &recursive_lock);
	cast_thread("checking", take_mutex, &checking_lock);
	cast_thread("robust", take_mutex, &robust_lock);
	cast_thread("inheriting", take_mutex, &inheriting_lock);
	cast_thread("timed", take_mutex_in_time, &timed_lock);
	cast_thread("member", take_mutex, &account.lock);
	cast_thread("heap", take_mutex, on_heap);
}

/* A signal in between leaves the two workers on different futexes of the one variable. */
static void stage_condition_variables(void)
{
	cast_thread("worker", await_work, NULL);
	cast_thread("worker", await_work, NULL);
	sem_wait(&arrived);
	sem_wait(&arrived);
	pthread_mutex_lock(&queue_lock);
	pthread_cond_signal(&queue_filled);
	pthread_mutex_unlock(&queue_lock);
	sem_wait(&arrived);

	cast_thread("retaker", retake, NULL);
	sem_wait(&arrived);
	pthread_mutex_lock(&retaken_lock);
	pthread_cond_signal(&retaken_signal);
}

int main(void)
{
	static pthread_t joined;

	prctl(PR_SET_NAME, "holder");
	sem_init(&arrived, 0, 0);
	sem_init(&free_slots, 0, 0);
	pthread_barrier_init(&start_line, NULL, 3);
	stage_processes();
	stage_mutexes();
	stage_condition_variables();

	pthread_rwlock_wrlock(&written_lock);
	pthread_rwlock_rdlock(&read_lock);
	cast_thread("reader", take_to_read, &written_lock);
	cast_thread("writer", take_to_write, &written_lock);
	cast_thread("outwaiter", take_to_write, &read_lock);
	cast_thread("semaphore", await_slot, &free_slots);
	cast_thread("barrier", await_others, &start_line);
	joined = cast_thread("joined", take_mutex, &plain_lock);
	cast_thread("joiner", await_end, &joined);
	flockfile(stderr);
	cast_thread("printer", take_stream, stderr);
	lookalike[2] = (uint32_t)getpid();
	lookalike[sizeof(long) == 8 ? 3 : 4] = 1;
	cast_thread("handmade", take_own_lock, lookalike);
	announce();
	rest();
}

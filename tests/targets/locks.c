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

#include "named_threads.h"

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

BODY take_mutex(void *mutex)
{
	pthread_mutex_lock(mutex);
	abort();
}

BODY take_mutex_in_time(void *mutex)
{
	pthread_mutex_timedlock(mutex, &(struct timespec){ .tv_sec = time(NULL) + 1000 });
	abort();
}

BODY take_to_read(void *lock)
{
	pthread_rwlock_rdlock(lock);
	abort();
}

BODY take_to_write(void *lock)
{
	pthread_rwlock_wrlock(lock);
	abort();
}

BODY await_work(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&queue_lock);
	for (;;) {
		sem_post(&arrived);
		pthread_cond_wait(&queue_filled, &queue_lock);
	}
}

BODY retake(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&retaken_lock);
	sem_post(&arrived);
	pthread_cond_wait(&retaken_signal, &retaken_lock);
	abort();
}

BODY await_slot(void *semaphore)
{
	while (sem_wait(semaphore))
		;
	abort();
}

BODY await_others(void *barrier)
{
	pthread_barrier_wait(barrier);
	abort();
}

BODY await_end(void *thread)
{
	pthread_join(*(pthread_t *)thread, NULL);
	abort();
}

BODY take_stream(void *stream)
{
	flockfile(stream);
	abort();
}

BODY take_own_lock(void *word)
{
	for (;;)
		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static void set_up_processes(void)
{
	pthread_mutex_t *shared = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	hold(shared, PTHREAD_MUTEX_NORMAL, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	spawn_process("shared", take_mutex, shared);
	/* The child's copy of plain_lock names the parent as its owner, but the parent cannot release it. */
	hold(&plain_lock, PTHREAD_MUTEX_NORMAL, NULL, 0);
	spawn_process("forked", take_mutex, &plain_lock);
}

static void set_up_mutexes(void)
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
	spawn_thread("plain", take_mutex, &plain_lock);
	spawn_thread("recursive", take_mutex, &recursive_lock);
	spawn_thread("checking", take_mutex, &checking_lock);
	spawn_thread("robust", take_mutex, &robust_lock);
	spawn_thread("inheriting", take_mutex, &inheriting_lock);
	spawn_thread("timed", take_mutex_in_time, &timed_lock);
	spawn_thread("member", take_mutex, &account.lock);
	spawn_thread("heap", take_mutex, on_heap);
}

/* After one pthread_cond_signal, the two workers wait on different futexes of the same variable. */
static void set_up_condition_variables(void)
{
	spawn_thread("worker", await_work, NULL);
	spawn_thread("worker", await_work, NULL);
	sem_wait(&arrived);
	sem_wait(&arrived);
	pthread_mutex_lock(&queue_lock);
	pthread_cond_signal(&queue_filled);
	pthread_mutex_unlock(&queue_lock);
	sem_wait(&arrived);

	spawn_thread("retaker", retake, NULL);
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
	set_up_processes();
	set_up_mutexes();
	set_up_condition_variables();

	pthread_rwlock_wrlock(&written_lock);
	pthread_rwlock_rdlock(&read_lock);
	spawn_thread("reader", take_to_read, &written_lock);
	spawn_thread("writer", take_to_write, &written_lock);
	spawn_thread("outwaiter", take_to_write, &read_lock);
	spawn_thread("semaphore", await_slot, &free_slots);
	spawn_thread("barrier", await_others, &start_line);
	joined = spawn_thread("joined", take_mutex, &plain_lock);
	spawn_thread("joiner", await_end, &joined);
	flockfile(stderr);
	spawn_thread("printer", take_stream, stderr);
	lookalike[2] = (uint32_t)getpid();
	lookalike[sizeof(long) == 8 ? 3 : 4] = 1;
	spawn_thread("handmade", take_own_lock, lookalike);
	say("ready");
	sleep_forever();
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/guard.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

#define DISMISSED (UINT64_C(1) << 63)
#define GLANCE_NS (10 * NS_PER_MS)
#define NUDGE SIGURG /* which does nothing until it has a handler */

static _Thread_local struct guard *own;

void guard_adopt(struct guard *guard)
{
	sigset_t nudge;

	sigemptyset(&nudge);
	sigaddset(&nudge, NUDGE);
	pthread_sigmask(SIG_UNBLOCK, &nudge, NULL);
	own = guard;
	guard->own_tid = gettid();
	atomic_store(&guard->caller, guard->own_tid);
}

static void await_post(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *deputise(void *argument)
{
	struct guard_deputy *deputy = argument;

	pthread_setname_np(pthread_self(), "wprof-reader");
	deputy->tid = gettid();
	sem_post(&deputy->done);
	for (await_post(&deputy->asked); deputy->call; await_post(&deputy->asked)) {
		deputy->result = deputy->call(deputy->argument);
		deputy->error = errno;
		sem_post(&deputy->done);
	}
	return NULL;
}

static bool appoint(struct guard_deputy *deputy)
{
	if (deputy->tid)
		return true;
	sem_init(&deputy->asked, 0, 0);
	sem_init(&deputy->done, 0, 0);
	if (pthread_create(&deputy->thread, NULL, deputise, deputy))
		return false;
	await_post(&deputy->done);
	return true;
}

void guard_deinit(struct guard *guard)
{
	if (guard->nudging)
		timer_delete(guard->nudger);
	if (!guard->deputy.tid)
		return;
	guard->deputy.call = NULL;
	sem_post(&guard->deputy.asked);
	pthread_join(guard->deputy.thread, NULL);
}

void guard_set_holding(bool holding)
{
	if (own)
		own->holding = holding;
}

static void let_go_if_dismissed(struct guard *guard)
{
	if (!(atomic_load(&guard->state) & DISMISSED))
		return;
	own = NULL;
	guard->detach_all();
	own = guard;
}

static void await_deputy(struct guard *guard)
{
	for (;;) {
		struct timespec deadline = clock_timespec(clock_read_ns(CLOCK_REALTIME) + GLANCE_NS);

		if (sem_timedwait(&guard->deputy.done, &deadline) == 0)
			return;
		let_go_if_dismissed(guard);
	}
}

ssize_t guard_call(pid_t tid, ssize_t (*call)(void *argument), void *argument)
{
	struct guard_deputy *deputy = own && own->holding && appoint(&own->deputy) ? &own->deputy : NULL;
	ssize_t result;

	guard_enter(tid);
	if (deputy) {
		deputy->call = call;
		deputy->argument = argument;
		atomic_store(&own->caller, deputy->tid);
		sem_post(&deputy->asked);
		await_deputy(own);
		atomic_store(&own->caller, own->own_tid);
		result = deputy->result;
		errno = deputy->error;
	} else {
		result = call(argument);
	}
	guard_leave();
	return result;
}

static void enter(pid_t tid, bool resumable)
{
	if (!own)
		return;
	atomic_store_explicit(&own->tid, tid, memory_order_relaxed);
	atomic_store_explicit(&own->resumable, resumable, memory_order_relaxed);
	atomic_fetch_add(&own->state, 1);
}

void guard_enter(pid_t tid)
{
	enter(tid, false);
}

void guard_enter_resumable(pid_t tid)
{
	enter(tid, true);
}

void guard_leave(void)
{
	if (own && (atomic_fetch_add(&own->state, 1) & DISMISSED)) {
		own = NULL;
		pthread_exit(NULL);
	}
}

uint64_t guard_current_call(struct guard *guard)
{
	uint64_t state = atomic_load(&guard->state);

	return state & 1 ? state : 0;
}

/* A handler that does work: no other code of this thread will run until the call returns. */
static void take_nudge(int signal UNUSED)
{
	int cause = errno;

	if (own && atomic_load(&own->resumable))
		let_go_if_dismissed(own);
	errno = cause;
}

static void start_nudging(struct guard *guard)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = NUDGE };

	event._sigev_un._tid = guard->own_tid;
	sigaction(NUDGE, &(struct sigaction){ .sa_handler = take_nudge, .sa_flags = SA_RESTART }, NULL);
	guard->nudging = timer_create(CLOCK_MONOTONIC, &event, &guard->nudger) == 0;
	if (guard->nudging)
		timer_settime(guard->nudger, 0,
			      &(struct itimerspec){ clock_timespec(GLANCE_NS), clock_timespec(1) }, NULL);
}

bool guard_abandon(struct guard *guard, uint64_t call)
{
	if (!call || !atomic_compare_exchange_strong(&guard->state, &call, call | DISMISSED))
		return false;
	if (atomic_load(&guard->resumable))
		start_nudging(guard);
	return true;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/guard.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/macros.h"

#define ABANDONED (UINT64_C(1) << 63) /* a bit of guard->state */
#define DETACH_INTERVAL_NS (10 * NS_PER_MS)
#define KICK_SIGNAL SIGURG /* ignored by default, so harmless before the handler is set */

static _Thread_local struct guard *own;

void guard_adopt(struct guard *guard)
{
	sigset_t kick;

	sigemptyset(&kick);
	sigaddset(&kick, KICK_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &kick, NULL);
	own = guard;
	guard->own_tid = gettid();
	atomic_store(&guard->caller, guard->own_tid);
}

static void *run_reader(void *argument)
{
	struct guard_reader *reader = argument;

	pthread_setname_np(pthread_self(), "wprof-reader");
	reader->tid = gettid();
	completion_post(&reader->done);
	while (completion_wait(&reader->asked, COMPLETION_NO_DEADLINE) && reader->call) {
		reader->result = reader->call(reader->argument);
		reader->error = errno;
		completion_post(&reader->done);
	}
	return NULL;
}

static bool start_reader(struct guard_reader *reader)
{
	return reader->tid || (pthread_create(&reader->thread, NULL, run_reader, reader) == 0 &&
			       completion_wait(&reader->done, COMPLETION_NO_DEADLINE));
}

void guard_deinit(struct guard *guard)
{
	if (guard->kicking)
		timer_delete(guard->kick_timer);
	if (!guard->reader.tid)
		return;
	guard->reader.call = NULL;
	completion_post(&guard->reader.asked);
	pthread_join(guard->reader.thread, NULL);
}

void guard_set_tracing(bool tracing)
{
	if (own)
		own->tracing = tracing;
}

static void detach_if_abandoned(struct guard *guard)
{
	if (!(atomic_load(&guard->state) & ABANDONED))
		return;
	own = NULL;
	guard->detach_all();
	own = guard;
}

ssize_t guard_call(pid_t tid, ssize_t (*call)(void *argument), void *argument)
{
	struct guard_reader *reader = own && own->tracing && start_reader(&own->reader) ? &own->reader : NULL;
	ssize_t result;

	guard_enter(tid);
	if (reader) {
		reader->call = call;
		reader->argument = argument;
		atomic_store(&own->caller, reader->tid);
		completion_post(&reader->asked);
		while (!completion_wait(&reader->done, clock_now_ns() + DETACH_INTERVAL_NS))
			detach_if_abandoned(own);
		atomic_store(&own->caller, own->own_tid);
		result = reader->result;
		errno = reader->error;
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
	if (own && (atomic_fetch_add(&own->state, 1) & ABANDONED)) {
		own = NULL;
		pthread_exit(NULL);
	}
}

uint64_t guard_current_call(struct guard *guard)
{
	uint64_t state = atomic_load(&guard->state);

	return state & 1 ? state : 0;
}

/* Detaches inside the handler, because no other code of this thread runs until its call returns. */
static void on_kick(int signal UNUSED)
{
	int cause = errno;

	if (own && atomic_load(&own->resumable))
		detach_if_abandoned(own);
	errno = cause;
}

static void start_kicking(struct guard *guard)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = KICK_SIGNAL };

	event._sigev_un._tid = guard->own_tid;
	sigaction(KICK_SIGNAL, &(struct sigaction){ .sa_handler = on_kick, .sa_flags = SA_RESTART }, NULL);
	guard->kicking = timer_create(CLOCK_MONOTONIC, &event, &guard->kick_timer) == 0;
	if (guard->kicking)
		timer_settime(guard->kick_timer, 0,
			      &(struct itimerspec){ clock_timespec(DETACH_INTERVAL_NS), clock_timespec(1) },
			      NULL);
}

bool guard_abandon(struct guard *guard, uint64_t call)
{
	if (!call || !atomic_compare_exchange_strong(&guard->state, &call, call | ABANDONED))
		return false;
	if (atomic_load(&guard->resumable))
		start_kicking(guard);
	return true;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/worker.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/interrupts.h"
#include "sampler/syscall_restart.h"
#include "sampler/target_set.h"
#include "sampler/tick.h"

/* The watchdog looks at a worker that is overdue by between one and two of these. */
#define WATCHDOG_NS (20 * NS_PER_MS)
#define RESPAWN_TIMEOUT_NS (200 * NS_PER_MS)
#define UNEXPECTED_NS (100 * NS_PER_MS)
#define DETACH_TIMEOUT_NS NS_PER_S

enum {
	MAX_RETAKES = 8,	  /* of one wait */
	WARM_SCRATCH = 128 << 10, /* no page fault should lengthen a stop */
};

static void feed_watchdog(struct worker_shared *shared, int64_t due_ns)
{
	if (shared->watchdog_ns >= due_ns + WATCHDOG_NS)
		return;
	shared->watchdog_ns = due_ns + 2 * WATCHDOG_NS;

	struct itimerspec timer = { clock_timespec(WATCHDOG_NS / 2), clock_timespec(shared->watchdog_ns) };

	timerfd_settime(shared->watchdog_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void grant(struct sampler_state *sampler, const struct retry_request *request)
{
	struct target_thread *thread = target_set_find_thread(sampler, request->tid);

	if (!thread)
		return;
	thread->process->maps_wrong |= request->kind == RETRY_MAPS;

	/* A sleeper that an interrupt sampled is on its way back into the same wait. */
	bool asleep = thread->sample_valid || (thread->just_detached && thread->state == SAMPLE_BLOCKED);

	if ((!asleep && !sampler->options.once) || thread->retakes >= MAX_RETAKES)
		return;
	thread->retakes++;
	thread->requests |= 1U << request->kind;
	target_set_move(sampler, thread, TIER_HOT);
}

static void take_requests(struct worker_shared *shared)
{
	for (struct retry_request *request = atomic_exchange(&shared->requests, NULL), *next; request;
	     request = next) {
		next = request->next;
		grant(&shared->state, request);
		free(request);
	}
}

void worker_reap_abandoned(struct worker_shared *shared)
{
	for (size_t i = shared->abandoned.count; i-- > 0;) {
		struct worker *worker = shared->abandoned.items[i];
		bool gone = atomic_load(&worker->outcome) != WORKER_BUSY;

		if (worker->counted_as_stuck && atomic_load(&worker->unstuck)) {
			struct target_process *process =
				target_set_find_process(&shared->state, worker->stuck_on);

			if (process && process->stuck_workers)
				process->stuck_workers--;
			shared->state.stuck_workers--;
			worker->counted_as_stuck = false;
		}
		if (gone) {
			array_swap_out(&shared->abandoned, i);
			worker_destroy(worker);
		}
	}
}

/* An exec waits until its siblings are reaped, and the stuck worker may be waiting for that exec. */
static void reap_orphaned_tracees(struct worker_shared *shared)
{
	if (!shared->state.stuck_workers)
		shared->orphaned_tracees.count = 0;
	for (size_t i = shared->orphaned_tracees.count; i-- > 0;)
		if (tracer_reap(shared->orphaned_tracees.items[i]) == TRACER_NOT_TRACED)
			array_swap_out(&shared->orphaned_tracees, i);
}

static void take_tick(struct worker_shared *shared, int64_t now_ns)
{
	struct sampler_state *sampler = &shared->state;

	while (shared->targets.count)
		target_set_add_target(sampler, shared->targets.items[--shared->targets.count]);
	/* An exec can make a thread stop under an id that nobody expects, and unannounced. */
	if (now_ns - shared->served_ns > UNEXPECTED_NS) {
		shared->served_ns = now_ns;
		interrupts_serve(sampler);
	}
	worker_reap_abandoned(shared);
	reap_orphaned_tracees(shared);
	take_requests(shared);
	tick_take(sampler, now_ns);
	tick_timer_advance(&shared->timer, now_ns, sampler->tick_ended_ns, &sampler->counts);
}

/* Leaving means waiting for the pending stops without taking ticks, so a moment with none is best. */
static bool must_respawn(const struct sampler_state *sampler)
{
	return sampler->respawn_ns &&
	       (!sampler->pending.count || sampler->tick_ns - sampler->respawn_ns > RESPAWN_TIMEOUT_NS);
}

static enum worker_outcome take_ticks(struct worker *worker)
{
	struct worker_shared *shared = worker->shared;
	struct sampler_state *sampler = &shared->state;

	while (atomic_load(&worker->order) == WORKER_RUN && !must_respawn(sampler)) {
		int64_t now_ns = clock_now_ns(), due_ns = shared->timer.due_ns;

		if (shared->end_ns && now_ns >= shared->end_ns && sampler->counts.ticks)
			return WORKER_TIME_UP;
		if (now_ns >= due_ns) {
			feed_watchdog(shared, now_ns);
			take_tick(shared, now_ns);
			if (!sampler->target_count && !sampler->cgroup)
				return WORKER_TARGETS_GONE;
			continue;
		}
		if (shared->end_ns > now_ns)
			due_ns = MIN(due_ns, shared->end_ns);
		feed_watchdog(shared, due_ns);
		if (tracer_wait(due_ns, sampler->pending.count))
			interrupts_serve(sampler);
	}
	return WORKER_LEFT;
}

static void leave(struct worker *worker, enum worker_outcome outcome)
{
	int wake_fd = worker->shared->wake_fd;

	atomic_store(&worker->outcome, outcome);
	eventfd_write(wake_fd, 1);
}

/* The shift is another's by now.  But a thread that was let go without repair might see an EINTR. */
static void leave_abandoned(void *argument)
{
	struct worker *worker = argument;
	int64_t deadline_ns = clock_now_ns() + DETACH_TIMEOUT_NS;

	atomic_store(&worker->unstuck, true);
	/* SIGCHLD is the next worker's by now. */
	while (syscall_restart_release_stopped() && clock_now_ns() < deadline_ns)
		usleep(200);
	leave(worker, WORKER_LEFT);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct sampler_state *sampler = &worker->shared->state;

	pthread_setname_np(pthread_self(), "wprof-sampler");
	guard_adopt(&worker->guard);
	pthread_cleanup_push(leave_abandoned, worker);

	enum worker_outcome outcome = take_ticks(worker);

	if (outcome != WORKER_LEFT || atomic_load(&worker->order) == WORKER_FINISH) {
		sampler->ended_ns = clock_now_ns();
		tick_finish(sampler);
	}
	interrupts_drain(sampler);
	leave(worker, outcome);
	pthread_cleanup_pop(false);
	return NULL;
}

struct worker *worker_create(struct worker_shared *shared)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));

	worker->shared = shared;
	worker->guard.detach_all = syscall_restart_release_stopped;
	worker->scratch = memset(xmalloc(SNAPSHOT_MAX_BYTES), 0, WARM_SCRATCH);
	shared->state.scratch = worker->scratch;
	shared->state.respawn_ns = 0;
	shared->watchdog_ns = 0;
	feed_watchdog(shared, clock_now_ns());
	if (pthread_create(&worker->thread, NULL, work, worker) == 0)
		return worker;
	shared->state.scratch = NULL;
	free(worker->scratch);
	free(worker);
	return NULL;
}

void worker_give_order(struct worker *worker, enum worker_order order)
{
	if (atomic_exchange(&worker->order, order) != order)
		tracer_wake(worker->thread);
}

void worker_destroy(struct worker *worker)
{
	pthread_join(worker->thread, NULL);
	guard_deinit(&worker->guard);
	free(worker->scratch);
	free(worker);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/worker.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/behaviour.h"
#include "sampler/interrupts.h"
#include "sampler/maps_cache.h"
#include "sampler/perf_sampling.h"
#include "sampler/syscall_restart.h"
#include "sampler/target_set.h"
#include "sampler/target_thread.h"
#include "sampler/tick.h"

/* The watchdog checks a worker that is overdue by between one and two of these. */
#define WATCHDOG_NS (20 * NS_PER_MS)
#define RESPAWN_TIMEOUT_NS (200 * NS_PER_MS)
#define UNEXPECTED_STOPS_NS (100 * NS_PER_MS)
#define DETACH_TIMEOUT_NS NS_PER_S
#define DETACH_POLL_US 200

/* This much of the scratch memory is touched in advance, so that no page fault lengthens a stop. */
enum { WARM_SCRATCH = 128 << 10 };

static void feed_watchdog(struct worker_shared *shared, int64_t due_ns)
{
	if (shared->watchdog_ns >= due_ns + WATCHDOG_NS)
		return;
	shared->watchdog_ns = due_ns + 2 * WATCHDOG_NS;

	struct itimerspec timer = { clock_timespec(WATCHDOG_NS / 2), clock_timespec(shared->watchdog_ns) };

	timerfd_settime(shared->watchdog_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void take_requests(struct worker_shared *shared)
{
	for (struct retry_request *request = atomic_exchange(&shared->requests, NULL), *next; request;
	     request = next) {
		struct target_thread *thread = sampler_state_thread(&shared->state, request->tid);

		if (thread && request->kind == RETRY_MAPS)
			maps_cache_invalidate(thread->process);
		if (thread && request->kind == RETRY_INTERRUPT)
			behaviour_note_deep_stack(&shared->state, thread);
		if (thread && (request->kind != RETRY_INTERRUPT || shared->state.policy.once) &&
		    target_thread_accept_retry(&shared->state, thread, request->kind))
			target_set_move(&shared->state, thread, TIER_HOT);
		next = request->next;
		free(request);
	}
}

static void destroy(struct worker *worker)
{
	pthread_join(worker->thread, NULL);
	guard_deinit(&worker->guard);
	free(worker->scratch);
	free(worker);
}

void worker_reap_abandoned(struct worker_shared *shared)
{
	for (size_t i = shared->abandoned.count; i-- > 0;) {
		struct worker *worker = shared->abandoned.items[i];
		bool gone = atomic_load(&worker->outcome) != WORKER_BUSY;

		if (worker->counted_as_stuck && atomic_load(&worker->unstuck)) {
			struct target_process *process =
				sampler_state_process(&shared->state, worker->stuck_pid);

			if (process && process->stuck_workers)
				process->stuck_workers--;
			stuck_end(worker->stuck_read);
			shared->state.stuck_workers--;
			worker->counted_as_stuck = false;
		}
		if (gone) {
			array_swap_out(&shared->abandoned, i);
			destroy(worker);
		}
	}
}

/* An exec waits for its traced siblings to be reaped, and a stuck worker may wait for it (exec_chain.c). */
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
		target_set_add_process(sampler, shared->targets.items[--shared->targets.count], true);
	/* After an exec, a thread can stop under an id that is not awaited, and with no SIGCHLD. */
	if (now_ns - shared->served_ns > UNEXPECTED_STOPS_NS) {
		shared->served_ns = now_ns;
		interrupts_serve(sampler);
	}
	worker_reap_abandoned(shared);
	reap_orphaned_tracees(shared);
	take_requests(shared);
	tick_take(sampler, now_ns);
	exec_reaper_disarm(&sampler->reaper);
	tick_timer_advance(&shared->timer, now_ns, sampler->tick_ended_ns, &sampler->counts);
}

/* A worker takes no ticks while it waits for its last stops, so it prefers to exit when none is due. */
static bool must_respawn(const struct sampler_state *sampler)
{
	return sampler->respawn_ns &&
	       (!sampler->traced.count || sampler->tick_ns - sampler->respawn_ns > RESPAWN_TIMEOUT_NS);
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
			if (!sampler->root_count && !sampler->cgroup && !sampler->names.count)
				return WORKER_TARGETS_GONE;
			continue;
		}
		if (shared->end_ns > now_ns)
			due_ns = MIN(due_ns, shared->end_ns);
		feed_watchdog(shared, due_ns);
		if (sampler->follow_up.due_ns && now_ns >= sampler->follow_up.due_ns) {
			perf_sampling_follow_up(sampler, false);
			continue;
		}
		if (sampler->follow_up.due_ns)
			due_ns = MIN(due_ns, sampler->follow_up.due_ns);
		if (tracer_wait(due_ns, sampler->traced.count))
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

/*
 * The watchdog has replaced this worker.  Before it exits, it must still repair the system calls
 * of the threads that it has interrupted, or they could fail with EINTR.
 */
static void leave_abandoned(void *argument)
{
	struct worker *worker = argument;
	int64_t deadline_ns = clock_now_ns() + DETACH_TIMEOUT_NS;

	atomic_store(&worker->unstuck, true);
	/* The new worker takes every SIGCHLD, so this one has to poll. */
	while (syscall_restart_release_stopped() && clock_now_ns() < deadline_ns)
		usleep(DETACH_POLL_US);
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
	} else if (atomic_load(&worker->order) == WORKER_PAUSE) {
		tick_pause(sampler);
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

/* A worker's tracees are detached by its exit, and its scratch memory goes with it. */
static void take_back_state(struct worker_shared *shared)
{
	interrupts_forget_all(&shared->state);
	exec_reaper_disarm(&shared->state.reaper);
	shared->state.scratch = NULL;
	timerfd_settime(shared->watchdog_fd, 0, &(struct itimerspec){ 0 }, NULL);
}

void worker_destroy(struct worker *worker)
{
	struct worker_shared *shared = worker->shared;

	destroy(worker);
	take_back_state(shared);
}

void worker_abandon(struct worker *worker)
{
	struct worker_shared *shared = worker->shared;
	struct sampler_state *sampler = &shared->state;
	pid_t id = atomic_load(&worker->guard.tid);
	const struct target_thread *thread = sampler_state_thread(sampler, id);
	struct target_process *process = thread ? thread->process : sampler_state_process(sampler, id);

	if (process) {
		AUTO_CLOSE int threads = proc_open(process->pid, 0, "task");

		process->stuck_workers++;
		worker->stuck_pid = process->pid;
		worker->stuck_read = stuck_begin(process->pid, STUCK_MEMORY);
		/* A thread that was killed during its sample is no longer awaited, but still traced. */
		proc_list_ids(threads, 0, &shared->orphaned_tracees);
	}
	sampler->stuck_workers++;
	worker->counted_as_stuck = true;
	array_each(traced, &sampler->traced)
		array_push(&shared->orphaned_tracees, (*traced)->tid);
	array_push(&shared->abandoned, worker);
	take_back_state(shared);
}

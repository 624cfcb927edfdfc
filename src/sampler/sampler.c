/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sampler's interface, and the watchdog: a thread that replaces a worker that has exited or is stuck. */
#include "sampler/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/perf_sampling.h"
#include "sampler/target_set.h"
#include "sampler/tick.h"
#include "sampler/tracer.h"
#include "sampler/worker.h"

/* With this many workers stuck, or if no thread can be started, sampling waits and tries again. */
enum { MAX_ABANDONED = 64, RETRY_MS = 100 };

struct sampler {
	struct worker_shared shared;
	pthread_t watchdog;
	bool started;
	int end_fd, paused_fd;
	_Atomic enum worker_order order;
	atomic_bool pause_awaited, targets_gone;

	/* The watchdog's own: */
	struct worker *worker;
	uint64_t suspect_read; /* the worker's guarded call at the last check */
};

static bool kernel_has_schedstat(void)
{
	struct task_times times;
	char text[80];

	return proc_read(getpid(), 0, "schedstat", text, sizeof(text)) > 0 &&
	       task_parse_times(text, &times) && times.timeslices > 0;
}

static bool kernel_has_children(void)
{
	AUTO_CLOSE int fd = proc_open(getpid(), getpid(), "children");

	return fd >= 0;
}

static bool init_state(struct sampler_state *state, const struct sampler_options *options,
		       struct error *error)
{
	state->options = *options;
	state->policy = policy_for_mode(options->mode, options->once);
	state->period_ns = NS_PER_S / options->rate_hz;
	state->has_schedstat = kernel_has_schedstat();
	state->has_children_file = kernel_has_children();
	state->budget = budget_initial();
	fd_cache_init(&state->files);
	target_set_init(state);
	system_load_init(&state->load);
	if (!state->has_schedstat)
		sampler_state_notice(
			state, NOTICE_NO_SCHEDSTAT,
			"this kernel has no schedstat files (CONFIG_SCHED_INFO), so sampling costs more, "
			"and time spent waiting for CPU counts as running");
	if (!tracer_works())
		return error_set(error, "this kernel is too old: wprof needs Linux 4.11 or later");
	return perf_sampling_init(state, error);
}

struct sampler *sampler_create(const struct sampler_options *options, struct error *error)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));
	struct worker_shared *shared = &sampler->shared;

	shared->watchdog_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	exec_reaper_init(&shared->state.reaper);
	shared->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	shared->state.events.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sampler->end_fd = eventfd(0, EFD_CLOEXEC);
	sampler->paused_fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	if (init_state(&shared->state, options, error) &&
	    (sampler->paused_fd >= 0 || error_errno(error, "cannot set up sampling")))
		return sampler;
	sampler_destroy(sampler);
	return NULL;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;

	struct worker_shared *shared = &sampler->shared;
	struct sampler_state *state = &shared->state;

	for (struct event *event = event_queue_take(&state->events); event;)
		event = event_destroy(&state->events, event);
	for (struct retry_request *request = shared->requests, *next; request; request = next) {
		next = request->next;
		free(request);
	}
	perf_access_deinit(&state->perf);
	system_load_deinit(&state->load);
	array_deinit(&state->traced);
	array_deinit(&state->follow_up.tids);
	target_set_deinit(state);
	array_deinit(&shared->targets);
	array_deinit(&shared->orphaned_tracees);
	auto_close(&shared->watchdog_fd);
	exec_reaper_deinit(&state->reaper);
	auto_close(&state->events.wake_fd);
	auto_close(&sampler->end_fd);
	auto_close(&sampler->paused_fd);
	/* A stuck worker will use `shared` and its wake_fd if its read ever returns. */
	if (sampler->shared.abandoned.count)
		return;
	array_deinit(&sampler->shared.abandoned);
	auto_close(&shared->wake_fd);
	free(sampler);
}

/* A worker is stuck if two checks find it asleep in the same read, and not just waiting for CPU. */
static void check_worker(struct sampler *sampler)
{
	struct worker *worker = sampler->worker;
	uint64_t call = guard_current_call(&worker->guard), before = sampler->suspect_read;
	struct task_stat stat;

	sampler->suspect_read = call;
	if (!call || call != before || !task_read_stat(getpid(), atomic_load(&worker->guard.caller), &stat) ||
	    stat.state == 'R')
		return;
	if (guard_abandon(&worker->guard, call)) {
		worker_abandon(worker);
		sampler->worker = NULL;
	}
}

static void wait_for_wakeup(struct sampler *sampler, int timeout_ms)
{
	struct pollfd fds[] = { { sampler->shared.wake_fd, POLLIN, 0 },
				{ sampler->shared.watchdog_fd, POLLIN, 0 },
				{ sampler->shared.state.reaper.timer_fd, POLLIN, 0 } };
	eventfd_t count;

	poll(fds, COUNT_OF(fds), timeout_ms);
	eventfd_read(fds[0].fd, &count);
	if (eventfd_read(fds[2].fd, &count) == 0 && sampler->worker)
		exec_reaper_run(&sampler->shared.state.reaper, &sampler->worker->guard);
	if (eventfd_read(fds[1].fd, &count) == 0 && sampler->worker)
		check_worker(sampler);
}

/* Runs one worker until it ends or is abandoned. */
static enum worker_outcome run_worker(struct sampler *sampler)
{
	sampler->worker =
		sampler->shared.abandoned.count < MAX_ABANDONED ? worker_create(&sampler->shared) : NULL;
	if (!sampler->worker)
		wait_for_wakeup(sampler, RETRY_MS);

	while (sampler->worker) {
		struct worker *worker = sampler->worker;
		enum worker_outcome outcome = atomic_load(&worker->outcome);
		enum worker_order order = atomic_load(&sampler->order);

		if (outcome != WORKER_BUSY) {
			worker_destroy(worker);
			sampler->worker = NULL;
			return outcome;
		}
		if (order != WORKER_RUN)
			worker_give_order(worker, order);
		wait_for_wakeup(sampler, -1);
	}
	return WORKER_LEFT;
}

static void wait_while_paused(struct sampler *sampler)
{
	while (atomic_load(&sampler->order) == WORKER_PAUSE) {
		if (atomic_exchange(&sampler->pause_awaited, false))
			eventfd_write(sampler->paused_fd, 1);
		wait_for_wakeup(sampler, -1);
	}
}

static bool is_over(const struct sampler *sampler)
{
	const struct worker_shared *shared = &sampler->shared;

	/* If each new worker gets stuck too, none of them notices that the time is up. */
	bool overdue = shared->end_ns && clock_now_ns() > shared->end_ns + NS_PER_S;

	return shared->state.ended_ns || overdue || atomic_load(&sampler->order) == WORKER_FINISH;
}

static void *run_watchdog(void *argument)
{
	struct sampler *sampler = argument;
	struct worker_shared *shared = &sampler->shared;
	enum worker_outcome outcome;

	pthread_setname_np(pthread_self(), "wprof-watchdog");
	tick_timer_claim_priority();
	do {
		outcome = run_worker(sampler);
		wait_while_paused(sampler);
		worker_reap_abandoned(shared);
	} while (!is_over(sampler));

	tick_report_end(&shared->state, shared->state.ended_ns ?: clock_now_ns());
	atomic_store(&sampler->targets_gone, outcome == WORKER_TARGETS_GONE);
	eventfd_write(sampler->end_fd, 1);
	eventfd_write(sampler->paused_fd, UINT32_MAX);
	return NULL;
}

int64_t sampler_start(struct sampler *sampler, const struct sampler_targets *targets, struct error *error)
{
	struct worker_shared *shared = &sampler->shared;
	struct sampler_state *state = &shared->state;
	int64_t now_ns = clock_now_ns();

	array_each(pid, targets->pids)
		array_push(&shared->targets, *pid);
	state->command = targets->command;
	tracer_set_command(targets->command);
	state->cgroup = targets->cgroup;
	state->names = targets->names;
	state->start_ns = state->tick_ns = now_ns; /* the roots are added before the first tick begins */
	shared->end_ns = state->options.duration_ns ? now_ns + state->options.duration_ns : 0;
	tick_timer_init(&shared->timer, state->options.rate_hz, now_ns);

	errno = pthread_create(&sampler->watchdog, NULL, run_watchdog, sampler);
	sampler->started = errno == 0;
	if (!sampler->started)
		error_errno(error, "cannot start the sampler thread");
	return sampler->started ? now_ns : -1;
}

static void give_order(struct sampler *sampler, enum worker_order order)
{
	atomic_store(&sampler->order, order);
	eventfd_write(sampler->shared.wake_fd, 1);
}

void sampler_pause(struct sampler *sampler)
{
	eventfd_t count;

	if (!sampler->started)
		return;
	atomic_store(&sampler->pause_awaited, true);
	give_order(sampler, WORKER_PAUSE);
	eventfd_read(sampler->paused_fd, &count);
}

void sampler_resume(struct sampler *sampler)
{
	give_order(sampler, WORKER_RUN);
}

void sampler_stop(struct sampler *sampler)
{
	if (!sampler->started)
		return;
	give_order(sampler, WORKER_FINISH);
	pthread_join(sampler->watchdog, NULL);
	sampler->started = false;
}

int sampler_end_fd(const struct sampler *sampler)
{
	return sampler->end_fd;
}

bool sampler_targets_gone(const struct sampler *sampler)
{
	return atomic_load(&sampler->targets_gone);
}

struct event_queue *sampler_events(struct sampler *sampler)
{
	return &sampler->shared.state.events;
}

void sampler_request(struct sampler *sampler, pid_t tid, enum retry_hint kind)
{
	struct retry_request *request = xmalloc(sizeof(*request));

	*request = (struct retry_request){ atomic_load(&sampler->shared.requests), tid, kind };
	while (!atomic_compare_exchange_weak(&sampler->shared.requests, &request->next, request))
		continue;
}

int sampler_command_status(void)
{
	return tracer_command_status();
}

int64_t sampler_target_cpu_ns(const struct sampler *sampler)
{
	return MAX(sampler->shared.state.target_cpu_ticks, 0) * task_clock_tick_ns();
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The supervisor: a thread that starts workers, and replaces one that has left or is stuck. */
#include "sampler/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/interrupts.h"
#include "sampler/tick.h"
#include "sampler/watchlist.h"
#include "sampler/worker.h"

enum { MAX_DISMISSED = 64, LEAST_PERF_CLOCKS = 16, MOST_PERF_CLOCKS = 512, RETRY_MS = 100 };

struct sampler {
	struct shift shift;
	pthread_t supervisor;
	bool supervised;
	int end_fd, paused_fd;
	_Atomic enum worker_order order;
	atomic_bool pause_awaited, targets_gone;

	/* The supervisor's own: */
	struct worker *worker;
	uint64_t suspect_call; /* where the worker was at the watchdog's last look */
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

static bool prepare_capture(struct capture *capture, const struct sampler_options *options,
			    struct error *error)
{
	struct error refusal;

	capture->options = *options;
	capture->period_ns = NS_PER_S / options->rate_hz;
	capture->has_schedstat = kernel_has_schedstat();
	capture->has_children = kernel_has_children();
	fd_cache_init(&capture->files);
	watchlist_init(capture);
	tick_init(capture);
	if (!capture->has_schedstat)
		capture_notice(
			capture, NOTICE_NO_SCHEDSTAT,
			"this kernel has no schedstat files (CONFIG_SCHED_INFO), so sampling costs more, "
			"and time spent waiting for a processor counts as running");

	capture->perf_clocks_left =
		(size_t)CLAMP(capture->files.spare / 8, LEAST_PERF_CLOCKS, MOST_PERF_CLOCKS);
	capture->files.spare = MAX(capture->files.spare - (long)capture->perf_clocks_left, 0);
	if (!tracer_works())
		return error_set(error, "this kernel is too old: wprof needs Linux 4.11 or later");
	if (options->mode == CAPTURE_PASSIVE || (options->once && options->mode != CAPTURE_PERF))
		return true;
	return perf_access_init(&capture->perf, &refusal) || options->mode != CAPTURE_PERF ||
	       error_set(error, "--capture perf cannot work: %s", refusal.message);
}

struct sampler *sampler_create(const struct sampler_options *options, struct error *error)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));
	struct shift *shift = &sampler->shift;

	shift->watchdog_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	shift->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sampler->end_fd = eventfd(0, EFD_CLOEXEC);
	sampler->paused_fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	if (prepare_capture(&shift->capture, options, error) &&
	    (sampler->paused_fd >= 0 || error_errno(error, "cannot set up sampling")))
		return sampler;
	sampler_destroy(sampler);
	return NULL;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;

	struct shift *shift = &sampler->shift;
	struct capture *capture = &shift->capture;

	for (struct event *event = event_queue_take(&capture->events); event;)
		event = event_destroy(&capture->events, event);
	for (struct request *request = shift->requests, *next; request; request = next) {
		next = request->next;
		free(request);
	}
	perf_access_deinit(&capture->perf);
	system_load_deinit(&capture->load);
	array_deinit(&capture->pending);
	watchlist_deinit(capture);
	array_deinit(&shift->targets);
	array_deinit(&shift->strays);
	auto_close(&shift->watchdog_fd);
	auto_close(&sampler->end_fd);
	auto_close(&sampler->paused_fd);
	/* A worker that is still stuck will want its shift and its bell, if it ever returns. */
	if (sampler->shift.dismissed.count)
		return;
	array_deinit(&sampler->shift.dismissed);
	auto_close(&shift->bell_fd);
	free(sampler);
}

/* The worker's threads are released by its exit, and its scratch memory goes with it. */
static void take_over_from_worker(struct sampler *sampler)
{
	struct capture *capture = &sampler->shift.capture;

	while (capture->pending.count)
		interrupts_forget(capture, *array_last(&capture->pending));
	capture->scratch = NULL;
	sampler->worker = NULL;
	timerfd_settime(sampler->shift.watchdog_fd, 0, &(struct itimerspec){ 0 }, NULL);
}

static struct process *process_of(const struct capture *capture, pid_t id)
{
	const struct subject *subject = watchlist_find_subject(capture, id);

	return subject ? subject->process : watchlist_find_process(capture, id);
}

static void dismiss_worker(struct sampler *sampler)
{
	struct capture *capture = &sampler->shift.capture;
	struct worker *worker = sampler->worker;
	struct process *process = process_of(capture, atomic_load(&worker->guard.tid));

	if (process) {
		AUTO_CLOSE int threads = proc_open(process->pid, 0, "task");

		worker->stuck_on = process->pid;
		process->stalls++;
		/* A thread that was killed during its sample is no longer awaited, but still traced. */
		proc_list_ids(threads, 0, &sampler->shift.strays);
	}
	capture->stalls++;
	worker->holds_up = true;
	array_each(subject, &capture->pending)
		array_push(&sampler->shift.strays, (*subject)->tid);
	array_push(&sampler->shift.dismissed, worker);
	take_over_from_worker(sampler);
}

/* Stuck means asleep in the same call at two looks.  A worker that only lacks a processor is not. */
static void check_worker(struct sampler *sampler)
{
	struct worker *worker = sampler->worker;
	uint64_t call = guard_current_call(&worker->guard), before = sampler->suspect_call;
	struct task_stat stat;

	sampler->suspect_call = call;
	if (!call || call != before || !task_read_stat(getpid(), atomic_load(&worker->guard.caller), &stat) ||
	    stat.state == 'R')
		return;
	if (guard_abandon(&worker->guard, call))
		dismiss_worker(sampler);
}

static void await_news(struct sampler *sampler, int timeout_ms)
{
	struct pollfd fds[] = { { sampler->shift.bell_fd, POLLIN, 0 },
				{ sampler->shift.watchdog_fd, POLLIN, 0 } };
	eventfd_t count;

	poll(fds, COUNT_OF(fds), timeout_ms);
	eventfd_read(fds[0].fd, &count);
	if (eventfd_read(fds[1].fd, &count) == 0 && sampler->worker)
		check_worker(sampler);
}

/* Runs one worker until it ends or is dismissed. */
static enum worker_outcome employ_worker(struct sampler *sampler)
{
	sampler->worker =
		sampler->shift.dismissed.count < MAX_DISMISSED ? worker_create(&sampler->shift) : NULL;
	if (!sampler->worker)
		await_news(sampler, RETRY_MS);

	while (sampler->worker) {
		struct worker *worker = sampler->worker;
		enum worker_outcome outcome = atomic_load(&worker->outcome);
		enum worker_order order = atomic_load(&sampler->order);

		if (outcome != WORKER_BUSY) {
			worker_destroy(worker);
			take_over_from_worker(sampler);
			return outcome;
		}
		if (order != WORKER_GO_ON)
			worker_give_order(worker, order);
		await_news(sampler, -1);
	}
	return WORKER_LEFT;
}

static void sit_out_pause(struct sampler *sampler)
{
	while (atomic_load(&sampler->order) == WORKER_PAUSE) {
		if (atomic_exchange(&sampler->pause_awaited, false))
			eventfd_write(sampler->paused_fd, 1);
		await_news(sampler, -1);
	}
}

static bool is_over(const struct sampler *sampler)
{
	const struct shift *shift = &sampler->shift;

	/* Workers may be getting stuck one after another. */
	bool overdue = shift->end_ns && clock_now_ns() > shift->end_ns + NS_PER_S;

	return shift->capture.ended_ns || overdue || atomic_load(&sampler->order) == WORKER_FINISH;
}

static void *supervise(void *argument)
{
	struct sampler *sampler = argument;
	struct shift *shift = &sampler->shift;
	enum worker_outcome outcome;

	pthread_setname_np(pthread_self(), "wprof-watchdog");
	ticker_claim_priority();
	do {
		outcome = employ_worker(sampler);
		sit_out_pause(sampler);
		worker_clear_stalls(shift);
	} while (!is_over(sampler));

	int64_t end_ns = shift->capture.ended_ns ?: clock_now_ns();

	tick_report(&shift->capture, end_ns, shift->capture.tick_probe_data);
	watchlist_clear(&shift->capture, end_ns);
	tick_report(&shift->capture, end_ns, NULL);
	atomic_store(&sampler->targets_gone, outcome == WORKER_TARGETS_GONE);
	eventfd_write(sampler->end_fd, 1);
	eventfd_write(sampler->paused_fd, UINT32_MAX);
	return NULL;
}

int64_t sampler_start(struct sampler *sampler, const struct sampler_targets *targets, struct error *error)
{
	struct shift *shift = &sampler->shift;
	struct capture *capture = &shift->capture;
	int64_t now_ns = clock_now_ns();

	array_each(pid, targets->pids)
		array_push(&shift->targets, *pid);
	capture->command = targets->command;
	tracer_set_command(targets->command);
	capture->cgroup = targets->cgroup;
	capture->start_ns = capture->tick_ns = now_ns;
	shift->end_ns = capture->options.duration_ns ? now_ns + capture->options.duration_ns : 0;
	ticker_init(&shift->ticker, capture->options.rate_hz, now_ns);

	errno = pthread_create(&sampler->supervisor, NULL, supervise, sampler);
	sampler->supervised = errno == 0;
	if (!sampler->supervised)
		error_errno(error, "cannot start the sampling thread");
	return sampler->supervised ? now_ns : -1;
}

static void give_order(struct sampler *sampler, enum worker_order order)
{
	atomic_store(&sampler->order, order);
	eventfd_write(sampler->shift.bell_fd, 1);
}

void sampler_pause(struct sampler *sampler)
{
	eventfd_t count;

	if (!sampler->supervised)
		return;
	atomic_store(&sampler->pause_awaited, true);
	give_order(sampler, WORKER_PAUSE);
	eventfd_read(sampler->paused_fd, &count);
}

void sampler_resume(struct sampler *sampler)
{
	give_order(sampler, WORKER_GO_ON);
}

void sampler_stop(struct sampler *sampler)
{
	if (!sampler->supervised)
		return;
	give_order(sampler, WORKER_FINISH);
	pthread_join(sampler->supervisor, NULL);
	sampler->supervised = false;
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
	return &sampler->shift.capture.events;
}

void sampler_request(struct sampler *sampler, pid_t tid, enum retry_hint kind)
{
	struct request *request = xmalloc(sizeof(*request));

	*request = (struct request){ atomic_load(&sampler->shift.requests), tid, kind };
	while (!atomic_compare_exchange_weak(&sampler->shift.requests, &request->next, request))
		continue;
}

int sampler_command_status(void)
{
	return tracer_command_status();
}

int64_t sampler_target_cpu_ns(const struct sampler *sampler)
{
	return MAX(sampler->shift.capture.target_cpu_ticks, 0) * NS_PER_S / sysconf(_SC_CLK_TCK);
}

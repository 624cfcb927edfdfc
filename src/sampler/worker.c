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
#include "sampler/tick.h"
#include "sampler/watchlist.h"

/* The watchdog looks at a worker that is overdue by between one and two of these. */
#define WATCHDOG_NS (20 * NS_PER_MS)
#define RENEW_NS (200 * NS_PER_MS)
#define UNEXPECTED_NS (100 * NS_PER_MS)
#define FAREWELL_NS NS_PER_S

enum {
	MAX_RETAKES = 8,	  /* of one wait */
	WARM_SCRATCH = 128 << 10, /* no page fault should lengthen a stop */
};

static void feed_watchdog(struct shift *shift, int64_t due_ns)
{
	if (shift->watchdog_ns >= due_ns + WATCHDOG_NS)
		return;
	shift->watchdog_ns = due_ns + 2 * WATCHDOG_NS;

	struct itimerspec timer = { clock_timespec(WATCHDOG_NS / 2), clock_timespec(shift->watchdog_ns) };

	timerfd_settime(shift->watchdog_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void grant(struct capture *capture, const struct request *request)
{
	struct subject *subject = watchlist_find_subject(capture, request->tid);

	if (!subject)
		return;
	subject->process->maps_wrong |= request->kind == RETRY_MAPS;

	/* A sleeper that an interrupt sampled is on its way back into the same wait. */
	bool asleep = subject->standing || (subject->released && subject->state == SAMPLE_BLOCKED);

	if ((!asleep && !capture->options.once) || subject->retakes >= MAX_RETAKES)
		return;
	subject->retakes++;
	subject->requests |= 1U << request->kind;
	watchlist_set_heat(capture, subject, HEAT_HOT);
}

static void take_requests(struct shift *shift)
{
	for (struct request *request = atomic_exchange(&shift->requests, NULL), *next; request;
	     request = next) {
		next = request->next;
		grant(&shift->capture, request);
		free(request);
	}
}

void worker_clear_stalls(struct shift *shift)
{
	for (size_t i = shift->dismissed.count; i-- > 0;) {
		struct worker *worker = shift->dismissed.items[i];
		bool gone = atomic_load(&worker->outcome) != WORKER_BUSY;

		if (worker->holds_up && atomic_load(&worker->unstuck)) {
			struct process *process = watchlist_find_process(&shift->capture, worker->stuck_on);

			if (process && process->stalls)
				process->stalls--;
			shift->capture.stalls--;
			worker->holds_up = false;
		}
		if (gone) {
			array_swap_out(&shift->dismissed, i);
			worker_destroy(worker);
		}
	}
}

/* An exec waits until its siblings are reaped, and the stuck worker may be waiting for that exec. */
static void reap_strays(struct shift *shift)
{
	if (!shift->capture.stalls)
		shift->strays.count = 0;
	for (size_t i = shift->strays.count; i-- > 0;)
		if (tracer_reap(shift->strays.items[i]) == TRACER_NOT_TRACED)
			array_swap_out(&shift->strays, i);
}

static void take_tick(struct shift *shift, int64_t now_ns)
{
	struct capture *capture = &shift->capture;

	while (shift->targets.count)
		watchlist_add_target(capture, shift->targets.items[--shift->targets.count]);
	/* An exec can make a thread stop under an id that nobody expects, and unannounced. */
	if (now_ns - shift->served_ns > UNEXPECTED_NS) {
		shift->served_ns = now_ns;
		interrupts_serve(capture);
	}
	worker_clear_stalls(shift);
	reap_strays(shift);
	take_requests(shift);
	tick_take(capture, now_ns);
	ticker_advance(&shift->ticker, now_ns, capture->tick_ended_ns, &capture->counts);
}

/* Leaving means waiting for the pending stops without taking ticks, so a moment with none is best. */
static bool must_make_way(const struct capture *capture)
{
	return capture->renew_ns &&
	       (!capture->pending.count || capture->tick_ns - capture->renew_ns > RENEW_NS);
}

static enum worker_outcome take_ticks(struct worker *worker)
{
	struct shift *shift = worker->shift;
	struct capture *capture = &shift->capture;

	while (atomic_load(&worker->order) == WORKER_GO_ON && !must_make_way(capture)) {
		int64_t now_ns = clock_now_ns(), due_ns = shift->ticker.due_ns;

		if (shift->end_ns && now_ns >= shift->end_ns && capture->counts.ticks)
			return WORKER_TIME_UP;
		if (now_ns >= due_ns) {
			feed_watchdog(shift, now_ns);
			take_tick(shift, now_ns);
			if (!capture->target_count && !capture->cgroup)
				return WORKER_TARGETS_GONE;
			continue;
		}
		if (shift->end_ns > now_ns)
			due_ns = MIN(due_ns, shift->end_ns);
		feed_watchdog(shift, due_ns);
		if (tracer_wait(due_ns, capture->pending.count))
			interrupts_serve(capture);
	}
	return WORKER_LEFT;
}

static void leave(struct worker *worker, enum worker_outcome outcome)
{
	int bell_fd = worker->shift->bell_fd;

	atomic_store(&worker->outcome, outcome);
	eventfd_write(bell_fd, 1);
}

/* The shift is another's by now.  But a thread that was let go without repair might see an EINTR. */
static void leave_dismissed(void *argument)
{
	struct worker *worker = argument;
	int64_t deadline_ns = clock_now_ns() + FAREWELL_NS;

	atomic_store(&worker->unstuck, true);
	/* SIGCHLD is the next worker's by now. */
	while (syscall_restart_release_stopped() && clock_now_ns() < deadline_ns)
		usleep(200);
	leave(worker, WORKER_LEFT);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct capture *capture = &worker->shift->capture;

	pthread_setname_np(pthread_self(), "wprof-sampler");
	guard_adopt(&worker->guard);
	pthread_cleanup_push(leave_dismissed, worker);

	enum worker_outcome outcome = take_ticks(worker);

	if (outcome != WORKER_LEFT || atomic_load(&worker->order) == WORKER_FINISH) {
		capture->ended_ns = clock_now_ns();
		tick_finish(capture);
	}
	interrupts_drain(capture);
	leave(worker, outcome);
	pthread_cleanup_pop(false);
	return NULL;
}

struct worker *worker_create(struct shift *shift)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));

	worker->shift = shift;
	worker->guard.detach_all = syscall_restart_release_stopped;
	worker->scratch = memset(xmalloc(SNAPSHOT_MAX_BYTES), 0, WARM_SCRATCH);
	shift->capture.scratch = worker->scratch;
	shift->capture.renew_ns = 0;
	shift->watchdog_ns = 0;
	feed_watchdog(shift, clock_now_ns());
	if (pthread_create(&worker->thread, NULL, work, worker) == 0)
		return worker;
	shift->capture.scratch = NULL;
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

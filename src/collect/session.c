/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/session.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/compat.h"
#include "collect/collector.h"
#include "collect/hooks.h"
#include "collect/run_stats.h"
#include "collect/wake_join.h"

enum { DUMP_RATE_HZ = 1000, FINISH_POLL_MS = 100 };

#define STUCK_NS (3 * NS_PER_S)

/* After a download has been cancelled, the stacks that waited for it get this long. */
#define AFTER_DOWNLOAD_NS (3 * NS_PER_S)

struct session {
	struct collect_config config;
	struct profile *profile;
	struct sampler *sampler;
	struct collector collector;
	struct run_stats stats;

	pthread_t thread;
	int finish_fd, finished_fd; /* to the thread, and from it */
	int dump_fd;		    /* from the thread, once a dump is complete */
	_Atomic pid_t tid;
	_Atomic uint64_t events_taken;
};

static void request_retry(void *context, pid_t tid, enum retry_hint hint)
{
	sampler_request(((struct session *)context)->sampler, tid, hint);
}

static bool create_sampler(struct session *session, struct error *error)
{
	const struct collect_config *config = &session->config;
	struct sampler_options options = {
		.mode = config->capture,
		.rate_hz = config->dump ? DUMP_RATE_HZ : config->rate_hz,
		.duration_ns = config->dump ? 0 : config->duration_ns,
		.once = config->dump,
		.children = !config->no_children,
		.kernel_frames = config->kernel,
		.fresh_cmdlines = config->fresh_cmdlines,
		.hooks = hooks_for(&session->collector.table),
	};

	if (session->finish_fd < 0 || session->finished_fd < 0 || session->dump_fd < 0)
		return error_errno(error, "cannot set up sampling");
	session->sampler = sampler_create(&options, error);
	return session->sampler;
}

struct session *session_create(const struct collect_config *config, struct profile *profile,
			       struct error *error)
{
	struct session *session = xmalloc(sizeof(*session));

	*session = (struct session){ .config = *config, .profile = profile };
	collector_init(&session->collector, &session->config, profile,
		       (struct retry_channel){ request_retry, session });
	session->finish_fd = eventfd(0, EFD_CLOEXEC);
	session->finished_fd = eventfd(0, EFD_CLOEXEC);
	session->dump_fd = eventfd(0, EFD_CLOEXEC);
	if (!create_sampler(session, error)) {
		session_destroy(session);
		return NULL;
	}
	if (config->wakers)
		collector_seek_wakers(&session->collector);
	return session;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	sampler_destroy(session->sampler);
	collector_deinit(&session->collector);
	run_stats_deinit(&session->stats);
	auto_close(&session->finish_fd);
	auto_close(&session->finished_fd);
	auto_close(&session->dump_fd);
	free(session);
}

static void *run_collector(void *argument)
{
	struct session *session = argument;
	struct event_queue *queue = sampler_events(session->sampler);
	struct pollfd fds[] = { { session->finish_fd, POLLIN, 0 }, { queue->wake_fd, POLLIN, 0 } };

	pthread_setname_np(pthread_self(), "wprof-collector");
	atomic_store(&session->tid, gettid());
	while (!fds[0].revents) {
		poll(fds, COUNT_OF(fds), collector_batch_ms(&session->collector));
		if (fds[1].revents)
			eventfd_read(fds[1].fd, &(eventfd_t){ 0 });
		if (!session->config.dump)
			run_stats_update(&session->stats, session->profile);
		for (struct event *event = event_queue_take(queue); event;
		     event = event_destroy(queue, event)) {
			collector_take(&session->collector, event);
			atomic_fetch_add_explicit(&session->events_taken, 1, memory_order_relaxed);
		}
		if (session->collector.dump_complete)
			eventfd_write(session->dump_fd, 1);
	}
	collector_end(&session->collector);
	eventfd_write(session->finished_fd, 1);
	return NULL;
}

int64_t session_start(struct session *session, const struct sampler_targets *targets, struct error *error)
{
	session->profile->summary.rate_hz = session->config.rate_hz;
	session->profile->summary.start_unix_us = clock_read_ns(CLOCK_REALTIME) / NS_PER_US;

	int64_t start_ns = sampler_start(session->sampler, targets, error);

	if (start_ns < 0)
		return -1;
	run_stats_init(&session->stats, targets);
	collector_begin(&session->collector, start_ns);
	errno = pthread_create(&session->thread, NULL, run_collector, session);
	if (!errno)
		return start_ns;
	error_errno(error, "cannot start the collector thread");
	sampler_stop(session->sampler);
	return -1;
}

void session_end_fds(const struct session *session, int fds[2])
{
	fds[0] = sampler_end_fd(session->sampler);
	fds[1] = session->dump_fd;
}

static void pause_wakers(struct session *session, bool paused)
{
	const struct wake_join *wakers = session->collector.table.wakers;

	if (wakers)
		wake_join_pause(wakers, paused);
}

void session_pause(struct session *session)
{
	sampler_pause(session->sampler);
	pause_wakers(session, true);
}

void session_resume(struct session *session)
{
	pause_wakers(session, false);
	sampler_resume(session->sampler);
}

void session_seek_wakers(struct session *session)
{
	session->collector.wakers_wanted = true;
}

bool session_stop(struct session *session)
{
	session->collector.wakers_wanted = false;
	sampler_stop(session->sampler);
	pause_wakers(session, true);
	return sampler_targets_gone(session->sampler);
}

static bool collector_is_working(struct session *session, uint64_t *events_taken)
{
	uint64_t before = *events_taken;
	struct task_stat stat;

	*events_taken = atomic_load(&session->events_taken);
	return *events_taken != before || atomic_load(&session->collector.downloading) ||
	       (task_read_stat(getpid(), atomic_load(&session->tid), &stat) && stat.state == 'R');
}

static bool join_collector(struct session *session, bool (*interrupted)(void *context), void *context)
{
	struct pollfd finished = { session->finished_fd, POLLIN, 0 };
	uint64_t events_taken = 0;
	int64_t skip_ns = INT64_MAX;

	eventfd_write(session->finish_fd, 1);
	for (int64_t worked_ns = clock_now_ns(); clock_now_ns() - worked_ns < STUCK_NS;) {
		if (poll(&finished, 1, FINISH_POLL_MS) > 0)
			return pthread_join(session->thread, NULL) == 0;

		bool downloading = atomic_load(&session->collector.downloading);

		if (interrupted(context) && !atomic_exchange(&session->collector.skip_downloads, true))
			skip_ns = clock_now_ns() + (downloading ? AFTER_DOWNLOAD_NS : 0);
		if (clock_now_ns() >= skip_ns)
			atomic_store(&session->collector.table.skip_unwinding, true);
		else if (collector_is_working(session, &events_taken))
			worked_ns = clock_now_ns();
	}
	return false;
}

bool session_finish(struct session *session, int64_t reaped_cpu_us, bool (*interrupted)(void *context),
		    void *context)
{
	bool joined = join_collector(session, interrupted, context);
	PROFILE_READING(session->profile);

	if (!joined)
		profile_add_note(session->profile, "gave up waiting for a target's file to be read, "
						   "so the end of the profile is missing");
	if (!session->config.dump)
		run_stats_finish(&session->stats, session->profile,
				 reaped_cpu_us + sampler_target_cpu_ns(session->sampler) / NS_PER_US);
	return joined;
}

int session_command_status(void)
{
	return sampler_command_status();
}

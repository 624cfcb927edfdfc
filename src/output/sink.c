/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/sink.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

enum { MAX_QUEUED_PERIODS = 32, MAX_QUEUED_BYTES = 64 << 20 };

#define POLL_NS (100 * NS_PER_MS)
#define BLOCKED_NS (2 * NS_PER_S) /* a writer that makes no progress for this long is blocked */

struct write_job {
	STAILQ_ENTRY(write_job) link;
	struct period *period;
	int64_t start_unix_us; /* the period's, whose profile may still be changing */
	int64_t queued_ns;
	bool first, last;
	size_t size;
	unsigned char bytes[];
};

struct sink *sink_create(const struct format *format, const struct period_view *view, const char *name,
			 struct atomic_file *file)
{
	struct sink *sink = xmalloc(sizeof(*sink));
	pthread_condattr_t monotonic;

	*sink = (struct sink){
		format, view, name, .periodic = !file, .series = { format, name }, .file = file
	};
	pthread_mutex_init(&sink->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&sink->changed, &monotonic);
	STAILQ_INIT(&sink->jobs);
	return sink;
}

void sink_destroy(struct sink *sink)
{
	if (!sink)
		return;
	pthread_mutex_lock(&sink->lock);
	sink->closing = true;
	pthread_cond_broadcast(&sink->changed);
	pthread_mutex_unlock(&sink->lock);
	if (sink->has_thread)
		pthread_join(sink->thread, NULL);
	atomic_file_destroy(sink->file);
	file_series_deinit(&sink->series);
	free(sink);
}

static bool write_to_file(const struct sink *sink, const struct write_job *job, struct error *error)
{
	FILE *out = atomic_file_begin(sink->file, error);

	if (!out)
		return false;
	if (job->size)
		fwrite(job->bytes, 1, job->size, out);
	else if (!period_write(job->period, sink->format, sink->view, out, error))
		return false;
	return job->last ? atomic_file_close(sink->file, error) : atomic_file_publish(sink->file, error);
}

static void close_file(struct sink *sink)
{
	if (sink->periodic && sink->file && atomic_file_was_published(sink->file))
		file_series_count_written(&sink->series);
	atomic_file_destroy(sink->file);
	sink->file = NULL;
}

static bool write_to_server(const struct sink *sink, const struct period *period, struct error *error)
{
	const struct summary *summary = &period->profile->summary;
	struct push_period rendered = { .start_unix_us = summary->start_unix_us,
					.length_us = summary->duration_us };

	if (!period->profile->totals.count)
		return true;
	if (!period_render(period, sink->format, sink->view, &rendered.bytes, &rendered.size, error))
		return false;
	push_add(sink->push, rendered);
	return true;
}

/* Tells of the first failure in a row, and of the end of the row. */
static void count_period(struct sink *sink, bool written)
{
	AUTO_FREE char *text = NULL;

	if (written && sink->failed_in_a_row)
		text = xasprintf("%s is written again, and lacks %s", sink->name,
				 text_counted(sink->failed_in_a_row, "period").text);
	else if (!written && !sink->failed_in_a_row)
		text = xasprintf("%s; sampling goes on", sink->error.message);
	if (text)
		sink->complain(text);
	sink->failed_in_a_row = written ? 0 : sink->failed_in_a_row + 1;
	sink->failed_periods += !written;
}

static void run_periodic_job(struct sink *sink, const struct write_job *job)
{
	if (sink->push) {
		count_period(sink, write_to_server(sink, job->period, &sink->error));
		return;
	}
	if (job->first) {
		close_file(sink);
		sink->file = file_series_open_next(&sink->series, job->start_unix_us, &sink->error);
	} else if (!sink->file) {
		return;
	}

	bool written = sink->file && write_to_file(sink, job, &sink->error);

	if (written && !job->last)
		return;
	close_file(sink);
	count_period(sink, written);
}

static void run_job(struct sink *sink, const struct write_job *job)
{
	if (sink->periodic) {
		run_periodic_job(sink, job);
	} else if (sink->file && !write_to_file(sink, job, &sink->error)) {
		sink->failed_periods = !(sink->reader_may_leave && atomic_file_lost_its_reader(sink->file));
		close_file(sink);
		sink->ended = true;
	}
}

/* Called with the lock held, which it releases while it writes. */
static void run_jobs(struct sink *sink)
{
	for (struct write_job *job; (job = STAILQ_FIRST(&sink->jobs)); free(job)) {
		pthread_mutex_unlock(&sink->lock);
		run_job(sink, job);
		period_release(job->period);
		pthread_mutex_lock(&sink->lock);
		sink->queued_periods -= job->last;
		sink->queued_bytes -= job->size;
		STAILQ_REMOVE_HEAD(&sink->jobs, link);
	}
	pthread_cond_broadcast(&sink->changed);
}

static void *run_writer(void *argument)
{
	struct sink *sink = argument;

	pthread_setname_np(pthread_self(), "wprof-writer");
	pthread_mutex_lock(&sink->lock);
	for (run_jobs(sink); !sink->closing; run_jobs(sink))
		pthread_cond_wait(&sink->changed, &sink->lock);
	pthread_mutex_unlock(&sink->lock);
	return NULL;
}

/* Called with the lock held. */
static void queue_job(struct sink *sink, struct period *period, struct sink_bytes bytes, bool last)
{
	struct write_job *job = xmalloc(sizeof(*job) + bytes.size);

	*job = (struct write_job){ .period = period_hold(period),
				   .start_unix_us = period->profile->summary.start_unix_us,
				   .queued_ns = clock_now_ns(),
				   .first = !sink->in_period,
				   .last = last,
				   .size = bytes.size };
	if (bytes.size)
		memcpy(job->bytes, bytes.bytes, bytes.size);
	STAILQ_INSERT_TAIL(&sink->jobs, job, link);
	sink->queued_periods += last;
	sink->queued_bytes += bytes.size;
	pthread_cond_broadcast(&sink->changed);
	sink->has_thread = sink->has_thread || pthread_create(&sink->thread, NULL, run_writer, sink) == 0;
	/* At a limit on threads, a write that may block is better than a lost profile. */
	if (!sink->has_thread)
		run_jobs(sink);
}

/* Many periods can end at once, as after a lag of the collector.  That alone must drop none of them. */
static bool is_full(const struct sink *sink)
{
	return !sink->unlimited &&
	       (sink->queued_periods >= MAX_QUEUED_PERIODS || sink->queued_bytes >= MAX_QUEUED_BYTES) &&
	       clock_now_ns() - STAILQ_FIRST(&sink->jobs)->queued_ns > BLOCKED_NS;
}

static void tell_of_blocking(struct sink *sink, bool blocked)
{
	if (blocked == sink->blocked)
		return;

	AUTO_FREE char *text = xasprintf("%s %s", sink->name,
					 blocked ? "is blocked, so it is losing time; sampling goes on" :
						   "is no longer blocked");

	sink->blocked = blocked;
	sink->complain(text);
}

void sink_submit(struct sink *sink, struct period *period, struct sink_bytes bytes, bool last)
{
	pthread_mutex_lock(&sink->lock);

	bool full = !sink->dropping && is_full(sink);

	if (!full && !sink->dropping)
		queue_job(sink, period, bytes, last);
	pthread_mutex_unlock(&sink->lock);
	if (!sink->dropping && !sink->unlimited)
		tell_of_blocking(sink, full);
	sink->dropped_periods += full;
	sink->dropping = (sink->dropping || full) && !last;
	sink->in_period = !last;
}

/* Returns when the job in progress was queued, or 0 if the queue has emptied within POLL_NS. */
static int64_t wait_briefly(struct sink *sink)
{
	struct timespec deadline = clock_timespec(clock_now_ns() + POLL_NS);

	pthread_mutex_lock(&sink->lock);
	if (!STAILQ_EMPTY(&sink->jobs))
		pthread_cond_timedwait(&sink->changed, &sink->lock, &deadline);

	int64_t queued_ns = STAILQ_EMPTY(&sink->jobs) ? 0 : STAILQ_FIRST(&sink->jobs)->queued_ns;

	pthread_mutex_unlock(&sink->lock);
	return queued_ns;
}

static bool wait_until_empty(struct sink *sink, struct interrupt_source interrupts)
{
	int64_t cpu_ns = 0, ran_ns = clock_now_ns();

	for (int64_t queued_ns; (queued_ns = wait_briefly(sink));) {
		int64_t before_ns = cpu_ns;
		clockid_t clock;

		cpu_ns = pthread_getcpuclockid(sink->thread, &clock) ? -1 : clock_read_ns(clock);
		if (cpu_ns != before_ns)
			ran_ns = clock_now_ns();

		/* Judged first, since wprof may be stopped by Ctrl-Z while it takes signals. */
		bool blocked = clock_now_ns() - ran_ns > BLOCKED_NS;

		if (interrupts.latest_ns && interrupts.latest_ns(interrupts.context) > queued_ns && blocked)
			return false;
	}
	return true;
}

enum sink_outcome sink_finish(struct sink *sink, struct interrupt_source interrupts, struct error *error)
{
	if (!wait_until_empty(sink, interrupts)) {
		error_set(error, "gave up writing %s, which is blocked: check its reader or its file system",
			  sink->name);
		return SINK_ABANDONED;
	}
	if (sink->failed_periods && sink->periodic)
		error_set(error, "%s lacks %s: %s", sink->name,
			  text_counted(sink->failed_periods + sink->dropped_periods, "period").text,
			  sink->error.message);
	else if (sink->failed_periods)
		*error = sink->error;
	else if (sink->dropped_periods && sink->periodic)
		error_set(error, "%s was blocked for too long, and lacks %s", sink->name,
			  text_counted(sink->dropped_periods, "period").text);
	else if (sink->dropped_periods)
		error_set(error, "%s was blocked for too long, and lacks the rest of the run", sink->name);
	return sink->failed_periods || sink->dropped_periods ? SINK_FAILED : SINK_WRITTEN;
}

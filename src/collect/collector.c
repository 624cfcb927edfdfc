/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/collector.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/message.h"
#include "collect/blame.h"
#include "collect/thread_table.h"

/* Events are taken in batches, as waking up costs more than most of them do. */
enum { LONG_NAP_MS = 80, NAP_MS = 40, BLAME_NAP_MS = 10, HASTY_NAP_MS = 3, SHORT_NAP_MS = 1 };

#define EAGER_NS (50 * NS_PER_MS)
#define WAITS_LIKELY_NS (500 * NS_PER_MS)
#define FLUSH_NS (250 * NS_PER_MS)
#define HOLD_BACK_NS (250 * NS_PER_MS) /* the end of a sleep can turn out to have been something else */
#define GOROUTINES_NS (70 * NS_PER_MS)
#define BLIND_NS (500 * NS_PER_MS)
#define DUMP_PATIENCE_NS (300 * NS_PER_MS)
#define CHECK_NS (100 * NS_PER_MS)
#define STUCK_NS (3 * NS_PER_S)

struct collector {
	struct thread_table table;
	struct symbols *symbols;
	pthread_t thread;
	bool running, abandoned;
	int finish_fd, dump_fd;
	_Atomic pid_t tid;
	_Atomic uint64_t progress;
	atomic_bool downloading;

	/* The thread's own: */
	int64_t flushed_ns, advanced_ns, advanced_ticks;
	bool announced;
	int64_t wait_seen_ns; /* what a wait needs is best looked up while it lasts */
	unsigned requests_seen;
	int64_t answers_due_ns;
};

void collector_note(struct profile *profile, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	profile_add_note(profile, text);
}

static void show_download(void *context, const char *text)
{
	struct collector *collector = context;

	if (!atomic_exchange(&collector->downloading, text != NULL) && text)
		message(MESSAGE_NORMAL, "%s", text);
	else
		message_progress(text);
}

static bool is_hurried(void *context)
{
	struct collector *collector = context;

	return atomic_load(&collector->table.hurry);
}

struct collector *collector_create(const struct options *options, struct profile *profile, bool waits)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	struct thread_table *table = &collector->table;

	collector->finish_fd = eventfd(0, EFD_CLOEXEC);
	collector->dump_fd = eventfd(0, EFD_CLOEXEC);
	collector->symbols =
		symbols_create(&(struct symbols_options){ .debug_dirs = options->debug_dirs.items,
							  .debug_dir_count = options->debug_dirs.count,
							  .debuginfod = options->debuginfod,
							  .c_library_lines = options->query.lines,
							  .progress = show_download,
							  .cancelled = is_hurried,
							  .context = collector });
	table->options = options;
	table->profile = profile;
	table->unwinder = unwinder_create(collector->symbols, options->unwinder);
	table->symbolizer = symbolizer_create(collector->symbols, profile);
	if (waits || options->query.kernel)
		table->blame = blame_create(profile, waits, options->query.kernel);
	thread_table_init(table);
	return collector;
}

void collector_destroy(struct collector *collector)
{
	if (!collector || collector->abandoned)
		return;

	struct thread_table *table = &collector->table;

	thread_table_deinit(table);
	blame_destroy(table->blame);
	symbolizer_destroy(table->symbolizer);
	unwinder_destroy(table->unwinder);
	symbols_destroy(collector->symbols);
	auto_close(&collector->finish_fd);
	auto_close(&collector->dump_fd);
	free(collector);
}

struct sampler_hooks collector_hooks(struct collector *collector)
{
	return thread_table_hooks(&collector->table);
}

int collector_dump_fd(const struct collector *collector)
{
	return collector->dump_fd;
}

static void update_summary(struct thread_table *table, const struct event *tick)
{
	const struct sampler_counts *counts = &tick->tick.counts;
	struct summary *summary = &table->profile->summary;

	PROFILE_READING(table->profile);
	summary->duration_us = (tick->time_ns - table->start_ns) / NS_PER_US;
	summary->ticks = counts->ticks;
	summary->ticks_missed = counts->ticks_missed;
	summary->ticks_late = counts->ticks_late;
	summary->ticks_thinned = counts->ticks_thinned;
	summary->interrupts = counts->interrupts;
	summary->stopped_us = counts->stopped_ns / NS_PER_US;
	summary->calls_restarted = counts->calls_restarted;
	summary->calls_cut_short = counts->calls_cut_short;
	summary->perf_records_lost = counts->perf_records_lost;
	/* However many rounds it takes, a dump stands for one tick. */
	if (table->options->dump) {
		summary->duration_us = table->config.period_ns / NS_PER_US;
		summary->ticks = 1;
		summary->ticks_missed = summary->ticks_late = 0;
	}
}

static void update_account_config(struct account_config *config, const struct event *tick, int64_t before_ns)
{
	const struct sampler_counts *counts = &tick->tick.counts;
	double kept = (double)(counts->ticks + 1) / (double)(counts->ticks + counts->ticks_missed + 1);

	config->has_times = tick->tick.has_times;
	config->steal_share = tick->tick.steal_share;
	config->tick_rate = kept / (double)config->period_ns;
	if (tick->time_ns - before_ns > BLIND_NS + 2 * config->period_ns && tick->tick.idle_ns > BLIND_NS) {
		config->blind_from_ns = tick->time_ns - tick->tick.idle_ns;
		config->blind_to_ns = tick->time_ns;
	}
}

/* A request is answered in the first tick that begins after it, which is complete at the next. */
static void check_dump(struct collector *collector, const struct event *tick, int64_t before_ns)
{
	const struct thread_table *table = &collector->table;
	bool patient = tick->time_ns - table->start_ns < DUMP_PATIENCE_NS;

	if (collector->requests_seen != table->requests) {
		collector->requests_seen = table->requests;
		collector->answers_due_ns = clock_now_ns() + NS_PER_MS;
	}
	if (tick->tick.counts.ticks && before_ns > collector->answers_due_ns &&
	    !(patient && (tick->tick.awaited || table->coming)))
		eventfd_write(collector->dump_fd, 1);
}

static void take_tick(struct collector *collector, const struct event *tick)
{
	struct thread_table *table = &collector->table;
	int64_t before_ns = table->tick_ns, ticks = tick->tick.counts.ticks;

	thread_table_take_tick(table, tick);
	update_account_config(&table->config, tick, before_ns);
	update_summary(table, tick);
	if (ticks && !collector->announced) {
		collector->announced = true;
		message(MESSAGE_VERBOSE, "sampling has begun, with --capture %s",
			options_capture_name(table->options->capture));
	}
	if (table->options->dump) {
		check_dump(collector, tick, before_ns);
		return;
	}
	if (tick->time_ns - collector->flushed_ns >= FLUSH_NS) {
		collector->flushed_ns = tick->time_ns;
		thread_table_flush(table, before_ns - HOLD_BACK_NS);
	}
	/* Goroutines are read as they are now, so there is no use in doing it for ticks long past. */
	if (table->options->goroutines && tick->time_ns - collector->advanced_ns >= GOROUTINES_NS &&
	    clock_now_ns() - tick->time_ns < 2 * GOROUTINES_NS) {
		thread_table_advance_goroutines(table, tick->time_ns,
						(uint32_t)(ticks - collector->advanced_ticks));
		collector->advanced_ns = tick->time_ns;
		collector->advanced_ticks = ticks;
	}
}

static void take_event(struct collector *collector, const struct event *event)
{
	switch (event->kind) {
	case EVENT_TICK:
		take_tick(collector, event);
		break;
	case EVENT_NAMES:
		thread_table_take_names(event);
		break;
	case EVENT_SAMPLE:
		thread_table_take_sample(event);
		if (!sample_state_runnable(event->sample.timing.state))
			collector->wait_seen_ns = event->time_ns;
		break;
	case EVENT_THREAD_GONE:
		thread_table_take_thread_gone(event);
		break;
	case EVENT_PROCESS_GONE:
		thread_table_take_process_gone(event);
		break;
	case EVENT_NOTICE:
		collector_note(collector->table.profile, "%s", event->text);
		break;
	}
}

static void note_missing(void *profile, const char *line)
{
	collector_note(profile, "%s", line);
}

static void conclude(struct collector *collector)
{
	struct thread_table *table = &collector->table;

	if (table->blame)
		blame_finish(table->blame);
	if (table->options->goroutines && !table->found_go)
		collector_note(table->profile, "--goroutines found no Go program, so threads are shown");
	symbols_list_missing(collector->symbols, table->options->verbose, note_missing, table->profile);
}

/* At the start, sampling waits to be told what to copy of a Go program. */
static int nap_ms(const struct collector *collector)
{
	const struct thread_table *table = &collector->table;

	if (table->options->dump || clock_now_ns() - table->start_ns < EAGER_NS)
		return SHORT_NAP_MS;
	if (table->blame && blame_in_haste(table->blame))
		return HASTY_NAP_MS;
	if (table->tick_ns - collector->wait_seen_ns < WAITS_LIKELY_NS)
		return table->options->query.waits ? BLAME_NAP_MS : NAP_MS;
	return table->options->goroutines ? NAP_MS : LONG_NAP_MS;
}

static void *collect(void *argument)
{
	struct collector *collector = argument;
	struct event_queue *queue = sampler_events(collector->table.sampler);
	struct pollfd finish = { collector->finish_fd, POLLIN, 0 };
	bool last;

	pthread_setname_np(pthread_self(), "wprof-collector");
	atomic_store(&collector->tid, gettid());
	do {
		last = poll(&finish, 1, nap_ms(collector)) > 0;
		for (struct event *event = event_queue_take(queue); event;
		     event = event_destroy(queue, event)) {
			take_event(collector, event);
			atomic_fetch_add_explicit(&collector->progress, 1, memory_order_relaxed);
		}
	} while (!last);
	conclude(collector);
	return NULL;
}

bool collector_start(struct collector *collector, struct sampler *sampler, int64_t start_ns,
		     struct error *error)
{
	struct thread_table *table = &collector->table;

	table->sampler = sampler;
	table->start_ns = table->tick_ns = collector->flushed_ns = collector->advanced_ns = start_ns;
	errno = pthread_create(&collector->thread, NULL, collect, collector);
	collector->running = errno == 0;
	return collector->running || error_errno(error, "cannot start the collecting thread");
}

static bool is_at_work(struct collector *collector, uint64_t *progress)
{
	uint64_t before = *progress;
	struct task_stat stat;

	*progress = atomic_load(&collector->progress);
	return *progress != before || atomic_load(&collector->downloading) ||
	       (task_read_stat(getpid(), atomic_load(&collector->tid), &stat) && stat.state == 'R');
}

bool collector_finish(struct collector *collector, bool (*impatient)(void *context), void *context)
{
	int64_t worked_ns = clock_now_ns();
	uint64_t progress = 0;

	if (!collector->running)
		return true;
	collector->running = false;
	eventfd_write(collector->finish_fd, 1);
	while (clock_now_ns() - worked_ns < STUCK_NS) {
		struct timespec deadline = clock_timespec(clock_read_ns(CLOCK_REALTIME) + CHECK_NS);

		if (pthread_timedjoin_np(collector->thread, NULL, &deadline) == 0)
			return true;
		if (impatient(context))
			atomic_store(&collector->table.hurry, true);
		if (is_at_work(collector, &progress) && !atomic_load(&collector->table.hurry))
			worked_ns = clock_now_ns();
	}
	collector->abandoned = true;
	collector_note(
		collector->table.profile,
		"gave up waiting for a target's file to be read, so the end of the profile is missing");
	return false;
}

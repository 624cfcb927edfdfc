/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/collector.h"

#include "base/clock.h"
#include "collect/wake_join.h"
#include "profile/compact.h"

enum { RUNNING_BATCH_MS = 80, BATCH_MS = 40, WAITS_BATCH_MS = 10, URGENT_BATCH_MS = 3, STARTUP_BATCH_MS = 1 };
enum { SCRIPT_BATCH_MS = 10, QUIET_BATCH_MS = 300 };

#define STARTUP_NS (50 * NS_PER_MS)
#define RECENT_WAIT_NS (500 * NS_PER_MS)
#define HOLD_BACK_NS (250 * NS_PER_MS) /* the end of a sleep can turn out to have been something else */
#define TASK_SCAN_INTERVAL_NS (70 * NS_PER_MS)
#define DUMP_TIMEOUT_NS (300 * NS_PER_MS)

/* A flush costs some 0.2 us for each thread, so with thousands it comes less often. */
#define MIN_FLUSH_INTERVAL_NS (250 * NS_PER_MS)
#define MAX_FLUSH_INTERVAL_NS NS_PER_S
#define FLUSH_INTERVAL_NS_PER_THREAD (500 * NS_PER_US)

/* Nearly all time is in the profile after this many intervals: an account may skip two flushes. */
#define SETTLE_FLUSHES 2.4

static void show_download(void *context, const char *text)
{
	struct collector *collector = context;

	atomic_store(&collector->downloading, text != NULL);
	if (collector->table.config->symbols.progress)
		collector->table.config->symbols.progress(NULL, text);
}

static bool skips_downloads(void *context)
{
	struct collector *collector = context;

	return atomic_load(&collector->skip_downloads);
}

/* Threads that are asleep already are sampled again, so that their waits are watched too. */
void collector_seek_wakers(struct collector *collector)
{
	struct thread_table *table = &collector->table;
	const struct tracked_thread *thread;

	collector->wakers_tried = true;
	table->wakers = wake_join_create(table);
	LIST_FOREACH(thread, &table->threads, link)
		if (table->wakers && !sample_state_runnable(thread->timing.state))
			table->retries.request(table->retries.context, thread->tid, RETRY_MEMORY);
}

void collector_init(struct collector *collector, const struct collect_config *config, struct profile *profile,
		    struct retry_channel retries)
{
	struct thread_table *table = &collector->table;
	struct symbols_options symbols = config->symbols;

	symbols.progress = show_download;
	symbols.cancelled = skips_downloads;
	symbols.context = collector;
	*collector = (struct collector){ .table = { config, profile, .retries = retries } };
	table->symbolizer = symbolizer_create(&symbols, config->unwinder, !config->native_frames, profile);
	if (config->waits || config->kernel)
		table->blame = blame_create(profile, config->waits, config->kernel);
	if (table->blame && config->dump)
		blame_prepare_dump(table->blame);
	thread_table_init(table);
}

void collector_deinit(struct collector *collector)
{
	wake_join_destroy(collector->table.wakers);
	thread_table_deinit(&collector->table);
	blame_destroy(collector->table.blame);
	symbolizer_destroy(collector->table.symbolizer);
}

void collector_begin(struct collector *collector, int64_t start_ns)
{
	collector->table.start_ns = collector->table.tick_ns = start_ns;
	collector->scanned_ns = start_ns;
	collector->flush_due_ns = start_ns + MIN_FLUSH_INTERVAL_NS;
}

static void update_summary(const struct thread_table *table, const struct sampler_counts *counts)
{
	struct summary figures = table->profile->summary;

	figures.duration_us = (table->tick_ns - table->start_ns) / NS_PER_US;
	figures.ticks = counts->ticks;
	figures.ticks_missed = counts->ticks_missed;
	figures.ticks_late = counts->ticks_late;
	figures.ticks_thinned = counts->ticks_thinned;
	figures.interrupts = counts->interrupts;
	figures.stopped_us = counts->stopped_ns / NS_PER_US;
	figures.calls_restarted = counts->calls_restarted;
	figures.calls_cut_short = counts->calls_cut_short;
	figures.perf_records_lost = counts->perf_records_lost;
	figures.processes = table->process_count;
	figures.threads = table->thread_count;
	figures.samples = table->samples;
	figures.samples_lost = table->samples_lost;
	figures.samples_truncated = table->samples_truncated;
	figures.sampled_cpu_us = table->sampled_cpu_us;
	/* A dump counts as one tick, however many it took. */
	if (table->config->dump) {
		figures.duration_us = table->accounting.period_ns / NS_PER_US;
		figures.ticks = 1;
		figures.ticks_missed = figures.ticks_late = 0;
	}
	profile_set_figures(table->profile, &figures);
}

static void update_account_config(struct account_config *config, const struct event *tick)
{
	const struct sampler_counts *counts = &tick->tick.counts;
	double kept = (double)(counts->ticks + 1) / (double)(counts->ticks + counts->ticks_missed + 1);

	account_config_note_exits(config, counts->exited_run_ns);
	config->has_times = tick->tick.has_times;
	config->steal_share = tick->tick.steal_share;
	config->tick_rate = kept / (double)config->period_ns;
}

/* The sampler serves a retry in the first tick that begins after it, which is complete at the next. */
static void check_dump(struct collector *collector, const struct event *tick, int64_t before_ns)
{
	const struct thread_table *table = &collector->table;
	bool may_wait = tick->time_ns - table->start_ns < DUMP_TIMEOUT_NS;

	if (collector->retries_seen != table->retries_sent) {
		collector->retries_seen = table->retries_sent;
		collector->retries_due_ns = clock_now_ns() + NS_PER_MS;
	}
	collector->dump_complete |= tick->tick.counts.ticks && before_ns > collector->retries_due_ns &&
				    !(may_wait && (tick->tick.awaited || table->stacks_pending));
}

/* Tasks are read as they are now, so a collector that lags far behind its ticks skips the scan. */
static void scan_tasks(struct collector *collector, int64_t ticks)
{
	int64_t tick_ns = collector->table.tick_ns;

	if (tick_ns - collector->scanned_ns < TASK_SCAN_INTERVAL_NS ||
	    clock_now_ns() - tick_ns >= 2 * TASK_SCAN_INTERVAL_NS)
		return;
	thread_table_advance_tasks(&collector->table, tick_ns, (uint32_t)(ticks - collector->scanned_ticks));
	collector->scanned_ns = tick_ns;
	collector->scanned_ticks = ticks;
}

static void renumber(void *context, struct copier *copier)
{
	struct thread_table *table = context;

	thread_table_renumber(table, copier);
	if (table->wakers)
		wake_join_renumber(table->wakers, copier);
}

static void flush(struct collector *collector, const struct event *tick, int64_t horizon_ns)
{
	struct thread_table *table = &collector->table;
	int64_t threads = thread_table_flush(table, horizon_ns);
	int64_t interval_ns =
		CLAMP(threads * FLUSH_INTERVAL_NS_PER_THREAD, MIN_FLUSH_INTERVAL_NS, MAX_FLUSH_INTERVAL_NS);

	collector->flush_due_ns = tick->time_ns + interval_ns;
	if (table->wakers) {
		int64_t held_ns = wake_join_flush(table->wakers);

		horizon_ns = MIN(horizon_ns, held_ns);
	}
	update_summary(table, &tick->tick.counts);
	horizon_ns = MIN(horizon_ns, tick->time_ns - (int64_t)(SETTLE_FLUSHES * (double)interval_ns));
	profile_settle(table->profile, thread_table_run_us(table, horizon_ns));
	if (compact_is_due(table->profile))
		compact_profile(table->profile, renumber, table);
}

static bool begins_period(const struct thread_table *table, int64_t tick_ns)
{
	int64_t every_ns = table->config->every_ns;

	return every_ns &&
	       (tick_ns - table->start_ns) / every_ns != (table->tick_ns - table->start_ns) / every_ns;
}

static void take_tick(struct collector *collector, const struct event *tick)
{
	struct thread_table *table = &collector->table;
	const struct collect_config *config = table->config;
	int64_t before_ns = table->tick_ns;
	bool new_period = begins_period(table, tick->time_ns);

	thread_table_take_tick(table, tick);
	if (table->blame && tick->tick.last)
		blame_finish(table->blame);
	if (table->blame && new_period)
		blame_begin_period(table->blame);
	if (collector->wakers_wanted && !collector->wakers_tried)
		collector_seek_wakers(collector);
	if (table->wakers)
		wake_join_take_tick(table->wakers);
	if (table->wakers && new_period)
		wake_join_begin_period(table->wakers);
	update_account_config(&table->accounting, tick);
	update_summary(table, &tick->tick.counts);
	if (tick->tick.counts.ticks && !collector->announced && config->on_first_tick) {
		collector->announced = true;
		config->on_first_tick(config);
	}
	if (config->dump)
		check_dump(collector, tick, before_ns);
	else if (tick->time_ns >= collector->flush_due_ns)
		flush(collector, tick, before_ns - HOLD_BACK_NS);
	if (config->tasks && !config->dump)
		scan_tasks(collector, tick->tick.counts.ticks);
}

void collector_take(struct collector *collector, const struct event *event)
{
	struct wake_join *wakers = collector->table.wakers;

	collector->quiet = event->kind == EVENT_TICK && event->tick.quiet;
	switch (event->kind) {
	case EVENT_TICK:
		take_tick(collector, event);
		break;
	case EVENT_GAP:
		collector->table.accounting.gap_start_ns = event->gap_start_ns;
		collector->table.accounting.gap_end_ns = event->time_ns;
		break;
	case EVENT_NAMES:
		thread_table_take_names(event);
		break;
	case EVENT_SAMPLE:
		thread_table_take_sample(event);
		if (wakers)
			wake_join_take_sample(wakers, event);
		if (!sample_state_runnable(event->sample.timing.state))
			collector->wait_seen_ns = event->time_ns;
		break;
	case EVENT_STACK:
		thread_table_take_stack(event);
		if (wakers)
			wake_join_take_stack(wakers, event);
		break;
	case EVENT_THREAD_GONE:
		if (wakers)
			wake_join_take_thread_gone(wakers, event);
		thread_table_take_thread_gone(event);
		break;
	case EVENT_PROCESS_GONE:
		thread_table_take_process_gone(event);
		break;
	case EVENT_NOTICE:
		profile_add_note(collector->table.profile, event->text);
		break;
	}
}

void collector_end(struct collector *collector)
{
	struct thread_table *table = &collector->table;

	if (table->wakers)
		wake_join_finish(table->wakers);
	if (table->config->tasks && !table->found_tasks)
		profile_add_note(
			table->profile,
			table->config->only_goroutines ?
				"--goroutines found no Go program, so threads are shown" :
				"--tasks found no goroutines and no asyncio tasks, so threads are shown");
	symbolizer_list_missing(table->symbolizer, table->config->list_all_missing);
}

/*
 * At the start the sampler needs to learn quickly what to copy of each stack.  Later, a wait's resource is
 * best looked up while the wait lasts.
 */
int collector_batch_ms(const struct collector *collector)
{
	const struct thread_table *table = &collector->table;

	if (table->config->dump || clock_now_ns() - table->start_ns < STARTUP_NS)
		return STARTUP_BATCH_MS;
	if (table->blame && blame_is_urgent(table->blame))
		return URGENT_BATCH_MS;
	if (symbolizer_is_urgent(table->symbolizer))
		return SCRIPT_BATCH_MS;
	if (table->tick_ns - collector->wait_seen_ns < RECENT_WAIT_NS)
		return table->config->prompt_waits ? WAITS_BATCH_MS : BATCH_MS;
	if (table->config->tasks)
		return BATCH_MS;
	return collector->quiet ? QUIET_BATCH_MS : RUNNING_BATCH_MS;
}

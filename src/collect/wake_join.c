/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/wake_join.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/glob.h"
#include "base/text.h"
#include "collect/held_spans.h"
#include "collect/tail_call.h"
#include "sampler/perf.h"
#include "wakers/wake_source.h"

/* How long after its end a span of a wait in progress is held back.  wprof(1) documents these. */
#define HOLD_NS (10 * NS_PER_S)
#define LIVE_HOLD_NS (400 * NS_PER_MS)

/* A thread's time account may keep a span for this long before it is even held. */
#define ACCOUNT_LAG_NS (4 * NS_PER_S)

/* How often the source is told of a thread that keeps running. */
#define ACTIVITY_REPORT_NS NS_PER_S

enum {
	MAX_CANDIDATES = 4,  /* of a wait's wakeups: all but the last are wprof's own interrupts */
	MAX_LAST_WAKES = 64, /* that are unwound as their thread exits */
	NOTABLE_ONE_IN = 10, /* a note says so if a tenth of the waiting time was not watched */
};

struct joined_wakeup {
	struct wakeup wakeup;
	thread_id waker; /* these two are set once its stack has been unwound */
	activity_id wake;
};

struct joined_thread {
	uint32_t serial;	       /* the key */
	struct tracked_thread *thread; /* NULL once it has gone */
	int64_t sampled_ns, gone_ns;
	int64_t reported_ns; /* when the source was last told that it is active */
	struct thread_past past;
	ARRAY(struct joined_wakeup) candidates; /* for the end of its open wait */
	held_span_list held;
};

struct thread_serial {
	pid_t tid; /* the key */
	uint32_t serial;
};

struct wake_join {
	struct thread_table *table;
	struct wake_source *source;
	struct wake_chain chain;
	struct table threads, serials;
	int64_t tick_ns, hold_ns;

	struct wake_report report;
	int64_t read_ns;		   /* when the source was last read */
	ARRAY(struct joined_wakeup) queue; /* those from `queue_start` on are later than the events so far */
	size_t queue_start;

	struct waker_coverage coverage;
};

static struct joined_thread *find_thread(const struct wake_join *join, pid_t tid)
{
	const struct thread_serial *entry = table_find(&join->serials, &tid);

	return entry ? table_find(&join->threads, &entry->serial) : NULL;
}

static const struct thread_past *find_past(void *context, uint32_t serial)
{
	const struct joined_thread *thread = table_find(&((struct wake_join *)context)->threads, &serial);

	return thread ? &thread->past : NULL;
}

static void set_method(struct profile *profile, enum waker_method method)
{
	struct summary figures = profile->summary;

	figures.waker_method = method;
	profile_set_figures(profile, &figures);
}

struct wake_join *wake_join_create(struct thread_table *table)
{
	struct error error;
	struct wake_source *source = wake_source_create(table->config->wake_events, &error);

	set_method(table->profile, source ? wake_source_method(source) : WAKERS_FORBIDDEN);
	if (!source) {
		profile_add_notef(table->profile, "no wakers can be found: %s", error.message);
		return NULL;
	}
	if (wake_source_method(source) == WAKERS_BY_WATCHPOINTS)
		profile_add_notef(table->profile, "wakers are found only for futex waits, by watchpoints: %s",
				  wake_source_refusal(source));

	struct wake_join *join = xmalloc(sizeof(*join));

	*join = (struct wake_join){ table, source,
				    .chain = { table->profile, .find_past = find_past, .context = join },
				    .hold_ns = table->config->live ? LIVE_HOLD_NS : HOLD_NS };
	blame_caps_init(&join->chain.caps);
	table_init(&join->threads, sizeof(uint32_t), sizeof(struct joined_thread));
	table_init(&join->serials, sizeof(pid_t), sizeof(struct thread_serial));
	return join;
}

static void drop_candidates(struct joined_thread *thread)
{
	array_each(candidate, &thread->candidates)
		snapshot_destroy(candidate->wakeup.snapshot);
	thread->candidates.count = 0;
}

static void deinit_thread(struct joined_thread *thread)
{
	drop_candidates(thread);
	array_deinit(&thread->candidates);
	array_deinit(&thread->held);
	thread_past_deinit(&thread->past);
}

void wake_join_destroy(struct wake_join *join)
{
	if (!join)
		return;
	wake_source_destroy(join->source);
	table_each(struct joined_thread, thread, &join->threads)
		deinit_thread(thread);
	for (size_t i = join->queue_start; i < join->queue.count; i++)
		snapshot_destroy(join->queue.items[i].wakeup.snapshot);
	array_deinit(&join->queue);
	array_deinit(&join->report.wakeups);
	array_deinit(&join->report.events);
	table_deinit(&join->serials);
	table_deinit(&join->threads);
	blame_caps_deinit(&join->chain.caps);
	free(join);
}

void wake_join_note_probe(const struct wake_join *join, const struct snapshot *snapshot,
			  const struct probe_data *data)
{
	const struct probed_wait *wait = (const void *)data->bytes;

	if (data->wait_size && wait->kind == PROBED_FUTEX && !wait->futex.owner)
		wake_source_note_futex(join->source, snapshot->pid, snapshot->tid, wait->futex.word,
				       wait->futex.timed);
}

void wake_join_pause(const struct wake_join *join, bool paused)
{
	wake_source_pause(join->source, paused);
}

/* Replaces the kernel's id of a thread by the profile's.  False if the thread is not known. */
static bool translate_tid(const struct wake_join *join, uint32_t *id)
{
	const struct joined_thread *thread = *id ? find_thread(join, (pid_t)*id) : NULL;

	if (thread)
		*id = thread->thread->id;
	return thread || !*id;
}

static void add_event(const struct wake_join *join, struct wake_event event)
{
	event.time_ns -= join->table->start_ns;
	if (event.time_ns >= 0)
		profile_add_wake_event(join->table->profile, &event);
}

static void add_sample_event(const struct wake_join *join, const struct tracked_thread *thread,
			     activity_id activity, int64_t time_ns)
{
	if (join->table->config->wake_events && !join->report.events_ended &&
	    wake_source_method(join->source) == WAKERS_BY_TRACEPOINT)
		add_event(join, (struct wake_event){ time_ns, WAKE_EVENT_SAMPLE, thread->id,
						     .activity = activity });
}

void wake_join_take_stack(struct wake_join *join, const struct event *event)
{
	const struct tracked_thread *thread = event->owner;
	const struct sample *sample = &event->sample;

	if (!join->table->config->wake_events || sample->stack != STACK_TAKEN ||
	    sample->timing.state != SAMPLE_RUNNING || sample->extra_sample)
		return;
	add_sample_event(join, thread,
			 profile_add_activity(join->table->profile, &(struct activity){ thread->run_stack }),
			 perf_clock_sample_ns(sample->snapshot) ?: sample->timing.time_ns);
}

static void read_source(struct wake_join *join)
{
	array_remove(&join->queue, 0, join->queue_start);
	join->queue_start = 0;
	join->read_ns = clock_now_ns();
	wake_source_read(join->source, &join->report);
	array_each(wakeup, &join->report.wakeups)
		array_push(&join->queue, (struct joined_wakeup){ *wakeup });
	array_each(event, &join->report.events)
		if (translate_tid(join, &event->thread) && translate_tid(join, &event->waker))
			add_event(join, *event);
	join->report.wakeups.count = join->report.events.count = 0;
}

/* Gives each wakeup up to that time to its sleeper, if it may be the end of a wait that a tick has found. */
static void advance(struct wake_join *join, int64_t time_ns)
{
	if (time_ns > join->read_ns)
		read_source(join);
	for (; join->queue_start < join->queue.count; join->queue_start++) {
		const struct joined_wakeup *next = &join->queue.items[join->queue_start];

		if (next->wakeup.running_ns > time_ns)
			break;

		struct joined_thread *sleeper = find_thread(join, next->wakeup.sleeper);
		const struct past_wait *wait = sleeper ? thread_past_open_wait(&sleeper->past) : NULL;

		if (wait && next->wakeup.running_ns > wait->last_seen_ns &&
		    sleeper->candidates.count < MAX_CANDIDATES)
			array_push(&sleeper->candidates, *next);
		else
			snapshot_destroy(next->wakeup.snapshot);
	}
}

static void unwind_wake(struct wake_join *join, struct joined_wakeup *joined)
{
	struct thread_table *table = join->table;
	const struct joined_thread *waker = joined->waker ? NULL : find_thread(join, joined->wakeup.waker);
	struct snapshot *snapshot = joined->wakeup.snapshot;
	struct activity wake = { table->lost, STATE_RUNNING };

	if (!waker)
		return;

	struct maps *maps = address_space_maps(unwind_process_space(waker->thread->process->unwind));

	if (snapshot && maps && !atomic_load(&table->skip_unwinding)) {
		snapshot->maps = maps_hold(maps);

		struct unwind_result result = unwind(waker->thread->unwind, snapshot);

		wake.stack = tail_call_stack(table->symbolizer, &result);
	}
	joined->waker = waker->thread->id;
	joined->wake = profile_add_activity(table->profile, &wake);
}

/* The exit of a process wakes all of its threads, but only to end them. */
static bool is_own_exit(const struct profile *profile, const struct joined_wakeup *joined, pid_t pid)
{
	static const char *const exits[] = { "_exit", "_Exit", "__GI__exit", "runtime.exit*", NULL };
	frame_id innermost = profile_stack(profile, profile_activity(profile, joined->wake)->stack)->frame;

	return profile_thread(profile, joined->waker)->pid == (uint32_t)pid &&
	       glob_any(exits, profile_string(profile, profile_frame(profile, innermost)->function));
}

/*
 * The sampler takes the thread to have stayed in its open wait up to `unchanged_ns`.  A wakeup before then
 * that has no waker is one of wprof's own interrupts, after which the wait went on.
 */
static void end_wait(struct wake_join *join, struct joined_thread *thread, int64_t unchanged_ns)
{
	struct past_wait *wait = thread_past_open_wait(&thread->past);
	int64_t asleep_ns = MAX(wait->last_seen_ns, unchanged_ns);

	wait->end_tick_ns = join->table->tick_ns;
	array_each(candidate, &thread->candidates) {
		const struct wakeup *wakeup = &candidate->wakeup;

		if (wakeup->since_ns > asleep_ns || (wakeup->running_ns <= asleep_ns && !wakeup->waker))
			continue;
		unwind_wake(join, candidate);
		wait->unfinished = is_own_exit(join->table->profile, candidate, thread->thread->process->pid);
		if (wait->unfinished)
			break;
		wait->watched = true;
		wait->waker = candidate->waker;
		wait->wake = candidate->wake;
		wait->link = wakeup->inferred ? LINK_INFERRED : LINK_EXACT;
		wait->woken_ns = wakeup->waker ? wakeup->woken_ns : 0;
		break;
	}
}

static struct joined_thread *add_thread(struct wake_join *join, struct tracked_thread *tracked)
{
	bool added;
	struct joined_thread *thread = table_put(&join->threads, &tracked->entry.serial, &added);

	if (added) {
		thread->thread = tracked;
		((struct thread_serial *)table_put(&join->serials, &tracked->tid, NULL))->serial =
			thread->serial;
	}
	return thread;
}

void wake_join_take_sample(struct wake_join *join, const struct event *event)
{
	struct tracked_thread *tracked = event->owner;
	const struct sample_timing *timing = &tracked->timing;
	struct joined_thread *thread = add_thread(join, tracked);

	wake_join_take_stack(join, event);
	/* A lock owner's extra sample stands for no time. */
	if (timing->time_ns == thread->sampled_ns)
		return;
	thread->sampled_ns = timing->time_ns;
	if (!thread->reported_ns ||
	    (!timing->same_wait && timing->time_ns - thread->reported_ns > ACTIVITY_REPORT_NS)) {
		thread->reported_ns = timing->time_ns;
		wake_source_watch(join->source, tracked->process->pid, tracked->tid);
	}
	advance(join, timing->time_ns);

	struct past_wait *wait = thread_past_open_wait(&thread->past);
	bool asleep = !sample_state_runnable(timing->state);

	if (wait && asleep && timing->same_wait) {
		wait->last_seen_ns = timing->time_ns;
	} else {
		if (wait)
			end_wait(join, thread, timing->unchanged_ns);
		if (asleep)
			array_push(&thread->past.waits,
				   (struct past_wait){ join->table->tick_ns, 0, timing->time_ns,
						       timing->time_ns });
	}
	drop_candidates(thread);
}

/* A thread's last wakes may end waits that are still open, and cannot be unwound once it has gone. */
static void unwind_last_wakes(struct wake_join *join, pid_t tid)
{
	size_t count = 0;

	table_each(struct joined_thread, thread, &join->threads)
		array_each(candidate, &thread->candidates)
			if (candidate->wakeup.waker == tid)
				unwind_wake(join, candidate);
	for (size_t i = join->queue_start; i < join->queue.count && count < MAX_LAST_WAKES; i++) {
		if (join->queue.items[i].wakeup.waker == tid) {
			unwind_wake(join, &join->queue.items[i]);
			count++;
		}
	}
}

/* When a thread went is known only roughly, so its last wakeups may still be in the queue. */
static void take_last_wakeups(struct wake_join *join, struct joined_thread *thread)
{
	for (size_t i = join->queue_start; i < join->queue.count; i++) {
		struct joined_wakeup *next = &join->queue.items[i];

		if (next->wakeup.sleeper == thread->thread->tid &&
		    thread->candidates.count < MAX_CANDIDATES) {
			array_push(&thread->candidates, *next);
			next->wakeup.snapshot = NULL;
		}
	}
}

/* Unless a thread is seen to have ended it, the wait has outlasted the run or its own thread. */
static void end_last_wait(struct wake_join *join, struct joined_thread *thread, int64_t unchanged_ns)
{
	struct past_wait *wait = thread_past_open_wait(&thread->past);

	take_last_wakeups(join, thread);
	end_wait(join, thread, unchanged_ns);
	wait->unfinished = !wait->waker;
}

void wake_join_take_thread_gone(struct wake_join *join, const struct event *event)
{
	const struct tracked_thread *tracked = event->owner;
	struct joined_thread *thread = find_thread(join, tracked->tid);

	wake_source_forget(join->source, tracked->tid);
	if (!thread)
		return;
	if (join->read_ns < join->table->tick_ns + join->table->accounting.period_ns)
		read_source(join);
	if (thread_past_open_wait(&thread->past))
		end_last_wait(join, thread, event->end.timing.unchanged_ns);
	drop_candidates(thread);
	unwind_last_wakes(join, tracked->tid);
	thread->thread = NULL;
	thread->gone_ns = join->table->tick_ns;
	table_remove(&join->serials, &tracked->tid);
}

/* A stack that was still to come at its own tick replaces the marker that stood for it. */
static void note_moment(struct wake_join *join, struct joined_thread *thread)
{
	const struct tracked_thread *tracked = thread->thread;
	struct past_moment *last = thread->past.moments.count ? array_last(&thread->past.moments) : NULL;

	if (last && last->thread == tracked->id && last->activity == tracked->activity)
		return;
	if (last && thread->sampled_ns < join->tick_ns && sample_state_runnable(tracked->timing.state))
		last->activity = tracked->activity;
	else
		array_push(&thread->past.moments,
			   (struct past_moment){ join->tick_ns, tracked->id, tracked->activity });
}

void wake_join_take_tick(struct wake_join *join)
{
	table_each(struct joined_thread, thread, &join->threads) {
		if (!thread->thread)
			continue;
		note_moment(join, thread);
		/* Only now does a wait have its resource. */
		if (thread->sampled_ns >= join->tick_ns && thread_past_open_wait(&thread->past))
			add_sample_event(join, thread->thread, thread->thread->activity, thread->sampled_ns);
	}
	join->tick_ns = join->table->tick_ns;
	advance(join, join->tick_ns);
}

void wake_join_add_span(struct wake_join *join, const struct span *span, uint32_t serial, int64_t seen_ns)
{
	struct joined_thread *thread = table_find(&join->threads, &serial);

	if (thread)
		array_push(&thread->held, (struct held_span){ *span, seen_ns });
	else
		profile_add_span(join->table->profile, span);
}

static void update_figures(const struct wake_join *join)
{
	struct summary figures = join->table->profile->summary;

	figures.wakers_sought_us = join->coverage.sought_us;
	figures.wakers_watched_us = join->coverage.watched_us;
	figures.wakers_found_us = join->coverage.found_us;
	profile_set_figures(join->table->profile, &figures);
}

int64_t wake_join_flush(struct wake_join *join)
{
	int64_t now_ns = join->table->tick_ns, held_ns = now_ns;
	int64_t forgotten_ns = now_ns - join->hold_ns - ACCOUNT_LAG_NS;

	join->chain.start_ns = join->table->start_ns;
	join->chain.period_ns = join->table->accounting.period_ns;
	table_each(struct joined_thread, thread, &join->threads) {
		int64_t horizon_ns = thread->thread ? now_ns - join->hold_ns : INT64_MAX;
		int64_t first_ns = held_spans_release(&thread->held, &thread->past, horizon_ns, &join->chain,
						      &join->coverage);

		held_ns = MIN(held_ns, first_ns);
	}
	for (uint32_t i = join->threads.count; i-- > 0;) {
		struct joined_thread *thread = table_at(&join->threads, i);
		uint32_t serial = thread->serial;

		thread_past_trim(&thread->past, forgotten_ns);
		if (!thread->thread && thread->gone_ns < forgotten_ns) {
			deinit_thread(thread);
			table_remove(&join->threads, &serial);
		}
	}
	update_figures(join);
	return held_ns;
}

void wake_join_finish(struct wake_join *join)
{
	struct profile *profile = join->table->profile;
	const struct waker_coverage *coverage = &join->coverage;

	read_source(join);
	wake_join_flush(join);
	if (join->report.omits_threads)
		profile_add_note(profile,
				 "there were too many threads to watch them all for wakes, so the "
				 "active ones came first; the limits are `ulimit -n` and `ulimit -l`");
	if (coverage->watched_us < coverage->sought_us - coverage->sought_us / NOTABLE_ONE_IN)
		profile_add_notef(profile, "wakers were looked for in only %s of the waiting time, %s",
				  text_percent(coverage->watched_us, coverage->sought_us).text,
				  wake_source_method(join->source) == WAKERS_BY_TRACEPOINT ?
					  "to stay cheap" :
					  "as watchpoints are few and cover only futexes");
}

void wake_join_begin_period(struct wake_join *join)
{
	blame_caps_clear(&join->chain.caps);
}

static void renumber_wakeup(struct joined_wakeup *joined, struct copier *copier)
{
	copier_renumber(copier, ENTRY_THREAD, &joined->waker);
	copier_renumber(copier, ENTRY_ACTIVITY, &joined->wake);
}

void wake_join_renumber(struct wake_join *join, struct copier *copier)
{
	table_each(struct joined_thread, thread, &join->threads) {
		thread_past_renumber(&thread->past, copier);
		array_each(candidate, &thread->candidates)
			renumber_wakeup(candidate, copier);
		held_spans_renumber(&thread->held, copier);
	}
	for (size_t i = join->queue_start; i < join->queue.count; i++)
		renumber_wakeup(&join->queue.items[i], copier);
	wake_join_begin_period(join);
}

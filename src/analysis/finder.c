/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/finder.h"

#include "base/clock.h"
#include "profile/run_labels.h"

enum {
	MINOR_ONE_IN = 5, /* a thread with under a fifth of the time of the heaviest is minor */
	MOST_STALLS = 200,
	MOST_STALL_TRIES = 20 /* each is a pass over the rows */
};

/* A wait that lasts to the end is hung after this long, or after a shorter run that it fills. */
#define HUNG_US (2 * US_PER_S)
#define SHORTEST_HUNG_RUN_US (500 * US_PER_MS)

/* While the run goes on, one thread's spans may arrive this much later than another's. */
#define SPAN_LAG_US US_PER_S

/* A busy machine keeps any thread from its CPU for a moment, so such a stall has to be longer. */
#define LEAST_STALL_US (100 * US_PER_MS)
#define LEAST_CPU_WAIT_STALL_US (500 * US_PER_MS)

/* However long the run, such a stall counts as much as a thread that is held up throughout. */
#define FULL_STALL_US (500 * US_PER_MS)

/* A finding needs this many threads on average. */
#define LEAST_WAITING 0.05
#define LEAST_RUNNING 0.1

/* What one thread's time counts in a rank, against 1 for running or for a plain wait. */
#define DEADLOCK_WEIGHT 1e9
#define HUNG_WEIGHT 2.0
#define CONTENTION_WEIGHT 1.5
#define FULL_PIPE_WEIGHT 0.5 /* the reader's own finding says more */
#define SLEEP_WEIGHT 0.9     /* a thread that waits for the sleeper comes first, and names it */
#define CPU_WAIT_WEIGHT 0.8
#define THROTTLED_WEIGHT 3.0

struct finder {
	struct findings *findings;
	const struct breakdown *breakdown;
	int64_t end_us;
	double run_us;	   /* the time of one thread that was there throughout */
	ARRAY(bool) taken; /* by row: some finding has it */
};

/* The rows that `wanted` accepts, and that no finding has taken. */
static struct rowset select_rows(const struct finder *finder,
				 bool (*wanted)(const struct finder *, const struct time_row *, const void *),
				 const void *context)
{
	const struct breakdown *breakdown = finder->breakdown;
	struct rowset rows = { 0 };

	array_each(row, &breakdown->rows)
		if (!finder->taken.items[row - breakdown->rows.items] && wanted(finder, row, context))
			rowset_add(breakdown, &rows, row);
	return rows;
}

/* The finding takes over the rowset's rows. */
static struct finding *add_finding(struct finder *finder, enum finding_kind kind, struct rowset *rows,
				   double rank)
{
	array_push(&finder->findings->list, (struct finding){ kind, .rows = *rows, .rank = rank });
	*rows = (struct rowset){ 0 };
	return array_last(&finder->findings->list);
}

static void take_rows(struct finder *finder, const struct rowset *rows)
{
	array_each(row, &rows->rows)
		finder->taken.items[*row - finder->breakdown->rows.items] = true;
}

static bool is_in_deadlock(const struct finder *finder, const struct time_row *row, const void *context)
{
	const struct deadlock *deadlock = context;

	for (size_t i = 0; i < deadlock->count; i++)
		if (breakdown_row_is_at(finder->breakdown, row, deadlock->members[i].thread,
					deadlock->members[i].activity))
			return true;
	return false;
}

static bool is_long_enough_to_hang(const struct finder *finder, int64_t length_us)
{
	return length_us >= HUNG_US ||
	       (finder->end_us >= SHORTEST_HUNG_RUN_US && is_most_of(length_us, finder->end_us));
}

static void add_deadlock(struct finder *finder, const struct deadlock *deadlock)
{
	int64_t since_us = deadlock->since_us, until_us = deadlock->until_us;
	struct rowset rows = select_rows(finder, is_in_deadlock, deadlock);

	if (!rows.rows.count)
		return;
	take_rows(finder, &rows);

	double threads = (double)rows.us / finder->run_us;
	struct finding *finding = add_finding(finder, FINDING_DEADLOCK, &rows,
					      threads * (until_us ? HUNG_WEIGHT : DEADLOCK_WEIGHT));

	finding->cycle = deadlock->members->cycle;
	finding->start_us = since_us;
	finding->length_us = MAX((until_us ?: finder->end_us) - since_us, 1);
	finding->ongoing = !until_us;
	finder->findings->deadlocked = true;
	finder->findings->hung |= finding->ongoing && is_long_enough_to_hang(finder, finding->length_us);
}

/* Each costs a pass over the rows, so only the first few that last and that have ended are looked at. */
static void find_deadlocks(struct finder *finder)
{
	const struct profile *profile = finder->breakdown->profile;

	for (int ended = 0; ended <= 1; ended++) {
		size_t most = finder->findings->list.count + FINDINGS_MOST;

		for (struct deadlock deadlock = { 0 }; profile_next_deadlock(profile, &deadlock);)
			if ((deadlock.until_us != 0) == ended && finder->findings->list.count < most)
				add_deadlock(finder, &deadlock);
	}
}

/* Whether the stall lasted to the end, and did not end with its thread. */
static bool lasts(const struct finder *finder, const struct stall *stall)
{
	const struct profile *profile = finder->breakdown->profile;
	struct run_labels labels;
	/* The files of several hosts never end at the very same time. */
	bool may_lag = profile->statuses.items[stall->thread].now ||
		       (stall->ongoing && run_labels_own_host(&labels, profile, stall->thread));
	int64_t slack_us = may_lag ? SPAN_LAG_US : stalls_precision_us(profile);

	return stall->ongoing && stall->start_us + stall->length_us + slack_us >= finder->end_us;
}

static bool find_hung_wait(const struct finder *finder, thread_id thread, struct stall *wait)
{
	const struct breakdown *breakdown = finder->breakdown;

	return stalls_latest_wait(breakdown->query, breakdown->idleness, thread, wait) &&
	       lasts(finder, wait) && is_long_enough_to_hang(finder, wait->length_us);
}

static bool holds_up_work(const struct finder *finder UNUSED, const struct time_row *row,
			  const void *context UNUSED)
{
	return wait_holds_up_work(row->verdict);
}

static bool is_hung(const struct finder *finder, const struct time_row *row, const void *context UNUSED)
{
	struct stall wait;

	return wait_holds_up_work(row->verdict) && row->longest_us >= SHORTEST_HUNG_RUN_US / 2 &&
	       find_hung_wait(finder, row->thread, &wait) && !wait.idle &&
	       breakdown_row_is_at(finder->breakdown, row, row->thread, wait.activity);
}

static void find_hung(struct finder *finder)
{
	struct rowset all = select_rows(finder, is_hung, NULL);
	AUTO_ROWSETS waits = rowset_split(finder->breakdown, &all, by_wait);

	take_rows(finder, &all);
	array_deinit(&all.rows);
	array_each(rows, &waits) {
		double threads = (double)rowset_threads(finder->breakdown, rows);
		struct finding *finding = add_finding(finder, FINDING_HUNG, rows, HUNG_WEIGHT * threads);
		struct stall wait;

		/* The sentence gives the time for which all of them have waited. */
		finding->length_us = INT64_MAX;
		array_each(row, &finding->rows.rows) {
			if (find_hung_wait(finder, (*row)->thread, &wait) &&
			    wait.length_us < finding->length_us) {
				finding->start_us = wait.start_us;
				finding->length_us = wait.length_us;
			}
		}
		finding->ongoing = finder->findings->hung = true;
	}
}

/* Whether the row is of the place in which the stall was, in any thread. */
static bool is_like_stall(const struct finder *finder, const struct time_row *row, const struct stall *stall)
{
	const struct breakdown *breakdown = finder->breakdown;

	if (!stall->turn || !stall->spot.function)
		return query_wait_label(breakdown->query, row->activity) ==
			       query_wait_label(breakdown->query, stall->activity) &&
		       row->short_stack == breakdown_short_stack(breakdown, stall->thread, stall->activity);

	const struct key_frames *frames = breakdown_frames(breakdown, row->thread, row->activity);
	size_t matched = 0;
	label_id wanted = stall->spot.function;

	array_each(step, &frames->steps)
		if (wanted && step->label == wanted)
			wanted = matched < HOT_SPOT_CALLERS ? stall->spot.callers[matched++] : 0;
	return !wanted;
}

static bool is_in_stall(const struct finder *finder, const struct time_row *row, const void *stall)
{
	return row->thread == ((const struct stall *)stall)->thread && is_like_stall(finder, row, stall);
}

/* All the time in the place of a wait that stalled; for a turn, that of its own thread. */
static int64_t time_like_stall(const struct finder *finder, const struct stall *stall)
{
	int64_t us = 0;

	array_each(row, &finder->breakdown->rows)
		if (stall->turn ? is_in_stall(finder, row, stall) : is_like_stall(finder, row, stall))
			us += row->us;
	return us;
}

static bool is_notable(const struct finder *finder, const struct stall *stall)
{
	bool lacks_cpu = query_class(finder->breakdown->query, stall->activity) == CLASS_CPU_WAIT;

	return stall->unusual && stall->length_us >= (lacks_cpu ? LEAST_CPU_WAIT_STALL_US : LEAST_STALL_US) &&
	       stall->length_us > stalls_precision_us(finder->breakdown->profile);
}

static struct finding *find_stall_like(const struct finder *finder, const struct stall *stall)
{
	const struct breakdown *breakdown = finder->breakdown;

	array_each(finding, &finder->findings->list)
		if (finding->stall && finding->stall->turn == stall->turn &&
		    finding->stall->spot.function == stall->spot.function &&
		    !memcmp(finding->stall->spot.callers, stall->spot.callers, sizeof(stall->spot.callers)) &&
		    (stall->spot.function ||
		     breakdown_short_stack(breakdown, stall->thread, finding->stall->activity) ==
			     breakdown_short_stack(breakdown, stall->thread, stall->activity)))
			return finding;
	return NULL;
}

static double rank_stall(const struct finder *finder, const struct stall *stall)
{
	enum activity_class class = query_class(finder->breakdown->query, stall->activity);
	double rank = MIN((double)stall->length_us / FULL_STALL_US, 1);

	if (class == CLASS_CPU_WAIT)
		return rank * CPU_WAIT_WEIGHT / 2;
	return class == CLASS_LOCK ? rank * CONTENTION_WEIGHT : rank;
}

static void add_stall(struct finder *finder, const struct stall *stall)
{
	int64_t alike_us = time_like_stall(finder, stall);

	/* A few long waits that fill a thread's time are what it usually does. */
	if (!stall->usual_us && (double)alike_us > finder->run_us / 2 &&
	    !is_most_of(stall->length_us, alike_us))
		return;

	struct rowset rows = select_rows(finder, is_in_stall, stall);

	if (!rows.us)
		return;

	struct finding *finding = add_finding(finder, FINDING_STALL, &rows, rank_stall(finder, stall));

	finding->stall = stall;
	finding->start_us = stall->start_us;
	finding->us = finding->length_us = stall->length_us;
	finding->ongoing = stall->ongoing;
}

static void find_stalls(struct finder *finder)
{
	size_t tries = 0;

	array_each(stall, &finder->findings->stalls) {
		struct finding *earlier = find_stall_like(finder, stall);

		if (!is_notable(finder, stall))
			continue;
		if (earlier) {
			earlier->repeats++;
			earlier->us += stall->length_us;
			earlier->rank += rank_stall(finder, stall) / 2;
		} else if (tries++ < MOST_STALL_TRIES) {
			add_stall(finder, stall);
		}
	}
	/* Time that was mostly stalls needs no second finding. */
	array_each(finding, &finder->findings->list)
		if (finding->stall && finding->us > time_like_stall(finder, finding->stall) / 2)
			take_rows(finder, &finding->rows);
}

static void find_waits(struct finder *finder)
{
	const struct breakdown *breakdown = finder->breakdown;
	struct rowset all = select_rows(finder, holds_up_work, NULL);
	AUTO_ROWSETS waits = rowset_split(breakdown, &all, by_wait);

	array_deinit(&all.rows);
	array_each(rows, &waits) {
		const struct activity *activity = breakdown_activity(breakdown, rows->heaviest);
		enum activity_class class = query_class(breakdown->query, rows->heaviest->activity);
		double threads = (double)rows->us / finder->run_us;

		if (threads < LEAST_WAITING)
			continue;
		if (class == CLASS_BLOCKING_IO && activity->resource.kind == RESOURCE_PIPE &&
		    activity->blocker)
			threads *= FULL_PIPE_WEIGHT;
		if (class == CLASS_TIMER)
			threads *= SLEEP_WEIGHT;
		if (class == CLASS_LOCK &&
		    idleness_purpose(breakdown->idleness, rows->heaviest->activity) < PURPOSE_RESULT)
			add_finding(finder, FINDING_CONTENTION, rows, CONTENTION_WEIGHT * threads);
		else
			add_finding(finder, FINDING_WAIT, rows, threads);
	}
}

static bool is_runnable(const struct finder *finder UNUSED, const struct time_row *row,
			const void *context UNUSED)
{
	return row->verdict == WAIT_NONE;
}

static uint64_t if_running(const struct breakdown *breakdown, const struct time_row *row)
{
	return breakdown_activity(breakdown, row)->state == STATE_RUNNING;
}

static uint64_t if_cpu_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	return breakdown_activity(breakdown, row)->state == STATE_CPU_WAIT;
}

/* Leaves out the threads that have next to none of the time, and would only dilute its share. */
static void drop_minor_threads(const struct breakdown *breakdown, struct rowset *rows)
{
	AUTO_ROWSETS threads = rowset_split(breakdown, rows, by_thread);
	struct rowset major = { 0 };

	array_each(thread, &threads) {
		if (thread->us < threads.items[0].us / MINOR_ONE_IN && major.us > rows->us / 4 * 3)
			break;
		array_each(row, &thread->rows)
			rowset_add(breakdown, &major, *row);
	}
	array_deinit(&rows->rows);
	*rows = major;
}

/* Running is what a program is for, so it ranks low until it fills a thread's time. */
static void find_cpu(struct finder *finder)
{
	const struct breakdown *breakdown = finder->breakdown;
	struct rowset all = select_rows(finder, is_runnable, NULL);
	AUTO_ROWSETS pools = rowset_split(breakdown, &all, by_pool);
	AUTO_ROWSETS starved = rowset_split(breakdown, &all, if_cpu_wait);
	bool throttled = breakdown->profile->summary.throttled_us > breakdown->all.cpu_wait_us / 100;

	array_deinit(&all.rows);
	array_each(pool, &pools) {
		AUTO_ROWSETS running = rowset_split(breakdown, pool, if_running);
		/* Threads that share the CPUs evenly would run for longer if they could. */
		double threads = (double)(pool->running_us + MIN(pool->cpu_wait_us, pool->running_us)) /
				 finder->run_us;

		if ((double)pool->running_us < LEAST_RUNNING * finder->run_us)
			continue;
		drop_minor_threads(breakdown, running.items);
		add_finding(finder, FINDING_CPU, running.items, threads * MIN(threads, 1));
	}
	if (!starved.count)
		return;
	drop_minor_threads(breakdown, starved.items);

	double threads = (double)starved.items->us / finder->run_us;

	/* Many threads that each wait for a moment on waking are not short of CPU. */
	if (threads >= 2 * LEAST_RUNNING &&
	    starved.items->us >= rowset_threads_us(breakdown, starved.items) / 10)
		add_finding(finder, FINDING_NO_CPU, starved.items,
			    threads * MIN(threads, 1) * (throttled ? THROTTLED_WEIGHT : CPU_WAIT_WEIGHT));
}

static void list_stalls(const struct finder *finder)
{
	const struct breakdown *breakdown = finder->breakdown;
	stall_list *stalls = &finder->findings->stalls;
	size_t kept = 0;

	stalls_find(breakdown->query, breakdown->idleness, breakdown->since_us, MOST_STALLS, stalls);
	array_each(stall, stalls) {
		stall->ongoing = lasts(finder, stall);
		if (!stall->idle && stall->length_us >= stalls_precision_us(breakdown->profile))
			stalls->items[kept++] = *stall;
	}
	stalls->count = kept;
}

void finder_run(struct findings *findings, const struct breakdown *breakdown)
{
	struct finder finder = { findings, breakdown, breakdown->since_us + breakdown->duration_us,
				 (double)breakdown_run_us(breakdown) };

	array_resize(&finder.taken, breakdown->rows.count);
	find_deadlocks(&finder);
	if (!breakdown_is_instant(breakdown)) {
		list_stalls(&finder);
		find_hung(&finder);
		find_stalls(&finder);
	}
	find_waits(&finder);
	find_cpu(&finder);
	array_deinit(&finder.taken);
}

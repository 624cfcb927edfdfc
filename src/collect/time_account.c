/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/time_account.h"

#include "base/clock.h"
#include "base/macros.h"
#include "collect/reconcile.h"

enum { LONG_GAP_PERIODS = 3 };

/* A stack comes when its thread runs.  One that is waiting for CPU soon will, and one that sleeps may never.
 */
enum { SKIPPED_FLUSHES_ASLEEP = 2, SKIPPED_FLUSHES_RUNNABLE = 12 };

/* The longest single wait for CPU that the kernel's counts are believed about. */
#define MAX_CPU_WAIT_NS NS_PER_S

/* Each thread that exits settles a part of what is owed for exits, so that no one stack gets all of it. */
#define MAX_EXITED_OWED_NS (500 * NS_PER_MS)
enum { EXITED_OWED_DIVISOR = 3 };

/* A thread's share of a CPU is judged as if it had also run this long, since its first count may lag. */
#define PRIOR_RUN_NS (200 * NS_PER_US)

void account_config_init(struct account_config *config, int64_t period_ns,
			 void (*emit)(void *owner, const struct interval *interval))
{
	*config = (struct account_config){
		.period_ns = period_ns, .tick_rate = 1 / (double)period_ns, .has_times = true, .emit = emit
	};
	table_init(&config->pool_donors, sizeof(uint32_t), sizeof(struct donor_sample));
}

void account_config_deinit(struct account_config *config)
{
	table_deinit(&config->pool_donors);
}

static void owe_for_exits(struct account_config *config, int64_t more_ns)
{
	int64_t bound_ns = MAX(MAX_EXITED_OWED_NS, 4 * config->period_ns);

	config->exited_owed_ns = CLAMP(config->exited_owed_ns + more_ns, -bound_ns, bound_ns);
}

void account_config_note_exits(struct account_config *config, int64_t exited_run_ns)
{
	owe_for_exits(config, exited_run_ns - config->exited_run_ns);
	config->exited_run_ns = exited_run_ns;
}

void time_account_deinit(struct time_account *account)
{
	array_deinit(&account->segments);
}

/* The pools' donors are dropped: renumbering them would keep the stacks of pools that have long exited. */
void account_config_forget_ids(struct account_config *config)
{
	table_clear(&config->pool_donors);
}

static void renumber_activity(struct copier *copier, uint32_t *activity)
{
	if (*activity != ATTRIBUTION_PENDING)
		copier_renumber(copier, ENTRY_ACTIVITY, activity);
}

void time_account_renumber(struct time_account *account, struct copier *copier)
{
	array_each(segment, &account->segments) {
		copier_renumber(copier, ENTRY_THREAD, &segment->attribution.thread);
		renumber_activity(copier, &segment->attribution.activity);
	}
	copier_renumber(copier, ENTRY_STACK, &account->pool_key);
	copier_renumber(copier, ENTRY_THREAD, &account->attribution.thread);
	renumber_activity(copier, &account->attribution.activity);
	renumber_activity(copier, &account->sleep_activity);
	renumber_activity(copier, &account->syscall_activity);
	renumber_activity(copier, &account->donor.activity);
}

static enum interval_state interval_state_of(enum sample_state state)
{
	if (state <= SAMPLE_PREEMPTED)
		return INTERVAL_RUNNING;
	return state == SAMPLE_WOKEN ? INTERVAL_CPU_WAIT : INTERVAL_ASLEEP;
}

static bool is_asleep(const struct time_account *account)
{
	return account->started && interval_state_of(account->last.state) == INTERVAL_ASLEEP;
}

/* An empty segment with the last sample's attribution and state. */
static struct segment last_segment(const struct time_account *account)
{
	return (struct segment){ .attribution = account->attribution,
				 .as = interval_state_of(account->last.state),
				 .wait = account->wait,
				 .waits_spanned = 1,
				 .seen_ns = account->last.time_ns };
}

/* Appends `segment`, from the end of the other segments to `until_ns`. */
static void cover(struct time_account *account, struct segment segment, int64_t until_ns)
{
	segment.length_ns = MAX(until_ns - account->covered_ns, 0);
	account->covered_ns += segment.length_ns;
	if (segment.length_ns || segment.samples)
		array_push(&account->segments, segment);
}

/* Covers time throughout which the last sample is known to have stayed true. */
static void cover_unchanged(struct time_account *account, const struct account_config *config,
			    int64_t until_ns)
{
	struct segment segment = last_segment(account);

	if (until_ns <= account->covered_ns)
		return;
	segment.fixed = segment.as == INTERVAL_ASLEEP;
	segment.samples = (uint32_t)((int64_t)((double)until_ns * config->tick_rate) -
				     (int64_t)((double)account->covered_ns * config->tick_rate));
	cover(account, segment, until_ns);
}

/*
 * Covers time before the first sample of a thread that was there before the run, for which there are no
 * kernel counts.  A runnable thread is assumed to get the same share of a CPU there as it has in its life.
 * Among thousands of threads that time is long, and the thread may have slept in it as it has in its life.
 */
static void cover_uncounted(struct time_account *account, const struct account_config *config)
{
	const struct sample_timing *first = &account->last;
	struct segment segment = last_segment(account);
	int64_t length_ns = first->time_ns - account->covered_ns;
	double share = account->running_share;

	if (config->has_times && first->age_ns > 0 && length_ns > LONG_GAP_PERIODS * config->period_ns)
		share = MIN(share, (double)first->times.run_ns / (double)first->age_ns);
	segment.fixed = true;
	segment.samples = 1;
	if (segment.as == INTERVAL_RUNNING && share < 1 - RECONCILE_NEGLIGIBLE_SHARE) {
		cover(account, segment, account->covered_ns + (int64_t)((double)length_ns * share));
		segment.as = INTERVAL_CPU_WAIT;
		segment.samples = 0;
	}
	cover(account, segment, first->time_ns);
}

void time_account_resolve(struct time_account *account, uint32_t activity)
{
	if (!account->has_pending)
		return;
	array_each(segment, &account->segments)
		if (segment->attribution.activity == ATTRIBUTION_PENDING)
			segment->attribution.activity = activity;
	if (account->attribution.activity == ATTRIBUTION_PENDING)
		account->attribution.activity = activity;
	if (account->donor.activity == ATTRIBUTION_PENDING)
		account->donor.activity = activity;
	account->has_pending = false;
	account->flushes_skipped = 0;
}

static void set_last_sample(struct time_account *account, const struct sample_timing *timing,
			    struct attribution attribution)
{
	account->last = *timing;
	account->attribution = attribution;
	account->wait += !timing->same_wait;
	if (interval_state_of(timing->state) == INTERVAL_ASLEEP)
		account->sleep_activity = attribution.activity;
	if (timing->interrupted && interval_state_of(timing->state) != INTERVAL_RUNNING)
		account->syscall_activity = attribution.activity;
	if (interval_state_of(timing->state) == INTERVAL_RUNNING &&
	    attribution.activity != ATTRIBUTION_PENDING)
		time_account_resolve(account, attribution.activity);
}

static void start(struct time_account *account, const struct account_config *config,
		  const struct sample_timing *timing, struct attribution attribution)
{
	const struct task_times *times = &timing->times;
	double run_ns = (double)times->run_ns + PRIOR_RUN_NS;

	account->started = true;
	account->emitted_ns = account->covered_ns = timing->unchanged_ns;
	account->sample_gap_ns = config->period_ns;
	account->timeslice_wait_ns =
		MIN(times->queue_ns / (int64_t)CLAMP(times->timeslices, 1, INT64_MAX), MAX_CPU_WAIT_NS);
	if (times->timeslices || !config->has_times)
		account->running_share = run_ns / (run_ns + (double)times->queue_ns);
	set_last_sample(account, timing, attribution);
	if (!timing->born) {
		cover_uncounted(account, config);
		return;
	}

	struct segment head = last_segment(account);
	int64_t most_ns = timing->time_ns - timing->unchanged_ns + config->period_ns;

	head.samples = 1;
	cover(account, head, timing->time_ns);
	account->run_owed_ns = MIN(times->run_ns, most_ns);
	account->queue_owed_ns = MIN(times->queue_ns, most_ns);
}

/*
 * A thread that has woken looks asleep until it gets a CPU.  So a wait for CPU that does not fit after
 * the thread was last seen asleep must have begun earlier.  Returns how much of the sleep that replaces.
 */
static int64_t backdate_wakeup(struct time_account *account, int64_t wanted_ns)
{
	struct segment queued = last_segment(account);
	int64_t end_ns = account->covered_ns;

	queued.as = INTERVAL_CPU_WAIT;
	queued.fixed = true;
	while (account->segments.count && wanted_ns > 0) {
		struct segment *segment = array_last(&account->segments);
		int64_t taken_ns = MIN(segment->length_ns, wanted_ns);

		if (!segment->fixed || segment->as != INTERVAL_ASLEEP || segment->wait != account->wait)
			break;
		wanted_ns -= taken_ns;
		account->covered_ns -= taken_ns;
		segment->length_ns -= taken_ns;
		if (!segment->length_ns) {
			queued.samples += segment->samples;
			account->segments.count--;
		}
	}

	int64_t backdated_ns = end_ns - account->covered_ns;

	cover(account, queued, end_ns);
	return backdated_ns;
}

/* If a thread ran while wprof was stopped or starved, no sample says what it did then: that time is lost. */
static void cover_sampling_gap(struct time_account *account, const struct account_config *config,
			       int64_t *ran_ns)
{
	struct segment lost = { .attribution = { account->attribution.thread, ATTRIBUTION_LOST },
				.as = INTERVAL_RUNNING,
				.fixed = true };

	cover(account, last_segment(account), config->gap_start_ns);

	int64_t running_ns = MIN(*ran_ns, config->gap_end_ns - account->covered_ns);

	*ran_ns -= running_ns;
	cover(account, lost, account->covered_ns + running_ns);
	lost.as = INTERVAL_ASLEEP;
	lost.samples = 1;
	lost.wait = ++account->wait;
	lost.waits_spanned = UINT32_MAX;
	cover(account, lost, config->gap_end_ns);
}

static int64_t moving_average(int64_t average, int64_t latest)
{
	return average + (latest - average) / 4;
}

/* How often the thread has been put on a CPU since its last sample. */
static uint32_t new_timeslices(const struct time_account *account, const struct sample_timing *timing)
{
	uint64_t before = account->last.times.timeslices;

	return (uint32_t)MIN(MAX(timing->times.timeslices, before) - before, UINT32_MAX);
}

static void add_kernel_times(struct time_account *account, const struct account_config *config,
			     const struct sample_timing *timing, bool final)
{
	/* Bound the increments: after an exec by another thread, this tid has that thread's counts. */
	int64_t most_ns = timing->time_ns - account->last.time_ns + RECONCILE_LAG_NS;
	int64_t ran_ns = CLAMP(timing->times.run_ns - account->last.times.run_ns, 0, most_ns);
	int64_t queued_ns =
		CLAMP(timing->times.queue_ns - account->last.times.queue_ns, 0, most_ns + MAX_CPU_WAIT_NS);
	int64_t open_ns = timing->time_ns - account->covered_ns;
	int64_t timeslices = new_timeslices(account, timing);

	if (timeslices || !final)
		account->mostly_asleep = timeslices > 2 && ran_ns + queued_ns < open_ns / 2;
	if (is_asleep(account) && ran_ns + queued_ns > open_ns)
		queued_ns -= backdate_wakeup(account, MIN(ran_ns + queued_ns - open_ns, queued_ns));
	if (config->gap_end_ns > MAX(config->gap_start_ns, account->covered_ns) &&
	    config->gap_end_ns <= timing->time_ns)
		cover_sampling_gap(account, config, &ran_ns);
	/* Time for which wprof kept a running thread stopped counts as running: it would have run. */
	account->run_owed_ns +=
		ran_ns + (interval_state_of(timing->state) == INTERVAL_RUNNING ? timing->stopped_ns : 0);
	account->queue_owed_ns += queued_ns;
	/* This estimate rises at once and falls slowly: one too low shows waiting for CPU as running. */
	if (timeslices)
		account->timeslice_wait_ns =
			MAX(queued_ns / timeslices,
			    moving_average(account->timeslice_wait_ns, queued_ns / timeslices));
}

/*
 * When ticks skip threads, two runnable samples far apart can enclose time that the kernel's counts show
 * was mostly sleep.  The earlier sample then gets half a period, and the thread's last known sleep the rest.
 */
static void cover_unsampled_sleep(struct time_account *account, const struct account_config *config,
				  int64_t until_ns)
{
	struct segment sleep = { .attribution = { account->attribution.thread, account->sleep_activity },
				 .as = INTERVAL_ASLEEP,
				 .waits_spanned = UINT32_MAX };

	if (!account->mostly_asleep || !account->sleep_activity || is_asleep(account) ||
	    until_ns - account->covered_ns < LONG_GAP_PERIODS * config->period_ns)
		return;
	cover(account, last_segment(account), account->covered_ns + config->period_ns / 2);
	sleep.wait = ++account->wait;
	cover(account, sleep, until_ns);
}

void time_account_add(struct time_account *account, const struct account_config *config,
		      const struct sample_timing *timing, struct attribution attribution)
{
	account->has_pending |= attribution.activity == ATTRIBUTION_PENDING;
	if (!account->started) {
		start(account, config, timing, attribution);
		return;
	}
	if (timing->same_wait && is_asleep(account)) {
		cover_unchanged(account, config, timing->time_ns);
		set_last_sample(account, timing, attribution);
		return;
	}
	cover_unchanged(account, config, timing->unchanged_ns);
	add_kernel_times(account, config, timing, false);

	int64_t open_ns = MAX(timing->time_ns - account->covered_ns, 0);
	struct segment half = last_segment(account);

	account->sample_gap_ns = moving_average(account->sample_gap_ns, MAX(open_ns, config->period_ns));
	/* N timeslices between two samples mean about N/2 waits in each half, of which one was sampled. */
	half.waits_spanned = new_timeslices(account, timing) / 2 + 1;
	half.follows_sample = true;

	int64_t middle_ns = account->covered_ns + open_ns / 2;

	if (interval_state_of(timing->state) != INTERVAL_ASLEEP)
		cover_unsampled_sleep(account, config, middle_ns);
	cover(account, half, middle_ns);
	set_last_sample(account, timing, attribution);

	struct segment other = last_segment(account);

	other.waits_spanned = half.waits_spanned;
	other.samples = 1;
	cover(account, other, timing->time_ns);
}

void time_account_move(struct time_account *account, const struct account_config *config, int64_t time_ns,
		       struct attribution attribution)
{
	if (!is_asleep(account))
		return;
	cover_unchanged(account, config, time_ns);
	account->attribution = attribution;
}

void time_account_amend(struct time_account *account, struct attribution attribution)
{
	array_each(segment, &account->segments)
		if (segment->wait == account->wait)
			segment->attribution = attribution;
	account->attribution = attribution;
}

static bool continues(const struct interval *held, const struct interval *next)
{
	return held->attribution.thread == next->attribution.thread &&
	       held->attribution.activity == next->attribution.activity && held->as == next->as &&
	       (next->as != INTERVAL_ASLEEP || next->same_wait);
}

/* Emits the segments in order, merging neighbours of the same attribution, state and wait. */
static void emit_segments(struct time_account *account, const struct account_config *config, void *owner)
{
	struct interval held = { 0 };

	array_each(segment, &account->segments) {
		struct interval next = { segment->attribution, segment->as, account->emitted_ns,
					 segment->length_ns, segment->samples };

		if (!segment->length_ns) {
			held.samples += segment->samples;
			continue;
		}
		if (segment->as == INTERVAL_ASLEEP) {
			next.same_wait = segment->wait == account->emitted_wait;
			account->wait_ns = (next.same_wait ? account->wait_ns : 0) +
					   segment->length_ns / segment->waits_spanned;
			next.wait_ns = account->wait_ns;
			next.seen_ns = segment->seen_ns;
		}
		account->emitted_wait = segment->as == INTERVAL_ASLEEP ? segment->wait : 0;
		account->emitted_ns += segment->length_ns;
		if (held.length_ns && continues(&held, &next)) {
			held.length_ns += next.length_ns;
			held.samples += next.samples;
			held.wait_ns = next.wait_ns;
			continue;
		}
		if (held.length_ns)
			config->emit(owner, &held);
		else
			next.samples += held.samples;
		held = next;
	}
	if (held.length_ns)
		config->emit(owner, &held);
	account->segments.count = 0;
}

static void flush(struct time_account *account, struct account_config *config, int64_t horizon_ns,
		  void *owner)
{
	if (is_asleep(account))
		cover_unchanged(account, config, horizon_ns);
	if (config->has_times)
		reconcile_segments(account, config);
	emit_segments(account, config, owner);
}

void time_account_flush(struct time_account *account, struct account_config *config, int64_t horizon_ns,
			void *owner)
{
	if (account->has_pending &&
	    account->flushes_skipped <
		    (is_asleep(account) ? SKIPPED_FLUSHES_ASLEEP : SKIPPED_FLUSHES_RUNNABLE))
		account->flushes_skipped++;
	else
		flush(account, config, horizon_ns, owner);
}

/*
 * The kernel's counts for a thread that has exited stop at its last visit.  In the time that they leave
 * unexplained, it is taken to have had its usual share of a CPU.  What the process's clock shows later
 * then corrects the estimates of the threads that exit next, so that the total comes out right.
 */
static void flush_exited(struct time_account *account, struct account_config *config, bool counted,
			 void *owner)
{
	int64_t unexplained_ns = -account->run_owed_ns - account->queue_owed_ns;

	array_each(segment, &account->segments)
		if (!segment->fixed && segment->as == INTERVAL_RUNNING)
			unexplained_ns += segment->length_ns;

	/* Where ticks skipped it for long, it may have slept, so that time is left to the correction. */
	unexplained_ns = CLAMP(unexplained_ns, 0, LONG_GAP_PERIODS * config->period_ns);

	int64_t run_ns = (int64_t)((double)unexplained_ns * account->running_share);

	if (counted)
		run_ns = MAX(run_ns + config->exited_owed_ns / EXITED_OWED_DIVISOR, 0);
	account->run_owed_ns += run_ns;
	account->running_share = 0; /* nothing more will be counted */
	flush(account, config, account->covered_ns, owner);
	if (counted)
		owe_for_exits(config, account->run_owed_ns - run_ns);
}

void time_account_finish(struct time_account *account, struct account_config *config,
			 const struct thread_end *end, void *owner)
{
	struct sample_timing timing = end->timing;

	if (!account->started)
		return;
	timing.state = account->last.state;
	cover_unchanged(account, config, timing.unchanged_ns);
	if (timing.unchanged_ns < timing.time_ns)
		add_kernel_times(account, config, &timing, true);
	cover_unsampled_sleep(account, config, timing.time_ns);

	struct segment tail = last_segment(account);

	tail.follows_sample = true;
	cover(account, tail, timing.time_ns);
	if (end->kind == END_ALIVE)
		flush(account, config, timing.time_ns, owner);
	else
		flush_exited(account, config, end->kind == END_COUNTED, owner);
}

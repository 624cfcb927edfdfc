/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/reconcile.h"

#include "base/macros.h"

/* Random ticks rarely miss more running time than this many gaps between samples. */
enum { MAX_MISSED_SAMPLES = 5 };

/* The time in the segments that may be scaled, by state and in total. */
struct state_times {
	int64_t of[INTERVAL_ASLEEP + 1];
	int64_t all;
};

static struct state_times add_up(const struct time_account *account)
{
	struct state_times sums = { 0 };

	array_each(segment, &account->segments) {
		if (segment->fixed)
			continue;
		sums.of[segment->as] += segment->length_ns;
		sums.all += segment->length_ns;
	}
	return sums;
}

/* Divides `to_ns` among lengths that add up to `from_ns`, in proportion and with nothing left over. */
struct apportionment {
	int64_t from_ns, to_ns;
};

static int64_t apportion(struct apportionment *shares, int64_t length_ns)
{
	int64_t share_ns =
		shares->from_ns ? (int64_t)((__int128_t)length_ns * shares->to_ns / shares->from_ns) : 0;

	shares->from_ns -= length_ns;
	shares->to_ns -= share_ns;
	return share_ns;
}

static int64_t part_of(int64_t ns, double share)
{
	return (int64_t)((double)ns * share);
}

static bool charge_donor(struct donor_sample *donor, int64_t length_ns, uint32_t *activity)
{
	if (!donor || donor->budget_ns < length_ns)
		return false;
	donor->budget_ns -= length_ns;
	*activity = donor->activity;
	return true;
}

/*
 * Chooses an activity for running time that no tick caught.  Ticks are random, so a running sample also
 * represents the short runs that were missed around it: the thread's own, and those of threads that sleep
 * in the same stack, since most threads of a large pool are never caught.  Past these donors' budgets,
 * returns false, and the time is carried to the next flush.  If more has built up than ticks can miss by
 * chance, the thread runs only to enter and leave waits; or, if it was never seen to, the time is lost.
 */
static bool attribute_missed_run(struct time_account *account, struct account_config *config,
				 int64_t length_ns, uint32_t *activity)
{
	*activity = account->syscall_activity;
	return charge_donor(&account->donor, length_ns, activity) ||
	       charge_donor(table_find(&config->pool_donors, &account->pool_key), length_ns, activity) ||
	       account->run_owed_ns >= MAX_MISSED_SAMPLES * account->sample_gap_ns;
}

/* Adds a running segment where the thread first woke.  rescale() gives it its length. */
static void insert_missed_run(struct time_account *account, struct account_config *config,
			      struct state_times *sums)
{
	int64_t length_ns = MIN(account->run_owed_ns, sums->all);
	struct segment segment = { { account->attribution.thread }, INTERVAL_RUNNING, .length_ns = 1 };
	size_t at = 0;

	if (length_ns <= 0 ||
	    !attribute_missed_run(account, config, length_ns, &segment.attribution.activity))
		return;
	while (account->segments.items[at].fixed)
		at++;
	at += account->segments.items[at].follows_sample;
	array_push(&account->segments, segment);
	for (size_t i = account->segments.count - 1; i > at; i--)
		account->segments.items[i] = account->segments.items[i - 1];
	account->segments.items[at] = segment;
	sums->of[INTERVAL_RUNNING] = segment.length_ns;
}

/* The last running sample becomes the donor: for 1.5 gaps between samples, and for more to its pool. */
static void renew_donors(struct time_account *account, struct account_config *config)
{
	struct donor_sample donor = { account->pool_key, .budget_ns = 3 * account->sample_gap_ns / 2 };

	array_each(segment, &account->segments)
		if (segment->as == INTERVAL_RUNNING && !segment->fixed)
			donor.activity = segment->attribution.activity;
	account->donor = donor;
	donor.budget_ns = MAX_MISSED_SAMPLES * account->sample_gap_ns;
	if (account->pool_key)
		*(struct donor_sample *)table_put(&config->pool_donors, &donor, NULL) = donor;
}

/*
 * Gives `working_ns` to the running samples, and the rest to the others in proportion.  A thread whose
 * timer expires together with wprof's is found just woken far more often than it really waits for CPU,
 * so such samples get at most `queue_ns`, plus any wait still in progress, which the kernel has not counted.
 */
static void rescale(struct time_account *account, const struct state_times *sums, int64_t working_ns,
		    int64_t queue_ns)
{
	int64_t rest_ns = sums->all - working_ns;
	struct apportionment rest = { sums->of[INTERVAL_CPU_WAIT] + sums->of[INTERVAL_ASLEEP], rest_ns };
	int64_t woken_ns = apportion(&rest, sums->of[INTERVAL_CPU_WAIT]);

	for (size_t i = account->segments.count; i-- && account->segments.items[i].as == INTERVAL_CPU_WAIT;)
		queue_ns += account->segments.items[i].length_ns;
	if (sums->of[INTERVAL_ASLEEP])
		woken_ns = MIN(woken_ns, queue_ns);

	struct apportionment shares[] = {
		[INTERVAL_RUNNING] = { sums->of[INTERVAL_RUNNING], working_ns },
		[INTERVAL_CPU_WAIT] = { sums->of[INTERVAL_CPU_WAIT], woken_ns },
		[INTERVAL_ASLEEP] = { sums->of[INTERVAL_ASLEEP], rest_ns - woken_ns },
	};

	array_each(segment, &account->segments)
		if (!segment->fixed)
			segment->length_ns = apportion(&shares[segment->as], segment->length_ns);
}

/* Turns `queued_ns` of the `total_ns` in state `as` into waiting for CPU, in the same stacks. */
static void split_off_cpu_wait(struct time_account *account, enum interval_state as, int64_t total_ns,
			       int64_t queued_ns)
{
	struct apportionment shares = { total_ns, queued_ns };
	segment_list carved = { 0 };

	if (queued_ns <= part_of(total_ns, RECONCILE_NEGLIGIBLE_SHARE))
		return;
	array_reserve(&carved, 2 * account->segments.count);
	array_each(segment, &account->segments) {
		struct segment queued = *segment;

		if (segment->fixed || segment->as != as) {
			array_push(&carved, *segment);
			continue;
		}
		queued.as = INTERVAL_CPU_WAIT;
		queued.samples = 0;
		queued.length_ns = apportion(&shares, segment->length_ns);
		segment->length_ns -= queued.length_ns;
		/* Put the wait on the side away from the sample, so that the sample's halves stay joined. */
		array_push(&carved, segment->follows_sample ? *segment : queued);
		array_push(&carved, segment->follows_sample ? queued : *segment);
	}
	array_deinit(&account->segments);
	account->segments = carved;
}

/*
 * The time for the samples that found the thread working: running or preempted.  That is at least its run
 * time, and at most that plus its wait for CPU.  Between those bounds the samples decide, less `skew_ns`:
 * otherwise the bounds would remove only one side of the sampling noise, and so bias the total.
 */
static int64_t working_time(struct time_account *account, const struct state_times *sums, int64_t run_ns,
			    int64_t queue_ns)
{
	int64_t sampled_ns = sums->of[INTERVAL_RUNNING];

	if (!sampled_ns || !(sums->of[INTERVAL_CPU_WAIT] + sums->of[INTERVAL_ASLEEP]))
		return sampled_ns;

	int64_t working_ns = MIN(CLAMP(sampled_ns - account->skew_ns, run_ns, run_ns + queue_ns), sums->all);

	account->skew_ns = CLAMP(account->skew_ns + working_ns - sampled_ns, -sums->all, sums->all);
	return working_ns;
}

void reconcile_segments(struct time_account *account, struct account_config *config)
{
	struct state_times sums = add_up(account);

	if (!sums.all)
		return;
	if (sums.of[INTERVAL_RUNNING])
		renew_donors(account, config);
	else
		insert_missed_run(account, config, &sums);

	/*
	 * The kernel counts a wait for CPU only when it ends, so a runnable thread may be up to about two
	 * such waits ahead of its count.  Time that a hypervisor steals is in neither of the counts.
	 */
	int64_t uncounted_ns =
		sample_state_runnable(account->last.state) ? 2 * account->timeslice_wait_ns : 0;
	int64_t run_ns = MAX(account->run_owed_ns, 0),
		queue_ns = MAX(account->queue_owed_ns + uncounted_ns, 0);
	int64_t stolen_ns = part_of(run_ns, config->steal_share);
	int64_t working_ns = working_time(account, &sums, run_ns, queue_ns + stolen_ns);
	/* Whatever the samples say, running time exceeds the kernel's count only by what that can lag. */
	int64_t lag_ns = part_of(RECONCILE_LAG_NS, account->running_share);
	int64_t preempted_ns =
		MAX(CLAMP(working_ns - run_ns, 0, queue_ns + stolen_ns), working_ns - run_ns - lag_ns);

	rescale(account, &sums, working_ns, MAX(queue_ns + stolen_ns - preempted_ns, 0));

	struct state_times scaled = add_up(account);
	int64_t left_ns = account->queue_owed_ns - MIN(preempted_ns, queue_ns) - scaled.of[INTERVAL_CPU_WAIT];
	int64_t woken_ns = CLAMP(left_ns, 0, scaled.of[INTERVAL_ASLEEP]);
	int64_t bound_ns = 2 * MAX_MISSED_SAMPLES * account->sample_gap_ns + RECONCILE_LAG_NS;

	split_off_cpu_wait(account, INTERVAL_RUNNING, working_ns, preempted_ns);
	split_off_cpu_wait(account, INTERVAL_ASLEEP, scaled.of[INTERVAL_ASLEEP], woken_ns);
	if (working_ns)
		account->running_share = 1 - (double)preempted_ns / (double)working_ns;
	/* Carry what did not fit to the next flush, but no more than sampling noise can explain. */
	account->run_owed_ns = CLAMP(account->run_owed_ns - (working_ns - preempted_ns), -bound_ns, bound_ns);
	account->queue_owed_ns = CLAMP(left_ns - woken_ns, -bound_ns - uncounted_ns, bound_ns);
}

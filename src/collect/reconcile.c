/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/reconcile.h"

#include "base/macros.h"

/* Fair ticks seldom miss this many steps of running.  More than that, no nearby sample speaks for. */
enum { BY_CHANCE_STEPS = 5 };

/* The time in pieces that may be scaled. */
struct sums {
	int64_t of[INTERVAL_ASLEEP + 1];
	int64_t all;
};

static struct sums add_up(const struct time_account *account)
{
	struct sums sums = { 0 };

	array_each(piece, &account->pieces) {
		if (piece->fixed)
			continue;
		sums.of[piece->as] += piece->length_ns;
		sums.all += piece->length_ns;
	}
	return sums;
}

/* Deals out `to_ns` over lengths that add up to `from_ns`, in proportion and with nothing left over. */
struct dealer {
	int64_t from_ns, to_ns;
};

static int64_t deal(struct dealer *dealer, int64_t length_ns)
{
	int64_t share_ns =
		dealer->from_ns ? (int64_t)((__int128_t)length_ns * dealer->to_ns / dealer->from_ns) : 0;

	dealer->from_ns -= length_ns;
	dealer->to_ns -= share_ns;
	return share_ns;
}

static int64_t part_of(int64_t ns, double share)
{
	return (int64_t)((double)ns * share);
}

static bool vouches(struct voucher *voucher, int64_t length_ns)
{
	if (!voucher || voucher->room_ns < length_ns)
		return false;
	voucher->room_ns -= length_ns;
	return true;
}

/*
 * No tick caught the thread running, though it ran.  That time adds to the weight of its last
 * running sample, or of one of its kin's: most threads of a large pool are never caught at all.
 * Else it waits for the next sample.  If there is too much of it for that, the thread does little
 * but enter and leave waits, or the time is lost.  False if it is to wait.
 */
static bool place_missed_run(struct time_account *account, struct account_config *config, int64_t length_ns,
			     uint32_t *activity)
{
	struct voucher *pool_key = table_find(&config->vouchers, &account->pool_key);

	if (account->run_unseen)
		*activity = ATTRIBUTION_LOST;
	else if (vouches(&account->voucher, length_ns))
		*activity = account->voucher.activity;
	else if (pool_key && pool_key->giver != account->attribution.thread && vouches(pool_key, length_ns))
		*activity = pool_key->activity;
	else if (account->run_owed_ns >= BY_CHANCE_STEPS * account->step_ns)
		*activity = account->in_call_what;
	else
		return false;
	return true;
}

/* Adds a running piece where the thread first woke.  Scaling gives it its length. */
static void insert_missed_run(struct time_account *account, struct account_config *config, struct sums *sums)
{
	int64_t length_ns = MIN(account->run_owed_ns, sums->all);
	struct piece piece = { .attribution.thread = account->attribution.thread,
			       .as = INTERVAL_RUNNING,
			       .length_ns = 1 };
	size_t at = 0;

	if (length_ns < config->period_ns / 8 ||
	    !place_missed_run(account, config, length_ns, &piece.attribution.activity))
		return;
	while (account->pieces.items[at].fixed)
		at++;
	at += account->pieces.items[at].ends_wait;
	array_push(&account->pieces, piece);
	for (size_t i = account->pieces.count - 1; i > at; i--)
		account->pieces.items[i] = account->pieces.items[i - 1];
	account->pieces.items[at] = piece;
	sums->of[INTERVAL_RUNNING] = piece.length_ns;
}

static void renew_vouchers(struct time_account *account, struct account_config *config)
{
	struct voucher voucher = { account->pool_key, account->attribution.thread,
				   .room_ns = 3 * account->step_ns / 2 };

	array_each(piece, &account->pieces)
		if (piece->as == INTERVAL_RUNNING && !piece->fixed)
			voucher.activity = piece->attribution.activity;
	account->voucher = voucher;
	voucher.room_ns = BY_CHANCE_STEPS * account->step_ns;
	if (account->pool_key)
		*(struct voucher *)table_put(&config->vouchers, &voucher, NULL) = voucher;
}

static void rescale(struct time_account *account, const struct sums *sums, int64_t working_ns)
{
	struct dealer working = { sums->of[INTERVAL_RUNNING], working_ns };
	struct dealer rest = { sums->of[INTERVAL_CPU_WAIT] + sums->of[INTERVAL_ASLEEP],
			       sums->all - working_ns };

	array_each(piece, &account->pieces)
		if (!piece->fixed)
			piece->length_ns =
				deal(piece->as == INTERVAL_RUNNING ? &working : &rest, piece->length_ns);
}

/* Shows `queued_ns` of the time of one class as spent waiting for a processor, in the same stacks. */
static void carve_queueing(struct time_account *account, enum interval_state as, int64_t total_ns,
			   int64_t queued_ns)
{
	struct dealer dealer = { total_ns, queued_ns };
	piece_list carved = { 0 };

	if (queued_ns <= part_of(total_ns, RECONCILE_NEGLIGIBLE_SHARE))
		return;
	array_reserve(&carved, 2 * account->pieces.count);
	array_each(piece, &account->pieces) {
		struct piece queued = *piece;

		if (piece->fixed || piece->as != as) {
			array_push(&carved, *piece);
			continue;
		}
		queued.as = INTERVAL_CPU_WAIT;
		queued.samples = 0;
		queued.length_ns = deal(&dealer, piece->length_ns);
		piece->length_ns -= queued.length_ns;
		/* Away from the sample, so that what it saw stays in one stretch. */
		array_push(&carved, piece->ends_wait ? *piece : queued);
		array_push(&carved, piece->ends_wait ? queued : *piece);
	}
	array_deinit(&account->pieces);
	account->pieces = carved;
}

/*
 * How much time goes to the samples that found the thread at work, on a processor or pushed
 * off one.  It ran at least that long, and at most queued for the rest; within that, the samples decide.
 */
static int64_t working_time(struct time_account *account, const struct sums *sums, int64_t run_ns,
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
	struct sums sums = add_up(account);

	if (!sums.all)
		return;
	if (sums.of[INTERVAL_RUNNING])
		renew_vouchers(account, config);
	else
		insert_missed_run(account, config, &sums);
	account->run_unseen = false;

	/* The kernel counts a wait for a processor only at its end, and never what a hypervisor takes. */
	int64_t uncounted_ns = sample_state_runnable(account->last.state) ? 2 * account->turn_ns : 0;
	int64_t run_ns = MAX(account->run_owed_ns, 0),
		queue_ns = MAX(account->queue_owed_ns + uncounted_ns, 0);
	int64_t stolen_ns = part_of(run_ns, config->steal_share);
	int64_t working_ns = working_time(account, &sums, run_ns, queue_ns + stolen_ns);
	int64_t preempted_ns = CLAMP(working_ns - run_ns, 0, queue_ns + stolen_ns);

	rescale(account, &sums, working_ns);

	struct sums scaled = add_up(account);
	int64_t left_ns = account->queue_owed_ns - MIN(preempted_ns, queue_ns) - scaled.of[INTERVAL_CPU_WAIT];
	int64_t woken_ns = CLAMP(left_ns, 0, scaled.of[INTERVAL_ASLEEP]);
	int64_t bound_ns = 2 * BY_CHANCE_STEPS * account->step_ns + RECONCILE_LAG_NS;

	carve_queueing(account, INTERVAL_RUNNING, working_ns, preempted_ns);
	carve_queueing(account, INTERVAL_ASLEEP, scaled.of[INTERVAL_ASLEEP], woken_ns);
	if (working_ns)
		account->running_share = 1 - (double)preempted_ns / (double)working_ns;
	account->run_owed_ns = CLAMP(account->run_owed_ns - (working_ns - preempted_ns), -bound_ns, bound_ns);
	account->queue_owed_ns = CLAMP(left_ns - woken_ns, -bound_ns - uncounted_ns, bound_ns);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/time_account.h"

#include "base/clock.h"
#include "base/macros.h"
#include "collect/reconcile.h"

enum { LONG_STEP_PERIODS = 3 };

void account_config_init(struct account_config *config, int64_t period_ns,
			 void (*emit)(void *owner, const struct interval *interval))
{
	*config = (struct account_config){
		.period_ns = period_ns, .tick_rate = 1 / (double)period_ns, .has_times = true, .emit = emit
	};
	table_init(&config->vouchers, sizeof(uint32_t), sizeof(struct voucher));
}

void account_config_deinit(struct account_config *config)
{
	table_deinit(&config->vouchers);
}

void time_account_deinit(struct time_account *account)
{
	array_deinit(&account->pieces);
}

/* Keeping the pools' donor samples would keep the stacks of pools that have long gone. */
void account_config_forget_ids(struct account_config *config)
{
	table_clear(&config->vouchers);
}

static void renumber_activity(struct copier *copier, uint32_t *activity)
{
	if (*activity != ATTRIBUTION_PENDING)
		copier_renumber(copier, ENTRY_ACTIVITY, activity);
}

void time_account_renumber(struct time_account *account, struct copier *copier)
{
	array_each(piece, &account->pieces) {
		copier_renumber(copier, ENTRY_THREAD, &piece->attribution.thread);
		renumber_activity(copier, &piece->attribution.activity);
	}
	copier_renumber(copier, ENTRY_STACK, &account->pool_key);
	copier_renumber(copier, ENTRY_THREAD, &account->attribution.thread);
	renumber_activity(copier, &account->attribution.activity);
	renumber_activity(copier, &account->sleep_what);
	renumber_activity(copier, &account->in_call_what);
	renumber_activity(copier, &account->voucher.activity);
}

static enum interval_state class_of(enum sample_state state)
{
	if (state <= SAMPLE_PREEMPTED)
		return INTERVAL_RUNNING;
	return state == SAMPLE_WOKEN ? INTERVAL_CPU_WAIT : INTERVAL_ASLEEP;
}

static bool is_asleep(const struct time_account *account)
{
	return account->started && class_of(account->last.state) == INTERVAL_ASLEEP;
}

/* A piece of the last sample. */
static struct piece last_piece(const struct time_account *account)
{
	return (struct piece){ .attribution = account->attribution,
			       .as = class_of(account->last.state),
			       .wait = account->wait,
			       .wait_part = 1 };
}

static void cover(struct time_account *account, struct piece piece, int64_t until_ns)
{
	piece.length_ns = MAX(until_ns - account->covered_ns, 0);
	account->covered_ns += piece.length_ns;
	if (piece.length_ns || piece.samples)
		array_push(&account->pieces, piece);
}

/* Time through which the last sample is known to have held. */
static void cover_unchanged(struct time_account *account, const struct account_config *config,
			    int64_t until_ns)
{
	struct piece piece = last_piece(account);

	if (until_ns <= account->covered_ns)
		return;
	piece.fixed = piece.as == INTERVAL_ASLEEP;
	piece.samples = (uint32_t)((int64_t)((double)until_ns * config->tick_rate) -
				   (int64_t)((double)account->covered_ns * config->tick_rate));
	cover(account, piece, until_ns);
}

/* Time before the first sample or after the last, of which the kernel's account says nothing. */
static void cover_edge(struct time_account *account, uint32_t samples, int64_t until_ns)
{
	struct piece piece = last_piece(account);

	piece.fixed = true;
	piece.samples = samples;
	if (piece.as == INTERVAL_RUNNING && account->running_share < 1 - RECONCILE_NEGLIGIBLE_SHARE) {
		double length_ns = (double)(until_ns - account->covered_ns);

		cover(account, piece, account->covered_ns + (int64_t)(length_ns * account->running_share));
		piece.as = INTERVAL_CPU_WAIT;
		piece.samples = 0;
	}
	cover(account, piece, until_ns);
}

static void take_up(struct time_account *account, const struct sample_timing *timing,
		    struct attribution attribution)
{
	account->last = *timing;
	account->attribution = attribution;
	account->wait += !timing->same_wait;
	if (class_of(timing->state) == INTERVAL_ASLEEP)
		account->sleep_what = attribution.activity;
	if (timing->interrupted && class_of(timing->state) != INTERVAL_RUNNING)
		account->in_call_what = attribution.activity;
	if (class_of(timing->state) != INTERVAL_RUNNING || attribution.activity == ATTRIBUTION_PENDING)
		return;
	array_each(piece, &account->pieces)
		if (account->awaits_place && piece->attribution.activity == ATTRIBUTION_PENDING)
			piece->attribution.activity = attribution.activity;
	account->awaits_place = false;
}

static void start(struct time_account *account, const struct account_config *config,
		  const struct sample_timing *timing, struct attribution attribution)
{
	const struct task_times *times = &timing->times;

	account->started = true;
	account->emitted_ns = account->covered_ns = timing->unchanged_ns;
	account->step_ns = config->period_ns;
	account->running_share = timing->state == SAMPLE_RUNNING;
	account->turn_ns = MIN(times->queue_ns / (int64_t)CLAMP(times->timeslices, 1, INT64_MAX), NS_PER_S);
	if (timing->state == SAMPLE_PREEMPTED && times->run_ns)
		account->running_share =
			(double)times->run_ns / ((double)times->run_ns + (double)times->queue_ns);
	take_up(account, timing, attribution);
	cover_edge(account, 1, timing->time_ns);
}

/*
 * A thread that has woken looks asleep until it gets a processor.  So queueing that
 * does not fit after the last look belongs to the end of the sleep.  Returns how much that was.
 */
static int64_t reclaim_sleep(struct time_account *account, int64_t wanted_ns)
{
	struct piece queued = last_piece(account);
	int64_t end_ns = account->covered_ns;

	queued.as = INTERVAL_CPU_WAIT;
	queued.fixed = true;
	while (account->pieces.count && wanted_ns > 0) {
		struct piece *piece = array_last(&account->pieces);
		int64_t taken_ns = MIN(piece->length_ns, wanted_ns);

		if (!piece->fixed || piece->as != INTERVAL_ASLEEP || piece->wait != account->wait)
			break;
		wanted_ns -= taken_ns;
		account->covered_ns -= taken_ns;
		piece->length_ns -= taken_ns;
		if (!piece->length_ns) {
			queued.samples += piece->samples;
			account->pieces.count--;
		}
	}

	int64_t reclaimed_ns = end_ns - account->covered_ns;

	cover(account, queued, end_ns);
	return reclaimed_ns;
}

/* While wprof itself was stopped or starved, no sample can speak for a thread that has run. */
static void cover_blind_spot(struct time_account *account, const struct account_config *config,
			     int64_t *ran_ns)
{
	struct piece lost = { .attribution = { account->attribution.thread, ATTRIBUTION_LOST },
			      .as = INTERVAL_RUNNING,
			      .fixed = true };

	cover(account, last_piece(account), config->blind_from_ns);

	int64_t running_ns = MIN(*ran_ns, config->blind_to_ns - account->covered_ns);

	*ran_ns -= running_ns;
	cover(account, lost, account->covered_ns + running_ns);
	lost.as = INTERVAL_ASLEEP;
	lost.samples = 1;
	lost.wait = ++account->wait;
	lost.wait_part = UINT32_MAX;
	cover(account, lost, config->blind_to_ns);
}

static void book_times(struct time_account *account, const struct account_config *config,
		       const struct sample_timing *timing)
{
	/* After an exec by another thread, the id goes on with that thread's times. */
	int64_t most_ns = timing->time_ns - account->last.time_ns + RECONCILE_LAG_NS;
	int64_t ran_ns = CLAMP(timing->times.run_ns - account->last.times.run_ns, 0, most_ns);
	int64_t queued_ns =
		CLAMP(timing->times.queue_ns - account->last.times.queue_ns, 0, most_ns + NS_PER_S);
	int64_t open_ns = timing->time_ns - account->covered_ns;

	account->dozy = timing->times.timeslices > account->last.times.timeslices + 2 &&
			ran_ns + queued_ns < open_ns / 2;
	if (is_asleep(account) && ran_ns + queued_ns > open_ns)
		queued_ns -= reclaim_sleep(account, MIN(ran_ns + queued_ns - open_ns, queued_ns));
	if (config->blind_to_ns > MAX(config->blind_from_ns, account->covered_ns) &&
	    config->blind_to_ns <= timing->time_ns)
		cover_blind_spot(account, config, &ran_ns);
	/* Unwatched, it would have run while wprof held it. */
	account->run_owed_ns +=
		ran_ns + (class_of(timing->state) == INTERVAL_RUNNING ? timing->stopped_ns : 0);
	account->queue_owed_ns += queued_ns;
	if (timing->times.timeslices > account->last.times.timeslices) {
		int64_t turn_ns =
			queued_ns /
			(int64_t)MIN(timing->times.timeslices - account->last.times.timeslices, INT32_MAX);

		account->turn_ns = MAX(turn_ns, (3 * account->turn_ns + turn_ns) / 4);
	}
	account->run_unseen |= timing->run_unseen;
}

/* If a thread mostly sleeps and is seldom visited, a running sample cannot speak for all of a long step. */
static void cover_doze(struct time_account *account, const struct account_config *config, int64_t until_ns)
{
	struct piece doze = { .attribution = { account->attribution.thread, account->sleep_what },
			      .as = INTERVAL_ASLEEP,
			      .wait_part = UINT32_MAX };

	if (!account->dozy || !account->sleep_what || is_asleep(account) ||
	    until_ns - account->covered_ns < LONG_STEP_PERIODS * config->period_ns)
		return;
	cover(account, last_piece(account), account->covered_ns + config->period_ns / 2);
	doze.wait = ++account->wait;
	cover(account, doze, until_ns);
}

void time_account_add(struct time_account *account, const struct account_config *config,
		      const struct sample_timing *timing, struct attribution attribution)
{
	account->awaits_place |= attribution.activity == ATTRIBUTION_PENDING;
	if (!account->started) {
		start(account, config, timing, attribution);
		return;
	}
	if (timing->same_wait && is_asleep(account)) {
		cover_unchanged(account, config, timing->time_ns);
		take_up(account, timing, attribution);
		return;
	}
	cover_unchanged(account, config, timing->unchanged_ns);
	book_times(account, config, timing);

	/* A thread that woke many times in between spent little of either half in the waits that we saw. */
	uint64_t timeslices = MIN(timing->times.timeslices - account->last.times.timeslices, UINT16_MAX);
	int64_t open_ns = MAX(timing->time_ns - account->covered_ns, 0);
	struct piece half = last_piece(account);

	account->step_ns += (MAX(open_ns, config->period_ns) - account->step_ns) / 4;
	half.wait_part = (uint32_t)(timeslices / 2 + 1);
	half.ends_wait = true;

	int64_t middle_ns = account->covered_ns + open_ns / 2;

	if (class_of(timing->state) != INTERVAL_ASLEEP)
		cover_doze(account, config, middle_ns);
	cover(account, half, middle_ns);
	take_up(account, timing, attribution);

	struct piece other = last_piece(account);

	other.wait_part = half.wait_part;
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
	array_each(piece, &account->pieces)
		if (piece->wait == account->wait)
			piece->attribution = attribution;
	account->attribution = attribution;
}

static bool continues(const struct interval *held, const struct interval *next)
{
	return held->attribution.thread == next->attribution.thread &&
	       held->attribution.activity == next->attribution.activity && held->as == next->as &&
	       (next->as != INTERVAL_ASLEEP || next->same_wait);
}

/* Emits the pieces in order, joining those that only continue each other. */
static void emit_pieces(struct time_account *account, const struct account_config *config, void *owner)
{
	struct interval held = { 0 };

	array_each(piece, &account->pieces) {
		struct interval next = { piece->attribution, piece->as, account->emitted_ns, piece->length_ns,
					 piece->samples };

		if (!piece->length_ns) {
			held.samples += piece->samples;
			continue;
		}
		if (piece->as == INTERVAL_ASLEEP) {
			next.same_wait = piece->wait == account->emitted_wait;
			account->wait_ns =
				(next.same_wait ? account->wait_ns : 0) + piece->length_ns / piece->wait_part;
			next.wait_ns = account->wait_ns;
		}
		account->emitted_wait = piece->as == INTERVAL_ASLEEP ? piece->wait : 0;
		account->emitted_ns += piece->length_ns;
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
	account->pieces.count = 0;
}

void time_account_flush(struct time_account *account, struct account_config *config, int64_t horizon_ns,
			void *owner)
{
	if (is_asleep(account))
		cover_unchanged(account, config, horizon_ns);
	if (config->has_times)
		reconcile_segments(account, config);
	emit_pieces(account, config, owner);
}

void time_account_finish(struct time_account *account, struct account_config *config, int64_t end_ns,
			 void *owner)
{
	if (!account->started)
		return;
	time_account_flush(account, config, end_ns, owner);
	cover_doze(account, config, end_ns);
	cover_edge(account, 0, end_ns);
	emit_pieces(account, config, owner);
}

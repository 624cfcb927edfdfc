/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "capture/balance.h"

#include "base/macros.h"

/* Fair ticks seldom miss this many steps of running.  More than that, no nearby sample speaks for. */
enum { BY_CHANCE_STEPS = 5 };

/* The time in pieces that may be scaled. */
struct sums {
	int64_t of[WEIGHED_ASLEEP + 1];
	int64_t all;
	bool all_on_processor;
};

static struct sums add_up(const struct weigher *weigher)
{
	struct sums sums = { .all_on_processor = true };

	array_each(piece, &weigher->pieces) {
		if (piece->fixed)
			continue;
		sums.of[piece->as] += piece->length_ns;
		sums.all += piece->length_ns;
		sums.all_on_processor &= piece->as != WEIGHED_RUNNING || piece->on_processor;
	}
	return sums;
}

/* Deals out `to_ns` over lengths that add up to `from_ns`, in proportion and with nothing left over. */
struct dealer {
	int64_t from_ns, to_ns;
};

static int64_t deal(struct dealer *dealer, int64_t length_ns)
{
	int64_t share_ns = length_ns ? (int64_t)((__int128_t)length_ns * dealer->to_ns / dealer->from_ns) : 0;

	dealer->from_ns -= length_ns;
	dealer->to_ns -= share_ns;
	return share_ns;
}

static int64_t part_of(int64_t ns, double share)
{
	return (int64_t)((double)ns * share);
}

/*
 * No tick caught the thread running, though it ran.  That time goes to its last running
 * stack, as a part of that sample's weight, or waits for the next.  If it is too much for
 * that, the thread does little but enter and leave waits; or else the time is lost.
 */
static void insert_missed_run(struct weigher *weigher, struct sums *sums)
{
	int64_t length_ns = MIN(weigher->run_owed_ns, sums->all - 1);
	bool vouched = length_ns <= weigher->running_room_ns && !weigher->run_unseen;
	bool by_chance = weigher->run_owed_ns < BY_CHANCE_STEPS * weigher->step_ns && !weigher->run_unseen;
	uint32_t what = weigher->run_unseen ? PLACE_LOST : weigher->in_call_what;
	size_t at = 0;

	if (length_ns < weigher->step_ns / 8 || (!vouched && by_chance))
		return;
	if (vouched) {
		weigher->running_room_ns -= length_ns;
		what = weigher->running_what;
	}
	while (weigher->pieces.items[at].fixed)
		at++;
	at += weigher->pieces.items[at].ends_wait;

	struct piece piece = { .place = { weigher->place.who, what }, .as = WEIGHED_RUNNING, .length_ns = 1 };

	array_push(&weigher->pieces, piece);
	for (size_t i = weigher->pieces.count - 1; i > at; i--)
		weigher->pieces.items[i] = weigher->pieces.items[i - 1];
	weigher->pieces.items[at] = piece;
	sums->of[WEIGHED_RUNNING] = piece.length_ns;
}

static void note_running_place(struct weigher *weigher, const struct sums *sums)
{
	/*
	 * Most threads of a large pool are never caught running.  For the pool's total to be right,
	 * the first catch must count in full, in place of what that one thread had run up.
	 */
	if (!weigher->caught_running && sums->all_on_processor &&
	    sums->of[WEIGHED_RUNNING] <= 2 * weigher->step_ns &&
	    weigher->run_owed_ns < BY_CHANCE_STEPS * weigher->step_ns &&
	    sums->of[WEIGHED_RUNNING] < sums->all)
		weigher->run_owed_ns = sums->of[WEIGHED_RUNNING];
	weigher->caught_running = true;
	weigher->running_room_ns = 3 * weigher->step_ns / 2;
	array_each(piece, &weigher->pieces)
		if (piece->as == WEIGHED_RUNNING && !piece->fixed)
			weigher->running_what = piece->place.what;
}

static void rescale(struct weigher *weigher, const struct sums *sums, int64_t working_ns)
{
	struct dealer working = { sums->of[WEIGHED_RUNNING], working_ns };
	struct dealer rest = { sums->of[WEIGHED_QUEUED] + sums->of[WEIGHED_ASLEEP], sums->all - working_ns };

	array_each(piece, &weigher->pieces)
		if (!piece->fixed)
			piece->length_ns =
				deal(piece->as == WEIGHED_RUNNING ? &working : &rest, piece->length_ns);
}

/* Shows `queued_ns` of the time of one class as spent waiting for a processor, in the same stacks. */
static void carve_queueing(struct weigher *weigher, enum weighed_as as, int64_t total_ns, int64_t queued_ns)
{
	struct dealer dealer = { total_ns, queued_ns };
	piece_list carved = { 0 };

	if (queued_ns <= part_of(total_ns, BALANCE_NEGLIGIBLE_SHARE))
		return;
	array_reserve(&carved, 2 * weigher->pieces.count);
	array_each(piece, &weigher->pieces) {
		struct piece queued = *piece;

		if (piece->fixed || piece->as != as) {
			array_push(&carved, *piece);
			continue;
		}
		queued.as = WEIGHED_QUEUED;
		queued.samples = 0;
		queued.length_ns = deal(&dealer, piece->length_ns);
		piece->length_ns -= queued.length_ns;
		/* Away from the sample, so that what it saw stays in one stretch. */
		array_push(&carved, piece->ends_wait ? *piece : queued);
		array_push(&carved, piece->ends_wait ? queued : *piece);
	}
	array_deinit(&weigher->pieces);
	weigher->pieces = carved;
}

/*
 * How much time goes to the samples that found the thread at work, on a processor or pushed
 * off one.  It ran at least that long, and at most queued for the rest; within that, the samples decide.
 */
static int64_t working_time(struct weigher *weigher, const struct sums *sums, int64_t run_ns,
			    int64_t queue_ns)
{
	int64_t sampled_ns = sums->of[WEIGHED_RUNNING];

	if (!sampled_ns || !(sums->of[WEIGHED_QUEUED] + sums->of[WEIGHED_ASLEEP]))
		return sampled_ns;

	int64_t working_ns = MIN(CLAMP(sampled_ns - weigher->skew_ns, run_ns, run_ns + queue_ns), sums->all);

	weigher->skew_ns = CLAMP(weigher->skew_ns + working_ns - sampled_ns, -sums->all, sums->all);
	return working_ns;
}

void balance_pieces(struct weigher *weigher, const struct scales *scales)
{
	struct sums sums = add_up(weigher);

	if (!sums.all)
		return;
	if (sums.of[WEIGHED_RUNNING])
		note_running_place(weigher, &sums);
	else
		insert_missed_run(weigher, &sums);
	weigher->run_unseen = false;

	/* Time that a hypervisor takes shows in neither of the kernel's figures. */
	int64_t run_ns = MAX(weigher->run_owed_ns, 0), queue_ns = MAX(weigher->queue_owed_ns, 0);
	int64_t stolen_ns = part_of(run_ns, scales->steal_share);
	int64_t working_ns = working_time(weigher, &sums, run_ns, queue_ns + stolen_ns);
	int64_t preempted_ns = CLAMP(working_ns - run_ns, 0, queue_ns + stolen_ns);

	rescale(weigher, &sums, working_ns);

	struct sums scaled = add_up(weigher);
	int64_t left_ns = weigher->queue_owed_ns - MIN(preempted_ns, queue_ns) - scaled.of[WEIGHED_QUEUED];
	int64_t woken_ns = CLAMP(left_ns, 0, scaled.of[WEIGHED_ASLEEP]);
	int64_t bound_ns = 2 * BY_CHANCE_STEPS * weigher->step_ns + BALANCE_LAG_NS;

	carve_queueing(weigher, WEIGHED_RUNNING, working_ns, preempted_ns);
	carve_queueing(weigher, WEIGHED_ASLEEP, scaled.of[WEIGHED_ASLEEP], woken_ns);
	if (working_ns)
		weigher->running_share = 1 - (double)preempted_ns / (double)working_ns;
	weigher->run_owed_ns = CLAMP(weigher->run_owed_ns - (working_ns - preempted_ns), -bound_ns, bound_ns);
	weigher->queue_owed_ns = CLAMP(left_ns - woken_ns, -bound_ns, bound_ns);
}

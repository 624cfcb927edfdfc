/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/time_account.h"

#include "base/clock.h"
#include "base/macros.h"
#include "collect/reconcile.h"

enum { LONG_STEP_PERIODS = 3 };

void scales_init(struct scales *scales, int64_t period_ns,
		 void (*emit)(void *owner, const struct weighed *weighed))
{
	*scales = (struct scales){
		.period_ns = period_ns, .tick_rate = 1 / (double)period_ns, .has_times = true, .emit = emit
	};
	table_init(&scales->vouchers, sizeof(uint32_t), sizeof(struct voucher));
}

void scales_deinit(struct scales *scales)
{
	table_deinit(&scales->vouchers);
}

void weigher_deinit(struct weigher *weigher)
{
	array_deinit(&weigher->pieces);
}

static enum weighed_as class_of(enum sample_state state)
{
	if (state <= SAMPLE_PREEMPTED)
		return WEIGHED_RUNNING;
	return state == SAMPLE_WOKEN ? WEIGHED_QUEUED : WEIGHED_ASLEEP;
}

static bool is_asleep(const struct weigher *weigher)
{
	return weigher->started && class_of(weigher->last.state) == WEIGHED_ASLEEP;
}

/* A piece of the last sample. */
static struct piece last_piece(const struct weigher *weigher)
{
	return (struct piece){ .place = weigher->place,
			       .as = class_of(weigher->last.state),
			       .wait = weigher->wait,
			       .wait_part = 1 };
}

static void cover(struct weigher *weigher, struct piece piece, int64_t until_ns)
{
	piece.length_ns = MAX(until_ns - weigher->covered_ns, 0);
	weigher->covered_ns += piece.length_ns;
	if (piece.length_ns || piece.samples)
		array_push(&weigher->pieces, piece);
}

/* Time through which the last sample is known to have held. */
static void cover_unchanged(struct weigher *weigher, const struct scales *scales, int64_t until_ns)
{
	struct piece piece = last_piece(weigher);

	if (until_ns <= weigher->covered_ns)
		return;
	piece.fixed = piece.as == WEIGHED_ASLEEP;
	piece.samples = (uint32_t)((int64_t)((double)until_ns * scales->tick_rate) -
				   (int64_t)((double)weigher->covered_ns * scales->tick_rate));
	cover(weigher, piece, until_ns);
}

/* Time before the first sample or after the last, of which the kernel's account says nothing. */
static void cover_edge(struct weigher *weigher, uint32_t samples, int64_t until_ns)
{
	struct piece piece = last_piece(weigher);

	piece.fixed = true;
	piece.samples = samples;
	if (piece.as == WEIGHED_RUNNING && weigher->running_share < 1 - BALANCE_NEGLIGIBLE_SHARE) {
		double length_ns = (double)(until_ns - weigher->covered_ns);

		cover(weigher, piece, weigher->covered_ns + (int64_t)(length_ns * weigher->running_share));
		piece.as = WEIGHED_QUEUED;
		piece.samples = 0;
	}
	cover(weigher, piece, until_ns);
}

static void take_up(struct weigher *weigher, const struct sample_timing *timing, struct place place)
{
	weigher->last = *timing;
	weigher->place = place;
	weigher->wait += !timing->same_wait;
	if (class_of(timing->state) == WEIGHED_ASLEEP)
		weigher->sleep_what = place.what;
	if (timing->interrupted && class_of(timing->state) != WEIGHED_RUNNING)
		weigher->in_call_what = place.what;
	if (class_of(timing->state) != WEIGHED_RUNNING || place.what == PLACE_COMING)
		return;
	array_each(piece, &weigher->pieces)
		if (weigher->awaits_place && piece->place.what == PLACE_COMING)
			piece->place.what = place.what;
	weigher->awaits_place = false;
}

static void start(struct weigher *weigher, const struct scales *scales, const struct sample_timing *timing,
		  struct place place)
{
	const struct task_times *times = &timing->times;

	weigher->started = true;
	weigher->emitted_ns = weigher->covered_ns = timing->unchanged_ns;
	weigher->step_ns = scales->period_ns;
	weigher->running_share = timing->state == SAMPLE_RUNNING;
	weigher->turn_ns = MIN(times->queue_ns / (int64_t)CLAMP(times->slices, 1, INT64_MAX), NS_PER_S);
	if (timing->state == SAMPLE_PREEMPTED && times->run_ns)
		weigher->running_share =
			(double)times->run_ns / ((double)times->run_ns + (double)times->queue_ns);
	take_up(weigher, timing, place);
	cover_edge(weigher, 1, timing->time_ns);
}

/*
 * A thread that has woken looks asleep until it gets a processor.  So queueing that
 * does not fit after the last look belongs to the end of the sleep.  Returns how much that was.
 */
static int64_t reclaim_sleep(struct weigher *weigher, int64_t wanted_ns)
{
	struct piece queued = last_piece(weigher);
	int64_t end_ns = weigher->covered_ns;

	queued.as = WEIGHED_QUEUED;
	queued.fixed = true;
	while (weigher->pieces.count && wanted_ns > 0) {
		struct piece *piece = array_last(&weigher->pieces);
		int64_t taken_ns = MIN(piece->length_ns, wanted_ns);

		if (!piece->fixed || piece->as != WEIGHED_ASLEEP || piece->wait != weigher->wait)
			break;
		wanted_ns -= taken_ns;
		weigher->covered_ns -= taken_ns;
		piece->length_ns -= taken_ns;
		if (!piece->length_ns) {
			queued.samples += piece->samples;
			weigher->pieces.count--;
		}
	}

	int64_t reclaimed_ns = end_ns - weigher->covered_ns;

	cover(weigher, queued, end_ns);
	return reclaimed_ns;
}

/* While wprof itself was stopped or starved, no sample can speak for a thread that has run. */
static void cover_blind_spot(struct weigher *weigher, const struct scales *scales, int64_t *ran_ns)
{
	struct piece lost = { .place = { weigher->place.who, PLACE_LOST },
			      .as = WEIGHED_RUNNING,
			      .fixed = true };

	cover(weigher, last_piece(weigher), scales->blind_from_ns);

	int64_t running_ns = MIN(*ran_ns, scales->blind_to_ns - weigher->covered_ns);

	*ran_ns -= running_ns;
	cover(weigher, lost, weigher->covered_ns + running_ns);
	lost.as = WEIGHED_ASLEEP;
	lost.samples = 1;
	lost.wait = ++weigher->wait;
	lost.wait_part = UINT32_MAX;
	cover(weigher, lost, scales->blind_to_ns);
}

static void book_times(struct weigher *weigher, const struct scales *scales,
		       const struct sample_timing *timing)
{
	/* After an exec by another thread, the id goes on with that thread's times. */
	int64_t most_ns = timing->time_ns - weigher->last.time_ns + BALANCE_LAG_NS;
	int64_t ran_ns = CLAMP(timing->times.run_ns - weigher->last.times.run_ns, 0, most_ns);
	int64_t queued_ns =
		CLAMP(timing->times.queue_ns - weigher->last.times.queue_ns, 0, most_ns + NS_PER_S);
	int64_t open_ns = timing->time_ns - weigher->covered_ns;

	weigher->dozy =
		timing->times.slices > weigher->last.times.slices + 2 && ran_ns + queued_ns < open_ns / 2;
	if (is_asleep(weigher) && ran_ns + queued_ns > open_ns)
		queued_ns -= reclaim_sleep(weigher, MIN(ran_ns + queued_ns - open_ns, queued_ns));
	if (scales->blind_to_ns > MAX(scales->blind_from_ns, weigher->covered_ns) &&
	    scales->blind_to_ns <= timing->time_ns)
		cover_blind_spot(weigher, scales, &ran_ns);
	/* Unwatched, it would have run while wprof held it. */
	weigher->run_owed_ns +=
		ran_ns + (class_of(timing->state) == WEIGHED_RUNNING ? timing->stopped_ns : 0);
	weigher->queue_owed_ns += queued_ns;
	if (timing->times.slices > weigher->last.times.slices) {
		int64_t turn_ns = queued_ns /
				  (int64_t)MIN(timing->times.slices - weigher->last.times.slices, INT32_MAX);

		weigher->turn_ns = MAX(turn_ns, (3 * weigher->turn_ns + turn_ns) / 4);
	}
	weigher->run_unseen |= timing->run_unseen;
}

/* If a thread mostly sleeps and is seldom visited, a running sample cannot speak for all of a long step. */
static void cover_doze(struct weigher *weigher, const struct scales *scales, int64_t until_ns)
{
	struct piece doze = { .place = { weigher->place.who, weigher->sleep_what },
			      .as = WEIGHED_ASLEEP,
			      .wait_part = UINT32_MAX };

	if (!weigher->dozy || !weigher->sleep_what || is_asleep(weigher) ||
	    until_ns - weigher->covered_ns < LONG_STEP_PERIODS * scales->period_ns)
		return;
	cover(weigher, last_piece(weigher), weigher->covered_ns + scales->period_ns / 2);
	doze.wait = ++weigher->wait;
	cover(weigher, doze, until_ns);
}

void weigher_add(struct weigher *weigher, const struct scales *scales, const struct sample_timing *timing,
		 struct place place)
{
	weigher->awaits_place |= place.what == PLACE_COMING;
	if (!weigher->started) {
		start(weigher, scales, timing, place);
		return;
	}
	if (timing->same_wait && is_asleep(weigher)) {
		cover_unchanged(weigher, scales, timing->time_ns);
		take_up(weigher, timing, place);
		return;
	}
	cover_unchanged(weigher, scales, timing->unchanged_ns);
	book_times(weigher, scales, timing);

	/* A thread that woke many times in between spent little of either half in the waits that we saw. */
	uint64_t slices = MIN(timing->times.slices - weigher->last.times.slices, UINT16_MAX);
	int64_t open_ns = MAX(timing->time_ns - weigher->covered_ns, 0);
	struct piece half = last_piece(weigher);

	weigher->step_ns += (MAX(open_ns, scales->period_ns) - weigher->step_ns) / 4;
	half.wait_part = (uint32_t)(slices / 2 + 1);
	half.ends_wait = true;

	int64_t middle_ns = weigher->covered_ns + open_ns / 2;

	if (class_of(timing->state) != WEIGHED_ASLEEP)
		cover_doze(weigher, scales, middle_ns);
	cover(weigher, half, middle_ns);
	take_up(weigher, timing, place);

	struct piece other = last_piece(weigher);

	other.wait_part = half.wait_part;
	other.samples = 1;
	cover(weigher, other, timing->time_ns);
}

void weigher_move(struct weigher *weigher, const struct scales *scales, int64_t time_ns, struct place place)
{
	if (!is_asleep(weigher))
		return;
	cover_unchanged(weigher, scales, time_ns);
	weigher->place = place;
}

void weigher_amend(struct weigher *weigher, struct place place)
{
	array_each(piece, &weigher->pieces)
		if (piece->wait == weigher->wait)
			piece->place = place;
	weigher->place = place;
}

static bool continues(const struct weighed *held, const struct weighed *next)
{
	return held->place.who == next->place.who && held->place.what == next->place.what &&
	       held->as == next->as && (next->as != WEIGHED_ASLEEP || next->same_wait);
}

/* Emits the pieces in order, joining those that only continue each other. */
static void emit_pieces(struct weigher *weigher, const struct scales *scales, void *owner)
{
	struct weighed held = { 0 };

	array_each(piece, &weigher->pieces) {
		struct weighed next = { piece->place, piece->as, weigher->emitted_ns, piece->length_ns,
					piece->samples };

		if (!piece->length_ns) {
			held.samples += piece->samples;
			continue;
		}
		if (piece->as == WEIGHED_ASLEEP) {
			next.same_wait = piece->wait == weigher->emitted_wait;
			weigher->wait_ns =
				(next.same_wait ? weigher->wait_ns : 0) + piece->length_ns / piece->wait_part;
			next.wait_ns = weigher->wait_ns;
		}
		weigher->emitted_wait = piece->as == WEIGHED_ASLEEP ? piece->wait : 0;
		weigher->emitted_ns += piece->length_ns;
		if (held.length_ns && continues(&held, &next)) {
			held.length_ns += next.length_ns;
			held.samples += next.samples;
			held.wait_ns = next.wait_ns;
			continue;
		}
		if (held.length_ns)
			scales->emit(owner, &held);
		else
			next.samples += held.samples;
		held = next;
	}
	if (held.length_ns)
		scales->emit(owner, &held);
	weigher->pieces.count = 0;
}

void weigher_flush(struct weigher *weigher, struct scales *scales, int64_t horizon_ns, void *owner)
{
	if (is_asleep(weigher))
		cover_unchanged(weigher, scales, horizon_ns);
	if (scales->has_times)
		balance_pieces(weigher, scales);
	emit_pieces(weigher, scales, owner);
}

void weigher_finish(struct weigher *weigher, struct scales *scales, int64_t end_ns, void *owner)
{
	if (!weigher->started)
		return;
	weigher_flush(weigher, scales, end_ns, owner);
	cover_doze(weigher, scales, end_ns);
	cover_edge(weigher, 0, end_ns);
	emit_pieces(weigher, scales, owner);
}

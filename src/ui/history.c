/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/history.h"

#include <string.h>

#include "profile/timeline.h"

/* The latest second is still filling. */
enum { KEPT_SECONDS = LEDGER_RECENT_S + 1 };

struct ledger {
	struct profile *profile;
	struct lens *lens;			   /* for tones */
	struct table whole, seconds[KEPT_SECONDS]; /* of struct total; the seconds are a ring */
	struct table lanes;
	ARRAY(uint32_t) lane_of;
	int64_t since_us, end_us;
};

/* Without a serial, as in a folded file, each entry is a thread of its own. */
static uint64_t lane_key(const struct thread *thread, thread_id id)
{
	return thread->serial && !(thread->flags & THREAD_MANY) ? thread->serial : (uint64_t)id << 32;
}

static void meet_threads(struct ledger *ledger)
{
	for (thread_id id = (thread_id)ledger->lane_of.count; id < ledger->profile->threads.count; id++) {
		uint64_t key = lane_key(profile_thread(ledger->profile, id), id);
		struct lane *lane = table_put(&ledger->lanes, &key, NULL);

		lane->thread = id;
		array_push(&ledger->lane_of, table_index(&ledger->lanes, lane));
	}
}

static void enter(struct table *totals, const struct span *span, int64_t us, int64_t wait_us)
{
	struct total key = { .thread = span->thread, .activity = span->activity };
	struct total *total = table_put(totals, &key, NULL);

	total->us += us;
	total->longest_wait_us = MAX(total->longest_wait_us, wait_us);
}

static int64_t first_kept_second(const struct ledger *ledger)
{
	return MAX(ledger->end_us / US_PER_S - KEPT_SECONDS + 1, 0);
}

static void advance(struct ledger *ledger, int64_t end_us)
{
	int64_t next = ledger->end_us / US_PER_S + 1;

	ledger->end_us = MAX(ledger->end_us, end_us);
	for (next = MAX(next, first_kept_second(ledger)); next <= ledger->end_us / US_PER_S; next++)
		table_clear(&ledger->seconds[next % KEPT_SECONDS]);
}

/* Spans arrive late, so after a reset they may still reach back before it. */
static void enter_timed(struct ledger *ledger, const struct span *span)
{
	struct slice slice = { span->start_us, span->length_us, span->weight_us, 0, 0 };
	int64_t end_us = span->start_us + span->length_us, start_us = MAX(span->start_us, ledger->since_us);
	int64_t wait_us = ledger->since_us ? MIN(span->wait_us, end_us - ledger->since_us) : span->wait_us;

	if (end_us <= start_us)
		return;
	advance(ledger, end_us);
	enter(&ledger->whole, span, slice_weight_within(&slice, start_us, end_us), wait_us);
	for (int64_t second = MAX(start_us / US_PER_S, first_kept_second(ledger)); second * US_PER_S < end_us;
	     second++)
		enter(&ledger->seconds[second % KEPT_SECONDS], span,
		      slice_weight_within(&slice, MAX(start_us, second * US_PER_S), (second + 1) * US_PER_S),
		      wait_us);
}

static void hear(void *context, const struct span *span)
{
	struct ledger *ledger = context;

	meet_threads(ledger);

	struct lane *lane = table_at(&ledger->lanes, ledger->lane_of.items[span->thread]);

	lane->thread = span->thread;
	if (span->length_us <= 0) {
		enter(&ledger->whole, span, span->weight_us, span->wait_us);
		return;
	}
	lane->end_us = span->start_us + span->length_us;
	strip_add(&lane->strip, span, lens_tone(ledger->lens, span->activity));
	enter_timed(ledger, span);
}

struct ledger *ledger_create(struct profile *profile)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->profile = profile;
	ledger->lens = lens_create(profile, &(struct lens_options){ 0 });
	table_init(&ledger->whole, offsetof(struct total, us), sizeof(struct total));
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_init(&ledger->seconds[i], offsetof(struct total, us), sizeof(struct total));
	table_init(&ledger->lanes, sizeof(uint64_t), sizeof(struct lane));
	profile_listen(profile, (struct profile_listener){ .hear = hear, .context = ledger });
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	profile_unlisten(ledger->profile, ledger);
	array_deinit(&ledger->lane_of);
	table_deinit(&ledger->lanes);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_deinit(&ledger->seconds[i]);
	table_deinit(&ledger->whole);
	lens_destroy(ledger->lens);
	free(ledger);
}

void ledger_reset(struct ledger *ledger)
{
	ledger->since_us = ledger->end_us;
	table_clear(&ledger->whole);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_clear(&ledger->seconds[i]);
}

static void append_totals(total_list *list, const struct table *totals)
{
	array_reserve(list, list->count + totals->count);
	table_each(const struct total, total, totals)
		list->items[list->count++] = *total;
}

static void read_lanes(struct ledger *ledger, struct figures *figures)
{
	meet_threads(ledger);
	figures->lanes.count = 0;
	table_each(const struct lane, lane, &ledger->lanes)
		array_push(&figures->lanes, *lane);
	array_resize(&figures->lane_of, ledger->lane_of.count);
	for (thread_id id = 0; id < ledger->lane_of.count; id++) {
		struct lane *lane = &figures->lanes.items[ledger->lane_of.items[id]];

		figures->lane_of.items[id] = ledger->lane_of.items[id];
		if (ledger->profile->statuses.items[id].now) {
			lane->thread = id;
			lane->now = ledger->profile->statuses.items[id].now;
		}
	}
}

void ledger_read(struct ledger *ledger, struct figures *figures)
{
	figures->whole.count = figures->recent.count = figures->deadlocks.count = 0;
	append_totals(&figures->whole, &ledger->whole);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		append_totals(&figures->recent, &ledger->seconds[i]);
	read_lanes(ledger, figures);
	array_each(member, &ledger->profile->deadlocks)
		array_push(&figures->deadlocks, *member);
	figures->summary = ledger->profile->summary;
	memset(&figures->summary.notes, 0, sizeof(figures->summary.notes));
	figures->since_us = ledger->since_us;
	figures->recent_since_us = MAX(ledger->since_us, first_kept_second(ledger) * US_PER_S);
	figures->end_us = ledger->end_us;
}

void figures_deinit(struct figures *figures)
{
	array_deinit(&figures->deadlocks);
	array_deinit(&figures->lane_of);
	array_deinit(&figures->lanes);
	array_deinit(&figures->recent);
	array_deinit(&figures->whole);
}

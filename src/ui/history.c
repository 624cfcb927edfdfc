/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/history.h"

#include <string.h>

#include "profile/timeline.h"

/* The latest second is still filling. */
enum { KEPT_SECONDS = HISTORY_RECENT_S + 1 };

struct history {
	struct profile *profile;
	struct query *query;			   /* for categories */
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

static void meet_threads(struct history *history)
{
	for (thread_id id = (thread_id)history->lane_of.count; id < history->profile->threads.count; id++) {
		uint64_t key = lane_key(profile_thread(history->profile, id), id);
		struct lane *lane = table_put(&history->lanes, &key, NULL);

		lane->thread = id;
		array_push(&history->lane_of, table_index(&history->lanes, lane));
	}
}

static void enter(struct table *totals, const struct span *span, int64_t us, int64_t wait_us)
{
	struct total key = { .thread = span->thread, .activity = span->activity };
	struct total *total = table_put(totals, &key, NULL);

	total->us += us;
	total->longest_wait_us = MAX(total->longest_wait_us, wait_us);
}

static int64_t first_kept_second(const struct history *history)
{
	return MAX(history->end_us / US_PER_S - KEPT_SECONDS + 1, 0);
}

static void advance(struct history *history, int64_t end_us)
{
	int64_t next = history->end_us / US_PER_S + 1;

	history->end_us = MAX(history->end_us, end_us);
	for (next = MAX(next, first_kept_second(history)); next <= history->end_us / US_PER_S; next++)
		table_clear(&history->seconds[next % KEPT_SECONDS]);
}

/* Spans arrive late, so after a reset they may still reach back before it. */
static void enter_timed(struct history *history, const struct span *span)
{
	struct slice slice = { span->start_us, span->length_us, span->weight_us, 0, 0 };
	int64_t end_us = span->start_us + span->length_us, start_us = MAX(span->start_us, history->since_us);
	int64_t wait_us = history->since_us ? MIN(span->wait_us, end_us - history->since_us) : span->wait_us;

	if (end_us <= start_us)
		return;
	advance(history, end_us);
	enter(&history->whole, span, slice_weight_within(&slice, start_us, end_us), wait_us);
	for (int64_t second = MAX(start_us / US_PER_S, first_kept_second(history));
	     second * US_PER_S < end_us; second++)
		enter(&history->seconds[second % KEPT_SECONDS], span,
		      slice_weight_within(&slice, MAX(start_us, second * US_PER_S), (second + 1) * US_PER_S),
		      wait_us);
}

static void hear(void *context, const struct span *span)
{
	struct history *history = context;

	meet_threads(history);

	struct lane *lane = table_at(&history->lanes, history->lane_of.items[span->thread]);

	lane->thread = span->thread;
	if (span->length_us <= 0) {
		enter(&history->whole, span, span->weight_us, span->wait_us);
		return;
	}
	lane->end_us = span->start_us + span->length_us;
	strip_add(&lane->strip, span, query_category(history->query, span->activity));
	enter_timed(history, span);
}

struct history *history_create(struct profile *profile)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->profile = profile;
	history->query = query_create(profile, &(struct query_options){ 0 });
	table_init(&history->whole, offsetof(struct total, us), sizeof(struct total));
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_init(&history->seconds[i], offsetof(struct total, us), sizeof(struct total));
	table_init(&history->lanes, sizeof(uint64_t), sizeof(struct lane));
	profile_listen(profile, (struct profile_listener){ .on_span = hear, .context = history });
	return history;
}

void history_destroy(struct history *history)
{
	profile_unlisten(history->profile, history);
	array_deinit(&history->lane_of);
	table_deinit(&history->lanes);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_deinit(&history->seconds[i]);
	table_deinit(&history->whole);
	query_destroy(history->query);
	free(history);
}

void history_reset(struct history *history)
{
	history->since_us = history->end_us;
	table_clear(&history->whole);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_clear(&history->seconds[i]);
}

static void append_totals(total_list *list, const struct table *totals)
{
	array_reserve(list, list->count + totals->count);
	table_each(const struct total, total, totals)
		list->items[list->count++] = *total;
}

static void read_lanes(struct history *history, struct figures *figures)
{
	meet_threads(history);
	figures->lanes.count = 0;
	table_each(const struct lane, lane, &history->lanes)
		array_push(&figures->lanes, *lane);
	array_resize(&figures->lane_of, history->lane_of.count);
	for (thread_id id = 0; id < history->lane_of.count; id++) {
		struct lane *lane = &figures->lanes.items[history->lane_of.items[id]];

		figures->lane_of.items[id] = history->lane_of.items[id];
		if (history->profile->statuses.items[id].now) {
			lane->thread = id;
			lane->now = history->profile->statuses.items[id].now;
		}
	}
}

void history_read(struct history *history, struct figures *figures)
{
	figures->whole.count = figures->recent.count = figures->deadlocks.count = 0;
	append_totals(&figures->whole, &history->whole);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		append_totals(&figures->recent, &history->seconds[i]);
	read_lanes(history, figures);
	array_each(member, &history->profile->deadlocks)
		array_push(&figures->deadlocks, *member);
	figures->summary = history->profile->summary;
	memset(&figures->summary.notes, 0, sizeof(figures->summary.notes));
	figures->since_us = history->since_us;
	figures->recent_since_us = MAX(history->since_us, first_kept_second(history) * US_PER_S);
	figures->end_us = history->end_us;
}

void figures_deinit(struct figures *figures)
{
	array_deinit(&figures->deadlocks);
	array_deinit(&figures->lane_of);
	array_deinit(&figures->lanes);
	array_deinit(&figures->recent);
	array_deinit(&figures->whole);
}

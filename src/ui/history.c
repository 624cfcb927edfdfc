/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/history.h"

#include <string.h>

#include "profile/timeline.h"

/* One more second is kept than is shown, since the latest is incomplete. */
enum { KEPT_SECONDS = HISTORY_RECENT_S + 1 };

struct history {
	struct profile *profile;
	struct query *query;			   /* only for query_category's cache */
	struct table whole, seconds[KEPT_SECONDS]; /* of struct total; the seconds are a ring */
	struct table threads;
	ARRAY(uint32_t) index_of;
	int64_t since_us, end_us;
};

/* Entries with the same serial are one thread.  Folded files have no serials: each entry is a thread. */
static uint64_t thread_key(const struct thread *thread, thread_id id)
{
	return thread->serial && !(thread->flags & THREAD_MANY) ? thread->serial : (uint64_t)id << 32;
}

static void add_new_threads(struct history *history)
{
	for (thread_id id = (thread_id)history->index_of.count; id < history->profile->threads.count; id++) {
		uint64_t key = thread_key(profile_thread(history->profile, id), id);
		struct thread_history *thread = table_put(&history->threads, &key, NULL);

		thread->id = id;
		array_push(&history->index_of, table_index(&history->threads, thread));
	}
}

static void add_total(struct table *totals, const struct span *span, int64_t us, int64_t wait_us)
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

/* A span may arrive after a reset and begin before it: only the part after the reset counts. */
static void add_timed_span(struct history *history, const struct span *span)
{
	struct slice slice = { span->start_us, span->length_us, span->weight_us, 0, 0 };
	int64_t end_us = span->start_us + span->length_us, start_us = MAX(span->start_us, history->since_us);
	int64_t wait_us = history->since_us ? MIN(span->wait_us, end_us - history->since_us) : span->wait_us;

	if (end_us <= start_us)
		return;
	advance(history, end_us);
	add_total(&history->whole, span, slice_weight_within(&slice, start_us, end_us), wait_us);
	for (int64_t second = MAX(start_us / US_PER_S, first_kept_second(history));
	     second * US_PER_S < end_us; second++)
		add_total(&history->seconds[second % KEPT_SECONDS], span,
			  slice_weight_within(&slice, MAX(start_us, second * US_PER_S),
					      (second + 1) * US_PER_S),
			  wait_us);
}

static void on_span(void *context, const struct span *span)
{
	struct history *history = context;

	add_new_threads(history);

	struct thread_history *thread = table_at(&history->threads, history->index_of.items[span->thread]);

	thread->id = span->thread;
	if (span->length_us <= 0) {
		add_total(&history->whole, span, span->weight_us, span->wait_us);
		return;
	}
	thread->end_us = span->start_us + span->length_us;
	sparkline_add(&thread->sparkline, span, query_category(history->query, span->activity));
	add_timed_span(history, span);
}

struct history *history_create(struct profile *profile)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->profile = profile;
	history->query = query_create(profile, &(struct query_options){ 0 });
	table_init(&history->whole, offsetof(struct total, us), sizeof(struct total));
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		table_init(&history->seconds[i], offsetof(struct total, us), sizeof(struct total));
	table_init(&history->threads, sizeof(uint64_t), sizeof(struct thread_history));
	profile_listen(profile, (struct profile_listener){ .on_span = on_span, .context = history });
	return history;
}

void history_destroy(struct history *history)
{
	profile_unlisten(history->profile, history);
	array_deinit(&history->index_of);
	table_deinit(&history->threads);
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

static void read_threads(struct history *history, struct history_data *data)
{
	add_new_threads(history);
	data->threads.count = 0;
	table_each(const struct thread_history, thread, &history->threads)
		array_push(&data->threads, *thread);
	array_resize(&data->index_of, history->index_of.count);
	for (thread_id id = 0; id < history->index_of.count; id++) {
		struct thread_history *thread = &data->threads.items[history->index_of.items[id]];

		data->index_of.items[id] = history->index_of.items[id];
		if (history->profile->statuses.items[id].now) {
			thread->id = id;
			thread->now = history->profile->statuses.items[id].now;
		}
	}
}

void history_read(struct history *history, struct history_data *data)
{
	data->whole.count = data->recent.count = data->deadlocks.count = 0;
	append_totals(&data->whole, &history->whole);
	for (size_t i = 0; i < KEPT_SECONDS; i++)
		append_totals(&data->recent, &history->seconds[i]);
	read_threads(history, data);
	data->ended_deadlocks = 0;
	for (struct deadlock deadlock = { 0 }; profile_next_deadlock(history->profile, &deadlock);) {
		data->ended_deadlocks += deadlock.until_us != 0;
		for (size_t i = 0; i < deadlock.count && !deadlock.until_us; i++)
			array_push(&data->deadlocks, deadlock.members[i]);
	}
	data->summary = history->profile->summary;
	memset(&data->summary.notes, 0, sizeof(data->summary.notes));
	data->since_us = history->since_us;
	data->recent_since_us = MAX(history->since_us, first_kept_second(history) * US_PER_S);
	data->end_us = history->end_us;
}

void history_data_deinit(struct history_data *data)
{
	array_deinit(&data->deadlocks);
	array_deinit(&data->index_of);
	array_deinit(&data->threads);
	array_deinit(&data->recent);
	array_deinit(&data->whole);
}

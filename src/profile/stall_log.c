/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/stall_log.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/memo.h"

/* A wait this long ends a turn wherever it is, and has no more weight than this in the vote. */
#define LONG_WAIT_US (50 * US_PER_MS)

/* A thread whose first span begins within this time was there from the start. */
#define START_US (100 * US_PER_MS)

struct stall_log *stall_log_create(void)
{
	struct stall_log *log = xcalloc(1, sizeof(*log));

	table_init(&log->site_keys, offsetof(struct stall_site, latest), offsetof(struct stall_site, latest));
	return log;
}

void stall_log_destroy(struct stall_log *log)
{
	array_deinit(&log->open);
	array_each(site, &log->sites)
		free(*site);
	array_deinit(&log->sites);
	table_deinit(&log->site_keys);
	free(log);
}

static size_t bucket_of(int64_t length_us)
{
	return length_us > 0 ? (size_t)MIN(64 - __builtin_clzll((uint64_t)length_us), STRETCH_BUCKETS - 1) :
			       0;
}

uint64_t stall_log_count(const struct stretch_series *series, int64_t least_us)
{
	uint64_t count = 0;

	for (size_t i = bucket_of(least_us); i < STRETCH_BUCKETS; i++)
		count += series->buckets[i];
	return count;
}

int64_t stall_log_usual_us(const struct stretch_series *series)
{
	uint64_t count = stall_log_count(series, 0), shorter = 0;

	for (size_t i = 0; count && i < STRETCH_BUCKETS; i++)
		if (2 * (shorter += series->buckets[i]) >= count)
			return INT64_C(1) << i;
	return 0;
}

static void add_to_series(struct stretch_series *series, const struct stretch *stretch)
{
	size_t at = STALLS_PER_SITE;

	series->buckets[bucket_of(stretch->length_us)]++;
	for (; at && stretch->length_us > series->longest[at - 1].length_us; at--)
		if (at < STALLS_PER_SITE)
			series->longest[at] = series->longest[at - 1];
	if (at < STALLS_PER_SITE)
		series->longest[at] = *stretch;
}

/* When the samples are full, every second one is dropped and the step doubles. */
static void extend(struct stretch *stretch, const struct span *span, int64_t length_us)
{
	stretch->thread = span->thread;
	stretch->end_us = span->start_us + span->length_us;
	stretch->length_us = length_us;
	stretch->step_us = stretch->step_us ?: MAX(span->length_us, 1);
	while (!stretch->sample_count || stretch->sampled_us < length_us) {
		if (stretch->sample_count == STRETCH_SAMPLES) {
			stretch->sample_count /= 2;
			stretch->step_us *= 2;
			for (size_t i = 0; i < stretch->sample_count; i++)
				stretch->samples[i] = stretch->samples[2 * i + 1];
		}
		stretch->samples[stretch->sample_count++] = span->activity;
		stretch->sampled_us += stretch->step_us;
	}
}

static struct stall_site *find_site(struct stall_log *log, const struct profile *profile,
				    const struct span *span)
{
	const struct activity *activity = profile_activity(profile, span->activity);
	struct stall_site site = {
		.thread_name = profile_thread(profile, span->thread)->name,
		.stack = activity->stack,
		.state = activity->state,
		.call = activity->reason,
	};
	uint32_t index = table_intern(&log->site_keys, &site);

	if (index == log->sites.count)
		array_push(&log->sites, xmemdup(&site, sizeof(site)));
	return log->sites.items[index];
}

/* The Boyer-Moore majority vote: it finds the site that had most of the time, if one did. */
static void vote(struct open_stretches *open)
{
	int64_t us = MIN(open->wait.length_us, LONG_WAIT_US);

	open->usual_lead_us += open->wait_site == open->usual_site ? us : -us;
	if (open->usual_lead_us < 0) {
		open->usual_site = open->wait_site;
		open->usual_lead_us = -open->usual_lead_us;
	}
}

static bool ends_turn(const struct open_stretches *open)
{
	return open->wait_site == open->usual_site || open->wait.length_us >= LONG_WAIT_US;
}

static void end_wait(struct open_stretches *open)
{
	add_to_series(&open->wait_site->waits, &open->wait);
	vote(open);
	if (!open->turn_site && ends_turn(open)) {
		open->turn_site = open->wait_site;
		open->turn = (struct stretch){ 0 };
	}
	open->wait_site = NULL;
}

/* The wait that ends a turn is no part of it, though that may show only once the wait has lasted. */
static void end_turn(struct open_stretches *open)
{
	open->turn.end_us -= open->turn.length_us - open->turn_before_wait_us;
	open->turn.length_us = open->turn_before_wait_us;
	add_to_series(&open->turn_site->turns, &open->turn);
	open->turn_site = NULL;
}

/* The first turn has no site until the thread waits. */
static void follow_first_turn(struct open_stretches *open, const struct span *span)
{
	if (!open->wait_site) {
		extend(&open->turn, span, open->turn.length_us + span->length_us);
		return;
	}
	if (open->turn.length_us)
		add_to_series(&open->wait_site->turns, &open->turn);
	open->turn = (struct stretch){ 0 };
}

void stall_log_add(struct stall_log *log, const struct profile *profile, const struct span *span)
{
	struct open_stretches *open = memo_at(&log->open, span->thread);

	/* Under --min-wait a copied profile has gaps, in which anything may have happened. */
	bool gap = span->start_us != open->end_us;

	if (open->wait_site && !(span->same_wait && span->wait_us))
		end_wait(open);
	if (gap)
		open->turn_site = NULL;
	if (gap || !open->end_us)
		open->turn = (struct stretch){ .from_start = !open->end_us && span->start_us < START_US };
	open->end_us = span->start_us + span->length_us;
	if (span->wait_us && !open->wait_site) {
		open->wait_site = find_site(log, profile, span);
		open->wait = (struct stretch){ 0 };
		open->turn_before_wait_us = open->turn.length_us;
	}
	if (span->wait_us) {
		open->wait_site->latest = span->activity;
		extend(&open->wait, span, span->wait_us);
	}
	if (open->turn.from_start)
		follow_first_turn(open, span);
	if (open->turn_site && open->wait_site && ends_turn(open))
		end_turn(open);
	if (open->turn_site)
		extend(&open->turn, span, open->turn.length_us + span->length_us);
}

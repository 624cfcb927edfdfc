/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/stall_log.h"

#include "base/alloc.h"
#include "profile/memo.h"

struct stall_log *stall_log_create(void)
{
	struct stall_log *log = xcalloc(1, sizeof(*log));

	table_init(&log->sites, offsetof(struct stall_site, waits), sizeof(struct stall_site));
	return log;
}

void stall_log_destroy(struct stall_log *log)
{
	array_deinit(&log->open);
	table_deinit(&log->sites);
	free(log);
}

void stall_log_rank(struct logged_wait longest[STALLS_PER_SITE], struct logged_wait wait)
{
	for (size_t i = 0; i < STALLS_PER_SITE; i++) {
		struct logged_wait other = longest[i];

		if (wait.length_us > other.length_us) {
			longest[i] = wait;
			wait = other;
		}
	}
}

static void begin_wait(struct stall_log *log, const struct profile *profile, const struct span *span)
{
	const struct activity *activity = profile_activity(profile, span->activity);
	struct stall_site key = {
		.thread_name = profile_thread(profile, span->thread)->name,
		.stack = activity->stack,
		.state = activity->state,
		.call = activity->reason,
	};
	struct stall_site *site = table_put(&log->sites, &key, NULL);

	site->waits++;
	log->open.items[span->thread] = (struct open_wait){
		.wait = { .thread = span->thread, .activity = span->activity },
		.site = table_index(&log->sites, site),
	};
}

/* The Boyer-Moore majority vote: it finds the activity that had most of the wait, if one did. */
static void vote(struct open_wait *open, const struct span *span)
{
	open->lead_us += span->activity == open->wait.activity ? span->length_us : -span->length_us;
	if (open->lead_us < 0) {
		open->wait.activity = span->activity;
		open->lead_us = -open->lead_us;
	}
}

static struct stall_site *site_of(struct stall_log *log, const struct open_wait *open)
{
	return table_at(&log->sites, open->site);
}

void stall_log_add(struct stall_log *log, const struct profile *profile, const struct span *span)
{
	struct open_wait *open = memo_at(&log->open, span->thread);

	if (open->wait.length_us && !(span->same_wait && span->wait_us)) {
		stall_log_rank(site_of(log, open)->longest, open->wait);
		open->wait.length_us = 0;
	}
	if (!span->wait_us)
		return;
	if (!open->wait.length_us)
		begin_wait(log, profile, span);
	site_of(log, open)->us += span->weight_us;
	open->wait.end_us = span->start_us + span->length_us;
	open->wait.length_us = span->wait_us;
	vote(open, span);
}

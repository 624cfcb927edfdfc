/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/stalls.h"

#include "base/alloc.h"
#include "profile/memo.h"
#include "profile/stall_log.h"

struct search {
	struct lens *lens;
	const struct stall_log *log;
	int64_t since_us;
	struct logged_wait (*longest)[STALLS_PER_SITE]; /* by site: of those that are wanted */
	ARRAY(int64_t) resting_us; /* by thread name: the time of the site at which such threads rest most */
};

/* A thread may be idle at any wait but one for a lock, a page or a signal to go on. */
static bool could_rest_at(const struct search *search, const struct stall_site *site, activity_id activity)
{
	return site->state == STATE_BLOCKED && lens_tone(search->lens, activity) != TONE_LOCK;
}

static void consider(struct search *search, uint32_t index, struct logged_wait wait)
{
	const struct stall_site *site = table_at(&search->log->sites, index);
	int64_t *resting_us = memo_at(&search->resting_us, site->thread_name);

	if (!wait.length_us)
		return;
	if (site->us > *resting_us && could_rest_at(search, site, wait.activity))
		*resting_us = site->us;
	if (wait.length_us < lens_profile(search->lens)->min_wait_us)
		return;
	if (wait.end_us > search->since_us && lens_keeps(search->lens, wait.thread, wait.activity))
		stall_log_rank(search->longest[index], wait);
}

static bool is_routine(const struct search *search, const struct stall_site *site,
		       const struct logged_wait *wait)
{
	const struct profile *profile = lens_profile(search->lens);

	if (!profile->statuses.items[wait->thread].ran && !profile_activity(profile, wait->activity)->behind)
		return true;
	return could_rest_at(search, site, wait->activity) &&
	       site->us >= search->resting_us.items[site->thread_name];
}

static void list_site(const struct search *search, uint32_t index, stall_list *list)
{
	const struct stall_site *site = table_at(&search->log->sites, index);
	bool listed_routine = false;

	for (size_t i = 0; i < STALLS_PER_SITE && search->longest[index][i].length_us; i++) {
		const struct logged_wait *wait = &search->longest[index][i];
		const struct logged_wait *latest = &search->log->open.items[wait->thread].wait;
		struct stall stall = {
			.thread = wait->thread,
			.activity = wait->activity,
			.start_us = MAX(wait->end_us - wait->length_us, 0),
			.length_us = wait->length_us,
			.ongoing = latest->length_us && latest->end_us == wait->end_us,
			.routine = is_routine(search, site, wait),
			.site_waits = site->waits,
			.site_us = site->us,
		};

		if (!stall.routine || !listed_routine)
			array_push(list, stall);
		listed_routine |= stall.routine;
	}
}

static int compare_stalls(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;

	if (a->routine != b->routine)
		return a->routine - b->routine;
	if (a->length_us != b->length_us)
		return a->length_us > b->length_us ? -1 : 1;
	if (a->start_us != b->start_us)
		return a->start_us < b->start_us ? -1 : 1;
	return (a->thread > b->thread) - (a->thread < b->thread);
}

void stalls_find(struct lens *lens, int64_t since_us, size_t limit, stall_list *list)
{
	const struct stall_log *log = lens_profile(lens)->stalls;
	struct search search = { .lens = lens, .log = log, .since_us = since_us };

	search.longest = xcalloc(log->sites.count, sizeof(*search.longest));
	table_each(const struct stall_site, site, &log->sites)
		for (size_t i = 0; i < STALLS_PER_SITE; i++)
			consider(&search, table_index(&log->sites, site), site->longest[i]);
	for (size_t i = 0; i < log->open.count; i++)
		if (log->open.items[i].wait.length_us)
			consider(&search, log->open.items[i].site, log->open.items[i].wait);
	list->count = 0;
	for (uint32_t i = 0; i < log->sites.count; i++)
		list_site(&search, i, list);
	array_sort(list, compare_stalls);
	list->count = MIN(list->count, limit);
	array_deinit(&search.resting_us);
	free(search.longest);
}

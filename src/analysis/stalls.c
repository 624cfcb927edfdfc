/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/stalls.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/memo.h"
#include "profile/stall_log.h"

struct stall_search {
	struct query *query;
	struct idleness *idleness;
	const struct stall_log *log;
	int64_t since_us;
	struct logged_wait (*longest)[STALLS_PER_SITE]; /* by site: among the waits that are asked for */
	ARRAY(int64_t) hidden_us; /* by thread name: the most time of any site that --min-wait hides */
};

static void consider(struct stall_search *search, uint32_t site, const struct logged_wait *wait)
{
	if (wait->length_us >= MAX(query_profile(search->query)->min_wait_us, 1) &&
	    wait->end_us > search->since_us && query_keeps(search->query, wait->thread, wait->activity))
		stall_log_rank(search->longest[site], *wait);
}

static void consider_site(struct stall_search *search, const struct stall_site *site)
{
	int64_t *hidden_us = memo_at(&search->hidden_us, site->thread_name);

	if (site->longest[0].length_us &&
	    site->longest[0].length_us < query_profile(search->query)->min_wait_us)
		*hidden_us = MAX(*hidden_us, site->us);
	for (size_t i = 0; i < STALLS_PER_SITE; i++)
		consider(search, table_index(&search->log->sites, site), &site->longest[i]);
}

/*
 * Under --min-wait the totals lack a busy worker's short waits for work, so idleness_judge may take its one
 * long wait for them.  A wait is therefore not idle if a site that --min-wait hides has more time.
 */
static bool is_idle(const struct stall_search *search, const struct stall_site *site,
		    const struct logged_wait *wait)
{
	enum wait_verdict verdict = idleness_judge(search->idleness, wait->thread, wait->activity);

	return verdict == WAIT_FOR_CHILD ||
	       (verdict == WAIT_IDLE && site->us >= search->hidden_us.items[site->thread_name]);
}

static void list_site(const struct stall_search *search, uint32_t index, stall_list *list)
{
	const struct stall_site *site = table_at(&search->log->sites, index);
	bool listed_idle = false;

	for (size_t i = 0; i < STALLS_PER_SITE && search->longest[index][i].length_us; i++) {
		const struct logged_wait *wait = &search->longest[index][i];
		const struct logged_wait *latest = &search->log->open.items[wait->thread].wait;
		struct stall stall = {
			.thread = wait->thread,
			.activity = wait->activity,
			.start_us = MAX(wait->end_us - wait->length_us, 0),
			.length_us = wait->length_us,
			.ongoing = latest->length_us && latest->end_us == wait->end_us,
			.idle = is_idle(search, site, wait),
			.site_waits = site->waits,
			.site_us = site->us,
		};

		if (!stall.idle || !listed_idle)
			array_push(list, stall);
		listed_idle |= stall.idle;
	}
}

static int compare_stalls(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;
	int order = COMPARE(a->idle, b->idle) ?: COMPARE(b->length_us, a->length_us);

	return order ?: COMPARE(a->start_us, b->start_us) ?: COMPARE(a->thread, b->thread);
}

void stalls_find(struct query *query, struct idleness *idleness, int64_t since_us, size_t limit,
		 stall_list *list)
{
	const struct stall_log *log = query_profile(query)->stalls;
	struct stall_search search = {
		.query = query, .idleness = idleness, .log = log, .since_us = since_us
	};

	search.longest = xcalloc(log->sites.count, sizeof(*search.longest));
	table_each(const struct stall_site, site, &log->sites)
		consider_site(&search, site);
	array_each(open, &log->open)
		consider(&search, open->site, &open->wait);
	list->count = 0;
	for (uint32_t i = 0; i < log->sites.count; i++)
		list_site(&search, i, list);
	array_sort(list, compare_stalls);
	list->count = MIN(list->count, limit);
	array_deinit(&search.hidden_us);
	free(search.longest);
}

int64_t stalls_precision_us(const struct profile *profile)
{
	return profile->summary.rate_hz > 0 ? 2 * US_PER_S / profile->summary.rate_hz : 0;
}

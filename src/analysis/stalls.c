/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/stalls.h"

#include "base/clock.h"
#include "profile/stall_log.h"

enum {
	UNUSUAL_FACTOR = 10, /* times the usual length */
	RUNNING_VOTES = 4, /* a busy machine stretches running with CPU wait, but the running is the cause */
	FEW = 3,	   /* stretches at a site, which are too few to have a usual length */
	ROUTINE_ONE_IN = 10, /* a wait commonly ends turns if a tenth of those at its site did */
	/* Sampling misses brief waits, so a turn of under this many precisions may be several. */
	TURN_PRECISIONS = 4,
};

#define SHORTEST_TURN_US (50 * US_PER_MS)

/* A stretch that may be listed, and what is known of it without its stacks. */
struct stall_candidate {
	const struct stretch *stretch;
	const struct stretch_series *series;
	struct stall stall;
};

struct stall_search {
	struct query *query;
	struct idleness *idleness;
	int64_t since_us;
	ARRAY(struct stall_candidate) candidates;
	struct table turn_ends; /* the stacks of the waits that commonly end a turn */
};

static size_t count_class(struct query *query, const struct stretch *stretch, enum activity_class class)
{
	size_t count = 0;

	for (size_t i = 0; i < stretch->sample_count; i++)
		count += query_class(query, stretch->samples[i]) == class;
	return count;
}

/* Running and CPU wait count together, against each kind of wait. */
static size_t count_votes(struct query *query, const struct stretch *stretch, enum activity_class class)
{
	if (class != CLASS_RUNNING && class != CLASS_CPU_WAIT)
		return count_class(query, stretch, class);

	size_t running = count_class(query, stretch, CLASS_RUNNING);
	size_t cpu_wait = count_class(query, stretch, CLASS_CPU_WAIT);
	enum activity_class cause = RUNNING_VOTES * running >= cpu_wait ? CLASS_RUNNING : CLASS_CPU_WAIT;

	return class == cause ? running + cpu_wait : 0;
}

/* A sample in a state that had most of the stretch, with the activity that is commonest among those. */
static activity_id main_activity(struct query *query, const struct stretch *stretch)
{
	activity_id best = 0;
	size_t most = 0;

	for (size_t i = 0; i < stretch->sample_count; i++) {
		size_t votes = STRETCH_SAMPLES *
			       count_votes(query, stretch, query_class(query, stretch->samples[i]));

		for (size_t j = 0; j < stretch->sample_count; j++)
			votes += stretch->samples[j] == stretch->samples[i];
		if (votes > most) {
			most = votes;
			best = stretch->samples[i];
		}
	}
	return best;
}

static struct stall describe(struct query *query, struct idleness *idleness, const struct stretch *stretch)
{
	struct stall stall = {
		.thread = stretch->thread,
		.activity = main_activity(query, stretch),
		.start_us = MAX(stretch->end_us - stretch->length_us, 0),
		.length_us = stretch->length_us,
		.from_start = stretch->from_start,
	};
	enum wait_verdict verdict = idleness_judge(idleness, stall.thread, stall.activity);

	stall.idle = verdict != WAIT_NONE && !wait_holds_up_work(verdict);
	return stall;
}

/* A thread that merely computes between two waits has not stalled: it has to have a loop to return to. */
static bool is_stalled_turn(const struct stall_search *search, const struct stall_site *site,
			    const struct stall *turn)
{
	const struct profile *profile = query_profile(search->query);

	if (turn->idle || profile->min_wait_us ||
	    turn->length_us < MAX(TURN_PRECISIONS * stalls_precision_us(profile), SHORTEST_TURN_US))
		return false;
	/* A command that was launched begins with its start-up, and not in its loop. */
	if (turn->from_start && !profile->summary.attached)
		return false;
	if (turn->usual_us && turn->unusual)
		return true;
	return !turn->ongoing && idleness_judge(search->idleness, turn->thread, site->latest) == WAIT_IDLE;
}

/* However many shorter ones there are, it is usual if those that are about as long fill half of the run. */
static bool is_unusual(const struct profile *profile, const struct stretch_series *series,
		       const struct stall *stall)
{
	uint64_t alike = stall_log_count(series, stall->length_us / 4 * 3) + stall->ongoing;

	if (alike > 2 && (double)alike * (double)stall->length_us > (double)profile->summary.duration_us / 2)
		return false;
	return stall->usual_us ? stall->length_us / UNUSUAL_FACTOR >= stall->usual_us : !stall->ongoing;
}

static void consider(struct stall_search *search, const struct stall_site *site,
		     const struct stretch_series *series, const struct stretch *stretch, bool ongoing)
{
	if (stretch->length_us < MAX(query_profile(search->query)->min_wait_us, 1) ||
	    stretch->end_us <= search->since_us)
		return;

	const struct profile *profile = query_profile(search->query);
	struct stall stall = describe(search->query, search->idleness, stretch);

	stall.ongoing = ongoing;
	stall.turn = series == &site->turns;
	stall.usual_us = stall_log_count(series, 0) > FEW ? stall_log_usual_us(series) : 0;
	stall.unusual = is_unusual(profile, series, &stall);
	/* One long job is no stall in a worker, as it is in a loop that has others to serve. */
	if (stall.turn && !stall.usual_us)
		stall.unusual &= query_class(search->query, site->latest) == CLASS_LISTEN ||
				 classify_is_poll(profile, profile_activity(profile, site->latest));
	/* Whether such a wait ends a turn is chance, so a turn that is made of them is ordinary work. */
	if (stall.turn && profile_activity(profile, stall.activity)->state == STATE_BLOCKED)
		stall.unusual &=
			!table_find(&search->turn_ends, &profile_activity(profile, stall.activity)->stack);
	if (query_keeps(search->query, stall.thread, stall.activity) &&
	    (!stall.turn || is_stalled_turn(search, site, &stall)))
		array_push(&search->candidates, (struct stall_candidate){ stretch, series, stall });
}

static int compare_candidates(const void *left, const void *right)
{
	const struct stall *a = &((const struct stall_candidate *)left)->stall;
	const struct stall *b = &((const struct stall_candidate *)right)->stall;
	int order = COMPARE(a->idle, b->idle) ?: COMPARE(b->length_us, a->length_us);

	return order ?: COMPARE(a->start_us, b->start_us) ?: COMPARE(a->thread, b->thread);
}

static void find_spot(struct query *query, const struct stretch *stretch, struct stall *stall)
{
	struct total totals[STRETCH_SAMPLES];
	size_t count = 0;

	for (size_t i = 0; i < stretch->sample_count; i++)
		if (stall->turn ?
			    query_class(query, stretch->samples[i]) == query_class(query, stall->activity) :
			    stretch->samples[i] == stall->activity)
			totals[count++] = (struct total){ stall->thread, stretch->samples[i], .us = 100 };
	stall->spot = hot_spot_find(query, totals, count);
	stall->activity = stall->spot.activity;
}

struct listed_series {
	const struct stretch_series *series;
	unsigned busy, idle;
};

static void list_candidates(const struct stall_search *search, size_t limit, stall_list *list)
{
	struct table counts;

	table_init(&counts, offsetof(struct listed_series, busy), sizeof(struct listed_series));
	list->count = 0;
	array_each(candidate, &search->candidates) {
		struct listed_series *listed = table_put(&counts, &candidate->series, NULL);

		if (list->count == limit)
			break;
		if (candidate->stall.idle ? listed->idle++ : listed->busy++ >= STALLS_PER_SITE)
			continue;
		find_spot(search->query, candidate->stretch, &candidate->stall);
		array_push(list, candidate->stall);
	}
	table_deinit(&counts);
}

static bool commonly_ends_turns(const struct stall_site *site)
{
	uint64_t turns = stall_log_count(&site->turns, 0);

	return turns > FEW && turns >= stall_log_count(&site->waits, 0) / ROUTINE_ONE_IN;
}

void stalls_find(struct query *query, struct idleness *idleness, int64_t since_us, size_t limit,
		 stall_list *list)
{
	const struct stall_log *log = query_profile(query)->stalls;
	struct stall_search search = { query, idleness, since_us };

	table_init(&search.turn_ends, sizeof(stack_id), sizeof(stack_id));
	array_each(site, &log->sites)
		if (commonly_ends_turns(*site))
			table_put(&search.turn_ends, &(*site)->stack, NULL);
	array_each(site, &log->sites) {
		for (size_t i = 0; i < STALLS_PER_SITE; i++) {
			consider(&search, *site, &(*site)->waits, &(*site)->waits.longest[i], false);
			consider(&search, *site, &(*site)->turns, &(*site)->turns.longest[i], false);
		}
	}
	array_each(open, &log->open) {
		if (open->wait_site)
			consider(&search, open->wait_site, &open->wait_site->waits, &open->wait, true);
		if (open->turn_site)
			consider(&search, open->turn_site, &open->turn_site->turns, &open->turn, true);
	}
	array_sort(&search.candidates, compare_candidates);
	list_candidates(&search, limit, list);
	array_deinit(&search.candidates);
	table_deinit(&search.turn_ends);
}

bool stalls_latest_wait(struct query *query, struct idleness *idleness, thread_id thread, struct stall *wait)
{
	const struct stall_log *log = query_profile(query)->stalls;

	if (thread >= log->open.count || !log->open.items[thread].wait_site)
		return false;
	*wait = describe(query, idleness, &log->open.items[thread].wait);
	wait->ongoing = true;
	return true;
}

int64_t stalls_precision_us(const struct profile *profile)
{
	return profile->summary.rate_hz > 0 ? 2 * US_PER_S / profile->summary.rate_hz : 0;
}

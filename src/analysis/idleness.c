/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/idleness.h"

#include "base/alloc.h"
#include "profile/memo.h"

enum {
	IDLE_SITE_ONE_IN = 10, /* a site with less than 1/10 of a thread's waits is not its idle site */
	FAR_MORE_WAITS = 8, /* a site with 8 times as many waits as another beats it whatever their times */
};

/* One thread's WAIT_MID_WORK waits at one stack.  One such site for each thread is then judged to be idle. */
struct wait_site {
	uint32_t serial;
	string_id name;
	stack_id stack; /* 0 for the thread's sum */
	int64_t us, longest_us;
	int64_t blamed_us; /* for which other threads waited on a lock that it held here */

	/* Only in the thread's sum: */
	const struct wait_site *idle_site;
	size_t idle_depth;
};

struct idleness {
	struct query *query;
	const struct profile *profile;
	ARRAY(uint8_t) verdicts; /* by activity: judge_activity's result, plus one */
	struct table sites;
};

struct idleness *idleness_create(struct query *query)
{
	struct idleness *idleness = xcalloc(1, sizeof(*idleness));

	idleness->query = query;
	idleness->profile = query_profile(query);
	table_init(&idleness->sites, offsetof(struct wait_site, stack) + sizeof(stack_id),
		   sizeof(struct wait_site));
	idleness_update(idleness);
	return idleness;
}

void idleness_destroy(struct idleness *idleness)
{
	if (!idleness)
		return;
	table_deinit(&idleness->sites);
	array_deinit(&idleness->verdicts);
	free(idleness);
}

static const enum wait_verdict class_verdicts[CLASS_COUNT] = {
	[CLASS_RUNNING] = WAIT_NONE,	    [CLASS_CPU_WAIT] = WAIT_NONE,
	[CLASS_LOCK] = WAIT_CONTENDED,	    [CLASS_BLOCKING_IO] = WAIT_CONTENDED,
	[CLASS_SUSPENDED] = WAIT_CONTENDED, [CLASS_CHILD] = WAIT_FOR_CHILD,
	[CLASS_INPUT] = WAIT_MID_WORK,	    [CLASS_LISTEN] = WAIT_MID_WORK,
	[CLASS_EVENT] = WAIT_MID_WORK,
};

static size_t own_depth(struct idleness *idleness, stack_id id)
{
	size_t depth = 0;

	for (; id; id = profile_stack(idleness->profile, id)->caller)
		depth += frame_class_is_own(
			query_frame_class(idleness->query, profile_stack(idleness->profile, id)->frame));
	return depth;
}

/* The verdict as far as it does not depend on the thread.  Only WAIT_MID_WORK may still change. */
static enum wait_verdict judge_activity(struct idleness *idleness, activity_id id)
{
	uint8_t *known = memo_at(&idleness->verdicts, id);

	if (*known)
		return *known - 1;

	const struct activity *activity = profile_activity(idleness->profile, id);
	enum wait_verdict verdict = class_verdicts[query_class(idleness->query, id)];

	while (verdict == WAIT_MID_WORK && activity->blocker) {
		if (class_verdicts[query_class(idleness->query, activity->cause)] == WAIT_CONTENDED)
			verdict = WAIT_CONTENDED;
		activity = profile_activity(idleness->profile, activity->cause);
	}
	/* A stack with none of the program's frames is a runtime's helper thread, waiting for work. */
	if (verdict == WAIT_MID_WORK && !own_depth(idleness, profile_activity(idleness->profile, id)->stack))
		verdict = WAIT_IDLE;
	*known = (uint8_t)(verdict + 1);
	return verdict;
}

static struct wait_site site_key(const struct idleness *idleness, thread_id id, stack_id stack)
{
	const struct thread *thread = profile_thread(idleness->profile, id);

	return (struct wait_site){ .serial = thread->serial, .name = thread->name, .stack = stack };
}

static struct wait_site *put_site(struct idleness *idleness, thread_id thread, stack_id stack)
{
	struct wait_site key = site_key(idleness, thread, stack);

	return table_put(&idleness->sites, &key, NULL);
}

static void add_total(struct idleness *idleness, const struct total *total)
{
	const struct activity *activity = profile_activity(idleness->profile, total->activity);
	stack_id cause = profile_activity(idleness->profile, activity->cause)->stack;

	if (activity->stack && judge_activity(idleness, total->activity) == WAIT_MID_WORK) {
		put_site(idleness, total->thread, 0)->us += total->us;

		struct wait_site *site = put_site(idleness, total->thread, activity->stack);

		site->us += total->us;
		site->longest_us = MAX(site->longest_us, total->longest_wait_us);
	}
	if (cause && classify_resource_is_lock(activity->resource.kind))
		put_site(idleness, activity->blocker, cause)->blamed_us += total->us;
}

static int64_t min_wait_count(const struct wait_site *site)
{
	return site->longest_us ? site->us / site->longest_us : 1;
}

/* Compares numbers of waits, and times only if those are close: one stall can outlast many idle waits. */
static bool is_more_frequent(const struct wait_site *site, const struct wait_site *other)
{
	if (min_wait_count(site) / FAR_MORE_WAITS >= MAX(min_wait_count(other), 1))
		return true;
	return min_wait_count(other) / FAR_MORE_WAITS < MAX(min_wait_count(site), 1) && site->us > other->us;
}

/* The idle site is the shallowest that has enough time, and where the thread holds no contended lock. */
static void consider_as_idle(struct idleness *idleness, const struct wait_site *site)
{
	struct wait_site *sum = table_find(&idleness->sites,
					   &(struct wait_site){ .serial = site->serial, .name = site->name });

	if (!sum || site == sum || site->us < sum->us / IDLE_SITE_ONE_IN || site->blamed_us > site->us / 2)
		return;

	size_t depth = own_depth(idleness, site->stack);

	if (!sum->idle_site || depth < sum->idle_depth ||
	    (depth == sum->idle_depth && is_more_frequent(site, sum->idle_site))) {
		sum->idle_site = site;
		sum->idle_depth = depth;
	}
}

void idleness_update(struct idleness *idleness)
{
	table_clear(&idleness->sites);
	table_each(const struct total, total, &idleness->profile->totals)
		add_total(idleness, total);
	table_each(const struct wait_site, site, &idleness->sites)
		consider_as_idle(idleness, site);
}

enum wait_verdict idleness_judge(struct idleness *idleness, thread_id thread, activity_id activity)
{
	enum wait_verdict verdict = judge_activity(idleness, activity);
	struct wait_site key = site_key(idleness, thread, 0);
	const struct wait_site *sum = table_find(&idleness->sites, &key);

	if (verdict != WAIT_MID_WORK)
		return verdict;
	/* One entry holds all of a process's tasks, and any of its stacks may be where some of them idle. */
	if (!sum || profile_thread(idleness->profile, thread)->flags & THREAD_TASKS)
		return WAIT_IDLE;

	stack_id stack = profile_activity(idleness->profile, activity)->stack;

	return sum->idle_site && sum->idle_site->stack == stack ? WAIT_IDLE : WAIT_MID_WORK;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/idleness.h"

#include "base/text.h"
#include "profile/memo.h"

enum {
	IDLE_ONE_IN = 10,   /* a site with less than 1/10 of a thread's waits is not its idle site */
	FAR_MORE_WAITS = 8, /* a site with 8 times as many waits as another beats it whatever their times */
};

/* The lists hold globs.  Goroutines' reasons count as calls. */

/* clang-format off */
static const char *const holding_calls[] = {
	"flock", "fcntl*", "*sync", "syncfs", "sync_file_range", "open*", "close", "*stat*", "getdents*",
	"unlink*", "rename*", "mkdir*", "*truncate*", "fallocate", "mmap*", "munmap", "exec*", "pread*",
	"*write*", "send*", "connect", "sync.*Mutex.*", "semacquire", "chan send*",
	NULL,
};
/* clang-format on */

static const char *const holding_resources[] = { "mutex*", "rwlock*", "stdio*", "flock*", NULL };
static const char *const child_calls[] = { "wait4", "waitid", "waitpid", "*fork", "clone*", NULL };
static const char *const child_resources[] = { "child*", "join*", NULL };
static const char *const join_functions[] = { "*pthread_*join*", "*thread::join", NULL };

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

/* A database builds its locks on epoll or semaphores, so only a function's name may tell. */
static enum wait_verdict judge_by_frames(const struct profile *profile, stack_id id)
{
	for (int depth = 0; id && depth < FRAME_CLASS_NEAREST_FRAMES; depth++) {
		const struct stack *stack = profile_stack(profile, id);
		const char *function =
			profile_string(profile, profile_frame(profile, stack->frame)->function);

		if (glob_any(join_functions, function))
			return WAIT_FOR_CHILD;
		if (frame_class_names_lock(function))
			return WAIT_CONTENDED;
		id = stack->caller;
	}
	return WAIT_MID_WORK;
}

static enum wait_verdict judge_alone(const struct profile *profile, const struct activity *activity)
{
	const char *call = profile_string(profile, activity->reason);
	const char *resource = profile_string(profile, activity->resource.label);

	if (activity->state == STATE_RUNNING || activity->state == STATE_CPU_WAIT)
		return WAIT_NONE;
	if (glob_any(child_calls, call) || glob_any(child_resources, resource))
		return WAIT_FOR_CHILD;
	if (activity->state != STATE_BLOCKED || glob_any(holding_calls, call) ||
	    glob_any(holding_resources, resource))
		return WAIT_CONTENDED;
	return judge_by_frames(profile, activity->stack);
}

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
	enum wait_verdict verdict = judge_alone(idleness->profile, activity);

	while (verdict == WAIT_MID_WORK && activity->blocker) {
		activity = profile_activity(idleness->profile, activity->cause);
		if (judge_alone(idleness->profile, activity) == WAIT_CONTENDED)
			verdict = WAIT_CONTENDED;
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
	if (cause && glob_any(holding_resources, profile_string(idleness->profile, activity->resource.label)))
		put_site(idleness, activity->blocker, cause)->blamed_us += total->us;
}

static int64_t min_wait_count(const struct wait_site *site)
{
	return site->longest_us ? site->us / site->longest_us : 1;
}

/* Counts go before time: one stall can outweigh a thousand short waits, and is still the exception. */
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

	if (!sum || site == sum || site->us < sum->us / IDLE_ONE_IN || site->blamed_us > site->us / 2)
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
	/* Tasks are not told apart, so each of their stacks may be the idle site of some. */
	if (!sum || profile_thread(idleness->profile, thread)->flags & THREAD_TASKS)
		return WAIT_IDLE;
	return sum->idle_site &&
			       sum->idle_site->stack == profile_activity(idleness->profile, activity)->stack ?
		       WAIT_IDLE :
		       WAIT_MID_WORK;
}

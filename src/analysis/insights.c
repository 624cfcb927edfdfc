/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/insights.h"

#include "base/text.h"
#include "profile/memo.h"

enum {
	USUAL_ONE_IN = 10,  /* a thread's usual wait has at least this part of its waits for events */
	FAR_MORE_WAITS = 8, /* times as many */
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

/* A thread's waits for events at one stack. */
struct haunt {
	uint32_t serial;
	string_id name;
	stack_id stack; /* 0 for the thread's sum */
	int64_t us, longest_us;
	int64_t blamed_us; /* for which others waited on a lock behind it */

	/* In the sum: */
	const struct haunt *usual;
	size_t usual_depth;
};

struct insights {
	struct query *query;
	const struct profile *profile;
	ARRAY(uint8_t) roles; /* by frame */
	ARRAY(uint8_t) kinds; /* by activity: plus one */
	struct table haunts;
	struct insights_stack stack;
};

struct insights *insights_create(struct query *query)
{
	struct insights *insights = xcalloc(1, sizeof(*insights));

	insights->query = query;
	insights->profile = query_profile(query);
	table_init(&insights->haunts, offsetof(struct haunt, stack) + sizeof(stack_id), sizeof(struct haunt));
	insights_survey(insights);
	return insights;
}

void insights_destroy(struct insights *insights)
{
	if (!insights)
		return;
	array_deinit(&insights->stack.steps);
	table_deinit(&insights->haunts);
	array_deinit(&insights->kinds);
	array_deinit(&insights->roles);
	free(insights);
}

enum frame_class insights_frame_class(struct insights *insights, frame_id frame)
{
	uint8_t *role = memo_at(&insights->roles, frame);

	if (!*role)
		*role = (uint8_t)frame_class_of(insights->profile, frame);
	return *role;
}

static bool is_own(enum frame_class role)
{
	return role == FRAME_CLASS_OWN || role == FRAME_CLASS_UNNAMED;
}

/* Appends the path's frames from before `end` outwards, but for the roles in the mask. */
static void take_frames(struct insights *insights, const struct path *path, size_t end, unsigned unwanted)
{
	while (end-- > path->group_count) {
		const struct path_step *step = &path->steps.items[end];

		if (step->kind == PATH_FRAME &&
		    !(unwanted & 1U << insights_frame_class(insights, step->frame)))
			array_push(&insights->stack.steps, *step);
	}
}

/* With --scope, the user has said which frames are theirs. */
static size_t find_site_end(struct insights *insights, const struct path *path)
{
	for (size_t end = path->own_count; end > path->group_count; end--) {
		const struct path_step *step = &path->steps.items[end - 1];

		if (step->kind == PATH_FRAME && is_own(insights_frame_class(insights, step->frame)))
			return query_options(insights->query)->scope.count ? 0 : end;
	}
	return 0;
}

const struct insights_stack *insights_stack(struct insights *insights, thread_id thread, activity_id activity)
{
	const struct path *path = query_path(insights->query, thread, activity);
	struct insights_stack *stack = &insights->stack;
	size_t end = find_site_end(insights, path);

	stack->steps.count = stack->site = 0;
	if (!end) {
		take_frames(insights, path, path->own_count, 1U << FRAME_CLASS_STARTUP);
		if (!stack->steps.count)
			take_frames(insights, path, path->own_count, 0);
		/* The root of another tool's folded line may be a function. */
		if (!stack->steps.count && path->group_count &&
		    !profile_thread(insights->profile, thread)->pid)
			array_push(&stack->steps, path->steps.items[path->group_count - 1]);
		return stack;
	}
	for (size_t i = end; i < path->own_count && path->steps.items[i].kind == PATH_FRAME; i++) {
		array_push(&stack->steps, path->steps.items[i]);
		if (insights_frame_class(insights, path->steps.items[i].frame) != FRAME_CLASS_MARKER)
			break;
	}
	if (stack->steps.count > 1) {
		struct path_step marker = stack->steps.items[0];

		stack->steps.items[0] = *array_last(&stack->steps);
		*array_last(&stack->steps) = marker;
	}
	stack->site = stack->steps.count;
	take_frames(insights, path, end, 1U << FRAME_CLASS_STARTUP | 1U << FRAME_CLASS_SYSTEM);
	return stack;
}

/* A database builds its locks on epoll or semaphores, so only a function's name may tell. */
static enum wait_class judge_by_frames(const struct profile *profile, stack_id id)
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
	return WAIT_MID_TASK;
}

static enum wait_class judge_alone(const struct profile *profile, const struct activity *activity)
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

static size_t own_depth(struct insights *insights, stack_id id)
{
	size_t depth = 0;

	for (; id; id = profile_stack(insights->profile, id)->caller)
		depth += is_own(insights_frame_class(insights, profile_stack(insights->profile, id)->frame));
	return depth;
}

/* What can be said without knowing the thread. */
static enum wait_class judge(struct insights *insights, activity_id id)
{
	uint8_t *known = memo_at(&insights->kinds, id);

	if (*known)
		return *known - 1;

	const struct activity *activity = profile_activity(insights->profile, id);
	enum wait_class kind = judge_alone(insights->profile, activity);

	while (kind == WAIT_MID_TASK && activity->blocker) {
		activity = profile_activity(insights->profile, activity->cause);
		if (judge_alone(insights->profile, activity) == WAIT_CONTENDED)
			kind = WAIT_CONTENDED;
	}
	/* A runtime's own threads have many ways of having nothing to do. */
	if (kind == WAIT_MID_TASK && !own_depth(insights, profile_activity(insights->profile, id)->stack))
		kind = WAIT_IDLE;
	*known = (uint8_t)(kind + 1);
	return kind;
}

static struct haunt haunt_key(const struct insights *insights, thread_id id, stack_id stack)
{
	const struct thread *thread = profile_thread(insights->profile, id);

	return (struct haunt){ .serial = thread->serial, .name = thread->name, .stack = stack };
}

static struct haunt *put_haunt(struct insights *insights, thread_id thread, stack_id stack)
{
	struct haunt key = haunt_key(insights, thread, stack);

	return table_put(&insights->haunts, &key, NULL);
}

static void survey_total(struct insights *insights, const struct total *total)
{
	const struct activity *activity = profile_activity(insights->profile, total->activity);
	stack_id cause = profile_activity(insights->profile, activity->cause)->stack;

	if (activity->stack && judge(insights, total->activity) == WAIT_MID_TASK) {
		put_haunt(insights, total->thread, 0)->us += total->us;

		struct haunt *haunt = put_haunt(insights, total->thread, activity->stack);

		haunt->us += total->us;
		haunt->longest_us = MAX(haunt->longest_us, total->longest_wait_us);
	}
	if (cause && glob_any(holding_resources, profile_string(insights->profile, activity->resource.label)))
		put_haunt(insights, activity->blocker, cause)->blamed_us += total->us;
}

static int64_t least_waits(const struct haunt *haunt)
{
	return haunt->longest_us ? haunt->us / haunt->longest_us : 1;
}

/* One stall can outweigh a thousand short waits, and is still the exception. */
static bool is_more_usual(const struct haunt *haunt, const struct haunt *other)
{
	if (least_waits(haunt) / FAR_MORE_WAITS >= MAX(least_waits(other), 1))
		return true;
	return least_waits(other) / FAR_MORE_WAITS < MAX(least_waits(haunt), 1) && haunt->us > other->us;
}

/* A thread waits for work in its outermost loop, and for anything else further in or with a lock held. */
static void consider_as_usual(struct insights *insights, const struct haunt *haunt)
{
	struct haunt *sum = table_find(&insights->haunts,
				       &(struct haunt){ .serial = haunt->serial, .name = haunt->name });

	if (!sum || haunt == sum || haunt->us < sum->us / USUAL_ONE_IN || haunt->blamed_us > haunt->us / 2)
		return;

	size_t depth = own_depth(insights, haunt->stack);

	if (!sum->usual || depth < sum->usual_depth ||
	    (depth == sum->usual_depth && is_more_usual(haunt, sum->usual))) {
		sum->usual = haunt;
		sum->usual_depth = depth;
	}
}

void insights_survey(struct insights *insights)
{
	table_clear(&insights->haunts);
	table_each(const struct total, total, &insights->profile->totals)
		survey_total(insights, total);
	table_each(const struct haunt, haunt, &insights->haunts)
		consider_as_usual(insights, haunt);
}

enum wait_class insights_wait(struct insights *insights, thread_id thread, activity_id activity)
{
	enum wait_class kind = judge(insights, activity);
	struct haunt key = haunt_key(insights, thread, 0);
	const struct haunt *sum = table_find(&insights->haunts, &key);

	if (kind != WAIT_MID_TASK)
		return kind;
	/* Goroutines are not told apart, so each stack may be the usual one of some. */
	if (!sum || profile_thread(insights->profile, thread)->flags & THREAD_GOROUTINES)
		return WAIT_IDLE;
	return sum->usual && sum->usual->stack == profile_activity(insights->profile, activity)->stack ?
		       WAIT_IDLE :
		       WAIT_MID_TASK;
}

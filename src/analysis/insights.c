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

struct gist {
	struct lens *lens;
	const struct profile *profile;
	ARRAY(uint8_t) roles; /* by frame */
	ARRAY(uint8_t) kinds; /* by activity: plus one */
	struct table haunts;
	struct gist_stack stack;
};

struct gist *gist_create(struct lens *lens)
{
	struct gist *gist = xcalloc(1, sizeof(*gist));

	gist->lens = lens;
	gist->profile = lens_profile(lens);
	table_init(&gist->haunts, offsetof(struct haunt, stack) + sizeof(stack_id), sizeof(struct haunt));
	gist_survey(gist);
	return gist;
}

void gist_destroy(struct gist *gist)
{
	if (!gist)
		return;
	array_deinit(&gist->stack.steps);
	table_deinit(&gist->haunts);
	array_deinit(&gist->kinds);
	array_deinit(&gist->roles);
	free(gist);
}

enum frame_role gist_role(struct gist *gist, frame_id frame)
{
	uint8_t *role = memo_at(&gist->roles, frame);

	if (!*role)
		*role = (uint8_t)plumbing_role(gist->profile, frame);
	return *role;
}

static bool is_own(enum frame_role role)
{
	return role == ROLE_OWN || role == ROLE_UNNAMED;
}

/* Appends the path's frames from before `end` outwards, but for the roles in the mask. */
static void take_frames(struct gist *gist, const struct path *path, size_t end, unsigned unwanted)
{
	while (end-- > path->group_count) {
		const struct step *step = &path->steps.items[end];

		if (step->kind == STEP_FRAME && !(unwanted & 1U << gist_role(gist, step->frame)))
			array_push(&gist->stack.steps, *step);
	}
}

/* With --scope, the user has said which frames are theirs. */
static size_t find_site_end(struct gist *gist, const struct path *path)
{
	for (size_t end = path->own_count; end > path->group_count; end--) {
		const struct step *step = &path->steps.items[end - 1];

		if (step->kind == STEP_FRAME && is_own(gist_role(gist, step->frame)))
			return lens_options(gist->lens)->scope.count ? 0 : end;
	}
	return 0;
}

const struct gist_stack *gist_stack(struct gist *gist, thread_id thread, activity_id activity)
{
	const struct path *path = lens_path(gist->lens, thread, activity);
	struct gist_stack *stack = &gist->stack;
	size_t end = find_site_end(gist, path);

	stack->steps.count = stack->site = 0;
	if (!end) {
		take_frames(gist, path, path->own_count, 1U << ROLE_STARTUP);
		if (!stack->steps.count)
			take_frames(gist, path, path->own_count, 0);
		/* The root of another tool's folded line may be a function. */
		if (!stack->steps.count && path->group_count && !profile_thread(gist->profile, thread)->pid)
			array_push(&stack->steps, path->steps.items[path->group_count - 1]);
		return stack;
	}
	for (size_t i = end; i < path->own_count && path->steps.items[i].kind == STEP_FRAME; i++) {
		array_push(&stack->steps, path->steps.items[i]);
		if (gist_role(gist, path->steps.items[i].frame) != ROLE_MARKER)
			break;
	}
	if (stack->steps.count > 1) {
		struct step marker = stack->steps.items[0];

		stack->steps.items[0] = *array_last(&stack->steps);
		*array_last(&stack->steps) = marker;
	}
	stack->site = stack->steps.count;
	take_frames(gist, path, end, 1U << ROLE_STARTUP | 1U << ROLE_SYSTEM);
	return stack;
}

/* A database builds its locks on epoll or semaphores, so only a function's name may tell. */
static enum wait_kind judge_by_frames(const struct profile *profile, stack_id id)
{
	for (int depth = 0; id && depth < PLUMBING_TELLING_FRAMES; depth++) {
		const struct stack *stack = profile_stack(profile, id);
		const char *function =
			profile_string(profile, profile_frame(profile, stack->frame)->function);

		if (glob_any(join_functions, function))
			return WAIT_CHILD;
		if (plumbing_names_lock(function))
			return WAIT_HELD;
		id = stack->caller;
	}
	return WAIT_ERRAND;
}

static enum wait_kind judge_alone(const struct profile *profile, const struct activity *activity)
{
	const char *call = profile_string(profile, activity->call);
	const char *resource = profile_string(profile, activity->resource);

	if (activity->state == STATE_RUNNING || activity->state == STATE_QUEUED)
		return WAIT_NONE;
	if (glob_any(child_calls, call) || glob_any(child_resources, resource))
		return WAIT_CHILD;
	if (activity->state != STATE_BLOCKED || glob_any(holding_calls, call) ||
	    glob_any(holding_resources, resource))
		return WAIT_HELD;
	return judge_by_frames(profile, activity->stack);
}

static size_t own_depth(struct gist *gist, stack_id id)
{
	size_t depth = 0;

	for (; id; id = profile_stack(gist->profile, id)->caller)
		depth += is_own(gist_role(gist, profile_stack(gist->profile, id)->frame));
	return depth;
}

/* What can be said without knowing the thread. */
static enum wait_kind judge(struct gist *gist, activity_id id)
{
	uint8_t *known = memo_at(&gist->kinds, id);

	if (*known)
		return *known - 1;

	const struct activity *activity = profile_activity(gist->profile, id);
	enum wait_kind kind = judge_alone(gist->profile, activity);

	while (kind == WAIT_ERRAND && activity->behind) {
		activity = profile_activity(gist->profile, activity->cause);
		if (judge_alone(gist->profile, activity) == WAIT_HELD)
			kind = WAIT_HELD;
	}
	/* A runtime's own threads have many ways of having nothing to do. */
	if (kind == WAIT_ERRAND && !own_depth(gist, profile_activity(gist->profile, id)->stack))
		kind = WAIT_USUAL;
	*known = (uint8_t)(kind + 1);
	return kind;
}

static struct haunt haunt_key(const struct gist *gist, thread_id id, stack_id stack)
{
	const struct thread *thread = profile_thread(gist->profile, id);

	return (struct haunt){ .serial = thread->serial, .name = thread->name, .stack = stack };
}

static struct haunt *put_haunt(struct gist *gist, thread_id thread, stack_id stack)
{
	struct haunt key = haunt_key(gist, thread, stack);

	return table_put(&gist->haunts, &key, NULL);
}

static void survey_total(struct gist *gist, const struct total *total)
{
	const struct activity *activity = profile_activity(gist->profile, total->activity);
	stack_id cause = profile_activity(gist->profile, activity->cause)->stack;

	if (activity->stack && judge(gist, total->activity) == WAIT_ERRAND) {
		put_haunt(gist, total->thread, 0)->us += total->us;

		struct haunt *haunt = put_haunt(gist, total->thread, activity->stack);

		haunt->us += total->us;
		haunt->longest_us = MAX(haunt->longest_us, total->longest_wait_us);
	}
	if (cause && glob_any(holding_resources, profile_string(gist->profile, activity->resource)))
		put_haunt(gist, activity->behind, cause)->blamed_us += total->us;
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
static void consider_as_usual(struct gist *gist, const struct haunt *haunt)
{
	struct haunt *sum =
		table_find(&gist->haunts, &(struct haunt){ .serial = haunt->serial, .name = haunt->name });

	if (!sum || haunt == sum || haunt->us < sum->us / USUAL_ONE_IN || haunt->blamed_us > haunt->us / 2)
		return;

	size_t depth = own_depth(gist, haunt->stack);

	if (!sum->usual || depth < sum->usual_depth ||
	    (depth == sum->usual_depth && is_more_usual(haunt, sum->usual))) {
		sum->usual = haunt;
		sum->usual_depth = depth;
	}
}

void gist_survey(struct gist *gist)
{
	table_clear(&gist->haunts);
	table_each(const struct total, total, &gist->profile->totals)
		survey_total(gist, total);
	table_each(const struct haunt, haunt, &gist->haunts)
		consider_as_usual(gist, haunt);
}

enum wait_kind gist_wait(struct gist *gist, thread_id thread, activity_id activity)
{
	enum wait_kind kind = judge(gist, activity);
	struct haunt key = haunt_key(gist, thread, 0);
	const struct haunt *sum = table_find(&gist->haunts, &key);

	if (kind != WAIT_ERRAND)
		return kind;
	/* Goroutines are not told apart, so each stack may be the usual one of some. */
	if (!sum || profile_thread(gist->profile, thread)->flags & THREAD_GOROUTINES)
		return WAIT_USUAL;
	return sum->usual && sum->usual->stack == profile_activity(gist->profile, activity)->stack ?
		       WAIT_USUAL :
		       WAIT_ERRAND;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/category.h"

#include "analysis/frame_class.h"
#include "base/glob.h"
#include "base/text.h"

/* The lists hold globs.  Goroutines' reasons count as calls, and what no list names is I/O. */

static const char *const lock_calls[] = {
	"futex*", "semop", "semtimedop*", "flock", "fcntl*", "semacquire", "sync.*Mutex.*", NULL,
};

static const char *const sleep_calls[] = {
	"*sleep*", "pause",	  "*sigsuspend", "*sigtimedwait*",  "wait4",   "waitid",    "waitpid",
	"*fork",   "clone*",	  "sched_yield", "chan *",	    "sync.*",  "select (*", "*GC*",
	"*idle*",  "*finalizer*", "timer *",	 "restart_syscall", "unknown", NULL,
};

static const char *const poll_calls[] = { "*poll*", "select", "pselect*", "_newselect", NULL };

/* A futex also serves to wait for an event, which is no contention. */
static const char *const event_functions[] = {
	"*cond_*wait*",
	"*condition_variable*",
	"*Condvar*",
	"*pthread_*join*",
	"*pthread_barrier_wait*",
	"runtime.note*sleep*",
	"*::park*",
	"*Parker*",
	NULL,
};
static const char *const event_resources[] = { "condvar*", "barrier*", "join*", NULL };

static bool waits_for_event(const struct profile *profile, const struct activity *activity)
{
	stack_id id = activity->stack;

	if (glob_any(event_resources, profile_string(profile, activity->resource.label)))
		return true;
	for (int depth = 0; id && depth < FRAME_CLASS_NEAREST_FRAMES; depth++) {
		const struct stack *stack = profile_stack(profile, id);
		const char *function =
			profile_string(profile, profile_frame(profile, stack->frame)->function);

		/* On its way out, a condition's waiter contends for the mutex. */
		if (text_glob("*mutex*lock*", function))
			return false;
		if (glob_any(event_functions, function))
			return true;
		id = stack->caller;
	}
	return false;
}

string_id category_polled_lock(const struct profile *profile, const struct activity *activity)
{
	stack_id id = glob_any(poll_calls, profile_string(profile, activity->reason)) ? activity->stack : 0;

	for (int depth = 0; id && depth < FRAME_CLASS_NEAREST_FRAMES; depth++) {
		const struct stack *stack = profile_stack(profile, id);
		string_id function = profile_frame(profile, stack->frame)->function;

		if (frame_class_names_lock(profile_string(profile, function)))
			return function;
		id = stack->caller;
	}
	return 0;
}

static enum category category_of_call(const struct profile *profile, const struct activity *activity)
{
	const char *call = profile_string(profile, activity->reason);

	if (glob_any(lock_calls, call))
		return waits_for_event(profile, activity) ? CATEGORY_SLEEP : CATEGORY_LOCK;
	if (category_polled_lock(profile, activity))
		return CATEGORY_LOCK;
	return glob_any(sleep_calls, call) ? CATEGORY_SLEEP : CATEGORY_IO;
}

enum category category_of(const struct profile *profile, activity_id id)
{
	const struct activity *activity = profile_activity(profile, id);

	switch (activity->state) {
	case STATE_RUNNING:
		return CATEGORY_RUNNING;
	case STATE_CPU_WAIT:
		return CATEGORY_CPU_WAIT;
	case STATE_BLOCKED:
		return category_of_call(profile, activity);
	case STATE_FAULT:
		return CATEGORY_IO;
	default:
		return CATEGORY_SLEEP;
	}
}

const char *category_name(enum category category)
{
	static const char *const names[CATEGORY_COUNT] = {
		"running", "waiting for a processor", "I/O", "lock", "sleep",
	};

	return names[category];
}

enum category category_main(const int64_t us[CATEGORY_COUNT])
{
	enum category most = CATEGORY_RUNNING;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		if (us[category] > us[most])
			most = category;
	return most;
}

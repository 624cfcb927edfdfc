/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/category.h"

#include "base/text.h"
#include "base/glob.h"
#include "analysis/frame_class.h"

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

	if (glob_any(event_resources, profile_string(profile, activity->resource)))
		return true;
	for (int depth = 0; id && depth < PLUMBING_TELLING_FRAMES; depth++) {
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

string_id tone_polled_lock(const struct profile *profile, const struct activity *activity)
{
	stack_id id = glob_any(poll_calls, profile_string(profile, activity->call)) ? activity->stack : 0;

	for (int depth = 0; id && depth < PLUMBING_TELLING_FRAMES; depth++) {
		const struct stack *stack = profile_stack(profile, id);
		string_id function = profile_frame(profile, stack->frame)->function;

		if (plumbing_names_lock(profile_string(profile, function)))
			return function;
		id = stack->caller;
	}
	return 0;
}

static enum tone tone_of_call(const struct profile *profile, const struct activity *activity)
{
	const char *call = profile_string(profile, activity->call);

	if (glob_any(lock_calls, call))
		return waits_for_event(profile, activity) ? TONE_SLEEP : TONE_LOCK;
	if (tone_polled_lock(profile, activity))
		return TONE_LOCK;
	return glob_any(sleep_calls, call) ? TONE_SLEEP : TONE_IO;
}

enum tone tone_of(const struct profile *profile, activity_id id)
{
	const struct activity *activity = profile_activity(profile, id);

	switch (activity->state) {
	case STATE_RUNNING:
		return TONE_RUNNING;
	case STATE_QUEUED:
		return TONE_QUEUED;
	case STATE_BLOCKED:
		return tone_of_call(profile, activity);
	case STATE_FAULT:
		return TONE_IO;
	default:
		return TONE_SLEEP;
	}
}

const char *tone_name(enum tone tone)
{
	static const char *const names[TONE_COUNT] = {
		"running", "waiting for a processor", "I/O", "lock", "sleep",
	};

	return names[tone];
}

enum tone tone_main(const int64_t us[TONE_COUNT])
{
	enum tone most = TONE_RUNNING;

	for (enum tone tone = 0; tone < TONE_COUNT; tone++)
		if (us[tone] > us[most])
			most = tone;
	return most;
}

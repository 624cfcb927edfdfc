/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/classify.h"

#include <ctype.h>
#include <string.h>

#include "analysis/frame_class.h"
#include "arch/syscalls.h"
#include "base/glob.h"
#include "base/text.h"

/* How far out from a wait a function's name may still say what the wait is for. */
enum { NEAREST_FRAMES = 12 };

static const char *const join_functions[] = { "*pthread_*join*",	"*thread::join",
					      "*JoinHandle*::join",	"*JoinInner*::join",
					      "sync.*WaitGroup*.Wait",	"*Thread.join",
					      "*_wait_for_tstate_lock", NULL };

/* Functions that take a lock, although "lock" is not a word of its own in their names. */
static const char *const lock_functions[] = { "*mutex*lock*", "*pthread_rwlock_*",    "ObjectMonitor::enter",
					      "take_gil",     "PyEval_RestoreThread", NULL };

/* Not locks, despite their names: Python's and Java's queues and loops, and functions that take no lock. */
/* clang-format off */
static const char *const false_locks[] = {
	"*PyThread_acquire_lock*", "*PyMutex_LockTimed", "*SemLock*", "*LockSupport*",
	"*lockAndDoSelect*",
	"*ithLock*", "*with_lock*", "*nderLock*", "*under_lock*", "*ockHeld*", "*lock_held*",
	"*ockFree*", "*lock_free*",
	NULL,
};
/* clang-format on */

/* Functions that use a futex to wait for an event, a permit or work. */
/* clang-format off */
static const char *const event_functions[] = {
	"*cond_*wait*", "*cnd_*wait*", "*condition_variable*", "*Condvar*", "*sem_*wait*", "*semaphore*",
	"*barrier_wait*", "*::park*", "*Parker*", "*LockSupport*", "*atomic_futex*",
	"runtime.futex*", "runtime.note*sleep*", "*PyThread_acquire_lock*", "*PyMutex_LockTimed",
	"*atomic_wait*", "*event_wait*", "*CondVar*", "*WaitCondition*", "*Semaphore*", "*Baton*",
	NULL,
};
/* clang-format on */

/* Whether "lock" is a word of the name, outside template arguments: "LockAcquire", but not "block". */
static bool names_lock(const char *function)
{
	if (glob_any(false_locks, function))
		return false;
	if (glob_any(lock_functions, function) && !strchr(function, '<'))
		return true;
	for (const char *at = function; *at && (at == function || *at != '<'); at++) {
		bool starts_word =
			*at == 'L' || (*at == 'l' && (at == function || !isalpha((unsigned char)at[-1])));

		if (starts_word && !strncmp(at + 1, "ock", 3) && !islower((unsigned char)at[4]))
			return true;
	}
	return false;
}

static bool names_join(const char *function)
{
	return glob_any(join_functions, function);
}

static bool names_lock_or_join(const char *function)
{
	return names_join(function) || names_lock(function);
}

static bool names_event(const char *function)
{
	return glob_any(event_functions, function);
}

/* The innermost function near the wait whose name matches; 0 if there is none. */
static string_id find_near(const struct profile *profile, stack_id id, bool (*matches)(const char *function))
{
	for (int depth = 0; id && depth < NEAREST_FRAMES;) {
		const struct stack *stack = profile_stack(profile, id);
		string_id function = profile_frame(profile, stack->frame)->function;
		const char *name = profile_string(profile, function);

		/* A method's signature may mention a lock that it does not take. */
		if (frame_class_is_script(profile, stack->frame) ?
			    matches(frame_class_script_name(profile, stack->frame).function) :
			    matches(name))
			return function;
		depth += !(profile_frame(profile, stack->frame)->flags & FRAME_RUNTIME);
		id = stack->caller;
	}
	return 0;
}

/*
 * Folded files and older recordings lack ACTIVITY_PARKED.  A parked goroutine is known there by its
 * innermost frame or, if a filter has removed that, by a reason that cannot be a system call's name.
 */
static bool is_parked(const struct profile *profile, const struct activity *activity)
{
	static const char *const task_reasons[] = { "* *", "*.*", "sleep", "semacquire", "parked", NULL };
	const struct frame *innermost =
		profile_frame(profile, profile_stack(profile, activity->stack)->frame);

	return activity->flags & ACTIVITY_PARKED ||
	       !strcmp(profile_string(profile, innermost->function), "runtime.gopark") ||
	       glob_any(task_reasons, profile_string(profile, activity->reason));
}

/* A parked task's reason is its runtime's word, even if a system call has the same name, as `select` has. */
static unsigned syscall_flags(const struct profile *profile, const struct activity *activity)
{
	return is_parked(profile, activity) ?
		       0 :
		       syscall_traits_named(profile_string(profile, activity->reason))->flags;
}

/* The runtimes' reasons for parking a task.  A reason that is not listed is an event. */
static enum activity_class class_of_task_reason(const char *reason)
{
	static const struct {
		const char *glob;
		enum activity_class class;
	} reasons[] = {
		{ "sync.*Mutex.*", CLASS_LOCK },   { "semacquire", CLASS_LOCK },
		{ "chan send*", CLASS_SUSPENDED }, { "IO wait", CLASS_INPUT },
		{ "sleep", CLASS_TIMER },
	};

	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		if (text_glob(reasons[i].glob, reason))
			return reasons[i].class;
	return CLASS_EVENT;
}

/* Folded files and older recordings do not have the sockets' states, and only a label shows a listener. */
static enum activity_class class_of_input(const struct profile *profile, const struct resource *resource)
{
	if (resource->sockets & SOCKET_PENDING || resource->pending)
		return CLASS_REPLY;
	if (resource->sockets & SOCKET_OWES_REPLY)
		return CLASS_INPUT;
	if (resource->sockets & (SOCKET_LISTENING | SOCKET_ACCEPTED) || resource->kind == RESOURCE_LISTENER ||
	    (resource->kind == RESOURCE_SET && strstr(profile_string(profile, resource->label), "listen ")))
		return CLASS_LISTEN;
	return CLASS_INPUT;
}

/* The class by the resource and the reason alone. */
static enum activity_class class_without_frames(const struct profile *profile,
						const struct activity *activity, unsigned flags)
{
	static const char *const signal_calls[] = { "pause", "*sigsuspend", "*sigtimedwait*", NULL };
	const char *reason = profile_string(profile, activity->reason);
	enum resource_kind kind = activity->resource.kind;

	if (flags & SYSCALL_CHILD || kind == RESOURCE_CHILD || kind == RESOURCE_JOIN)
		return CLASS_CHILD;
	if (classify_resource_is_lock(kind))
		return CLASS_LOCK;
	if (is_parked(profile, activity))
		return class_of_task_reason(reason);
	if (flags & SYSCALL_CONTENDED || kind == RESOURCE_DISK_FILE)
		return flags & SYSCALL_LOCK ? CLASS_LOCK : CLASS_BLOCKING_IO;
	if (strstr(reason, "nanosleep"))
		return CLASS_TIMER;
	if (glob_any(signal_calls, reason))
		return CLASS_SIGNAL;
	if (flags & (SYSCALL_LOCK | SYSCALL_SLEEP))
		return CLASS_EVENT;
	return text_starts_with(reason, "accept") ? CLASS_LISTEN :
						    class_of_input(profile, &activity->resource);
}

bool classify_is_bare_futex(const struct profile *profile, const struct activity *activity)
{
	return text_glob("futex*", profile_string(profile, activity->reason)) &&
	       (activity->resource.kind == RESOURCE_NONE || activity->resource.kind == RESOURCE_FUTEX) &&
	       !find_near(profile, activity->stack, names_event) &&
	       !find_near(profile, activity->stack, names_lock_or_join);
}

bool classify_is_poll(const struct profile *profile, const struct activity *activity)
{
	static const char *const task_reasons[] = { "select*", "chan receive*", NULL };

	if (is_parked(profile, activity))
		return glob_any(task_reasons, profile_string(profile, activity->reason));
	return syscall_flags(profile, activity) & SYSCALL_POLL;
}

/* Programs build locks and joins on futexes, semaphores and polls, and then only a function's name tells. */
static enum activity_class class_of_blocked(const struct profile *profile, const struct activity *activity)
{
	unsigned flags = syscall_flags(profile, activity);
	enum activity_class class = class_without_frames(profile, activity, flags);

	/* Older versions of Go give a wait for a WaitGroup the same reason as one for a mutex. */
	if (class == CLASS_LOCK && is_parked(profile, activity) &&
	    find_near(profile, activity->stack, names_join))
		return CLASS_CHILD;
	if (class <= CLASS_SIGNAL || (class == CLASS_INPUT && !(flags & SYSCALL_POLL)))
		return class;

	string_id function = find_near(profile, activity->stack, names_lock_or_join);

	if (!function)
		return classify_is_bare_futex(profile, activity) ? CLASS_LOCK : class;
	if (names_join(profile_string(profile, function)))
		return CLASS_CHILD;
	return flags & (SYSCALL_LOCK | SYSCALL_POLL) ? CLASS_LOCK : CLASS_SUSPENDED;
}

enum activity_class classify_activity(const struct profile *profile, const struct activity *activity)
{
	switch (activity->state) {
	case STATE_RUNNING:
		return CLASS_RUNNING;
	case STATE_CPU_WAIT:
		return CLASS_CPU_WAIT;
	case STATE_BLOCKED:
		return class_of_blocked(profile, activity);
	case STATE_FAULT:
		return CLASS_BLOCKING_IO;
	default:
		return CLASS_SUSPENDED;
	}
}

string_id classify_built_lock(const struct profile *profile, const struct activity *activity)
{
	const struct resource *resource = &activity->resource;
	bool polls = syscall_flags(profile, activity) & SYSCALL_POLL &&
		     (resource->kind == RESOURCE_NONE || resource->kind == RESOURCE_SET);
	bool parks = resource->kind != RESOURCE_FUTEX && classify_resource_is_private(profile, resource);

	if ((!polls && !parks) || classify_activity(profile, activity) != CLASS_LOCK)
		return 0;
	return find_near(profile, activity->stack, names_lock_or_join);
}

bool classify_resource_is_lock(enum resource_kind kind)
{
	return kind == RESOURCE_MUTEX || kind == RESOURCE_RWLOCK || kind == RESOURCE_STDIO_LOCK ||
	       kind == RESOURCE_FILE_LOCK || kind == RESOURCE_INTERPRETER_LOCK || kind == RESOURCE_MONITOR ||
	       kind == RESOURCE_RUNTIME_LOCK;
}

bool classify_resource_is_private(const struct profile *profile, const struct resource *resource)
{
	return (resource->kind == RESOURCE_FUTEX || resource->kind == RESOURCE_SEMAPHORE ||
		resource->kind == RESOURCE_CONDVAR) &&
	       strstr(profile_string(profile, resource->label), " 0x");
}

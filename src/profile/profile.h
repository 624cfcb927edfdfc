/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A profile: who spent how much time on what.  It knows no live process.
 *
 * Time arrives as spans, each of which gives a stretch of one thread's time to one
 * activity.  Everything that a span names is interned first and known by its id.
 * Ids count up from 0, which always stands for "none", and an entry refers only to
 * entries older than itself.  Strings are as the target had them: query.h makes them
 * fit to show.
 *
 * Memory follows the number of distinct entries, up to the profile's limits.  Past one, what is new
 * is merged into an entry called "[other]", and its time still counts.
 *
 * One thread at a time writes a profile, through the functions below, and that thread may read it
 * freely.  While it has a writer, any other thread reads it only within a PROFILE_READING scope.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/macros.h"
#include "base/strings.h"
#include "base/table.h"
#include "profile/resource.h"
#include "profile/summary.h"
#include "profile/wake_event.h"

typedef uint32_t module_id, frame_id, stack_id, activity_id, thread_id;

/* The interned structs are hash keys: they hold no padding, and unused members are 0. */

struct module {
	string_id path, build_id;
	uint32_t main_program; /* a flag */
};

enum frame_flags {
	FRAME_INLINED = 1 << 0, /* into its caller, which has the same address */
	FRAME_KERNEL = 1 << 1,
	FRAME_JIT = 1 << 2,
	FRAME_MARKER = 1 << 3, /* not a function, but one of the MARKER_ names */
	FRAME_SCRIPT = 1 << 4, /* read from a language runtime; it has FRAME_JIT or FRAME_PYTHON too */
	FRAME_PYTHON = 1 << 5,
	FRAME_RUNTIME = 1 << 6, /* the code of an interpreter or a virtual machine itself */
};

#define MARKER_TRUNCATED "[truncated]"
#define MARKER_GAP "[gap]"
#define MARKER_RUNNING "[running]"
#define MARKER_LOST "[lost]"
#define MARKER_KERNEL_WORKER "[kernel worker]"
#define MARKER_OTHER "[other]"

struct frame {
	uint64_t address; /* within the module */
	module_id module;
	string_id function; /* without a suffix such as "_[k]" */
	string_id file;
	uint32_t line;
	uint32_t flags;
	uint32_t unused;
};

/* A stack is its innermost frame on top of a shorter stack. */
struct stack {
	stack_id caller;
	frame_id frame;
};

enum thread_state {
	STATE_RUNNING,
	STATE_CPU_WAIT, /* [wait:cpu] */
	STATE_BLOCKED,	/* [wait:CALL] */
	STATE_FAULT,	/* [wait:fault] */
	STATE_STOPPED,	/* [wait:stopped] */
	STATE_COUNT
};

enum activity_flags {
	/* A runtime has suspended this task, so `reason` is the runtime's own word and no system call. */
	ACTIVITY_PARKED = 1 << 0,
};

/* What a thread was doing. */
struct activity {
	stack_id stack;
	uint32_t state;
	string_id reason;      /* if blocked: the system call's name, but see ACTIVITY_PARKED */
	stack_id kernel_stack; /* the frames above `stack` */
	struct resource resource;
	thread_id blocker; /* the thread that the wait was for */
	uint32_t link;	   /* an enum blocker_link */
	activity_id cause; /* what the blocker was doing */
	uint32_t flags;
	activity_id wake; /* if the blocker is the thread that ended the wait: where it did so */
	uint32_t unused;
};

enum thread_flags {
	/*
	 * All the tasks of a process, such as its goroutines.  The entry's name is what the runtime calls
	 * one task.  Its spans overlap, and weigh more than they last.
	 */
	THREAD_TASKS = 1 << 0,
	THREAD_MERGED = 1 << 1, /* all threads of this name that came after the profile's limit */
	THREAD_MANY = THREAD_TASKS | THREAD_MERGED,
};

/* A thread under one set of names.  A rename or an exec makes another entry, with the same serial. */
struct thread {
	uint32_t serial; /* tells apart threads that reuse an id */
	uint32_t process_serial;
	uint32_t pid, tid;
	string_id name, process_name;
	string_id cmdline;  /* words joined by spaces */
	stack_id ancestors; /* the command lines of its ancestors among the targets, as frames' functions */
	uint32_t flags;
	string_id runtime_name; /* what its language runtime calls it, or 0 */
	string_id labels;	/* see run_labels.h */
};

/* Sampled threads count their serials up from 1.  Two kinds of made-up thread have a range each. */

/* The entry for the tasks of a process. */
static inline uint32_t profile_task_serial(uint32_t process_serial)
{
	return UINT32_C(2) << 30 | process_serial;
}

/* A process that is not sampled, and appears only as a blocker. */
static inline uint32_t profile_external_serial(uint32_t pid)
{
	return UINT32_C(3) << 30 | pid;
}

static inline bool profile_is_external(const struct thread *thread)
{
	return thread->pid && thread->serial == profile_external_serial(thread->pid);
}

/* What changes about a thread. */
struct thread_status {
	activity_id now; /* its latest sample; 0 once it has gone or changed its names */
	bool ran;	 /* it was on a CPU during the profile, sampled there or not */
};

struct span {
	thread_id thread;
	activity_id activity;
	int64_t start_us; /* since the start of the run */
	int64_t length_us;
	int64_t weight_us; /* equals the length, except under THREAD_TASKS */
	uint32_t samples;  /* the ticks that fell in it; may be 0 */

	/* For blocked, faulting and stopped spans: */
	bool same_wait;	 /* the thread has not woken since its previous span */
	int64_t wait_us; /* how long this one wait had lasted by the span's end; 0 if unknown */
};

typedef ARRAY(struct span) held_spans;

/* All the spans of one thread and activity. */
struct total {
	thread_id thread;
	activity_id activity;
	int64_t us;
	uint64_t samples;
	int64_t longest_wait_us;
};

/* One thread of a deadlock.  It wants its activity's resource, which the next member owns. */
struct deadlock_member {
	uint32_t cycle; /* members of one cycle are adjacent */
	thread_id thread;
	activity_id activity;
	int64_t since_us;
	int64_t until_us; /* when the deadlock ended; 0 if it has not */
};

/* The adjacent members of one deadlock, each of which waits for the next. */
struct deadlock {
	const struct deadlock_member *members;
	size_t count;
	int64_t since_us; /* when the last of them began to wait */
	int64_t until_us; /* 0 if it has not ended */
};

/* The callbacks run on the writing thread, with readers kept out.  Each may be NULL. */
struct profile_listener {
	void (*on_span)(void *context, const struct span *span); /* for each that enters the totals */
	void (*on_note)(void *context, const char *note);	 /* for each new one */
	void (*on_settle)(void *context, int64_t settled_us);	 /* see profile_settle */
	void (*on_compact)(void *context);			 /* all ids have changed: see compact.h */
	void *context;
	bool raw; /* on_span gets every span as it arrives, whatever min_wait_us is */
};

#define PROFILE_OVERFLOW_NOTE \
	"the profile reached its limit of distinct stacks or threads: later ones are merged, as " MARKER_OTHER

/* The most that the times and counts of a file, or of a sum of files, may add up to.  A double holds it. */
#define PROFILE_MOST_US (INT64_C(1) << 53)

struct profile_limits {
	size_t string_bytes, frames, stacks, activities, threads, totals;
	size_t steps; /* the depths of all the totals' stacks together, which is what a query costs */
};

struct profile {
	struct strings strings;
	struct table modules, frames, stacks, activities, threads;
	ARRAY(struct thread_status) statuses; /* by thread id */
	struct table totals;
	ARRAY(struct deadlock_member) deadlocks;
	ARRAY(struct wake_event) wake_events; /* a profile that has any is not to be compacted */
	struct summary summary;

	/* To be set before the first span: */
	int64_t min_wait_us; /* unless 0, only waits that last this long enter the totals */
	bool forward_only;   /* spans are for the listeners alone, and leave no totals */
	struct profile_limits limits;

	bool overflowed;	   /* a limit has been reached, as a note in the summary says */
	double compacted_fullness; /* the share of its limits that the last compaction left in use; else 0 */

	/* For profile/ alone: */
	struct profile_lock *lock;
	uint32_t next_cycle;
	int64_t compacted_us; /* the run's duration at the last compaction */
	struct stall_log *stalls;
	ARRAY(held_spans) held; /* by thread id: the spans of a wait that has yet to last min_wait_us */
	ARRAY(struct profile_listener) listeners;
	ARRAY(uint32_t) stack_depths;
	ARRAY(size_t) activity_depths;
	size_t string_bytes, steps;
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

/* Keeps the writing thread waiting until the end of the enclosing block, so do no I/O there. */
#define PROFILE_READING(locked) \
	CLEANUP(profile_end_reading) \
	UNUSED const struct profile *const reading_ = profile_begin_reading(locked)

const struct profile *profile_begin_reading(const struct profile *profile);
void profile_end_reading(const struct profile *const *profile);

string_id profile_add_string(struct profile *profile, const char *text);
module_id profile_add_module(struct profile *profile, const struct module *module);
frame_id profile_add_frame(struct profile *profile, const struct frame *frame);
stack_id profile_add_stack(struct profile *profile, stack_id caller, frame_id frame);
activity_id profile_add_activity(struct profile *profile, const struct activity *activity);
thread_id profile_add_thread(struct profile *profile, const struct thread *thread);

/* Returns the stack `caller` with a marker frame on top. */
stack_id profile_add_marker(struct profile *profile, stack_id caller, const char *marker);

/* One thread's spans come in order; different threads' may be a second or so apart. */
void profile_add_span(struct profile *profile, const struct span *span);

/* As profile_add_span, without the min_wait_us filter: the span has passed that of another profile. */
void profile_admit_span(struct profile *profile, const struct span *span);

/* Tells the listeners that nearly every span that starts before this time has arrived. */
void profile_settle(struct profile *profile, int64_t settled_us);

/* Adds a sentence to the summary's notes, unless it is there. */
void profile_add_note(struct profile *profile, const char *note);
void profile_add_notef(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);

/* Replaces the summary's numbers, and leaves its strings and notes. */
void profile_set_figures(struct profile *profile, const struct summary *figures);

/* Once `ran` has been true for a thread, it stays so. */
void profile_set_status(struct profile *profile, thread_id thread, activity_id now, bool ran);

/* Returns the number that it gives to the members' `cycle`. */
uint32_t profile_add_deadlock(struct profile *profile, const struct deadlock_member *members, size_t count);
void profile_end_deadlock(struct profile *profile, uint32_t cycle, int64_t until_us);

/* Moves to the profile's next deadlock.  Start with a zeroed one.  False at the end. */
bool profile_next_deadlock(const struct profile *profile, struct deadlock *deadlock);

/* Drops it past WAKE_EVENTS_MOST. */
void profile_add_wake_event(struct profile *profile, const struct wake_event *event);

/* How many steps the activity's path has, those of its chain of causes included. */
size_t profile_activity_depth(const struct profile *profile, activity_id id);

/* The sum of the totals, before any query. */
int64_t profile_total_us(const struct profile *profile);

/* Not from within a callback of the same profile. */
void profile_listen(struct profile *profile, struct profile_listener listener);
void profile_unlisten(struct profile *profile, const void *context);

/* The --min-wait that has been applied, here or before a recording was made; 0 if none. */
static inline int64_t profile_min_wait_us(const struct profile *profile)
{
	return MAX(profile->min_wait_us, profile->summary.min_wait_us);
}

/* The pointers below last until the next entry of their kind is added.  Text lasts until a compaction. */

static inline const char *profile_string(const struct profile *profile, string_id id)
{
	return strings_text(&profile->strings, id);
}

static inline const struct module *profile_module(const struct profile *profile, module_id id)
{
	return table_at(&profile->modules, id);
}

static inline const struct frame *profile_frame(const struct profile *profile, frame_id id)
{
	return table_at(&profile->frames, id);
}

static inline const struct stack *profile_stack(const struct profile *profile, stack_id id)
{
	return table_at(&profile->stacks, id);
}

static inline const struct activity *profile_activity(const struct profile *profile, activity_id id)
{
	return table_at(&profile->activities, id);
}

static inline const struct thread *profile_thread(const struct profile *profile, thread_id id)
{
	return table_at(&profile->threads, id);
}

/* Whether the entry stands for many threads at once, whose spans overlap and come in no strict order. */
static inline bool profile_thread_overlaps(const struct profile *profile, thread_id id)
{
	return profile_thread(profile, id)->flags & THREAD_MANY;
}

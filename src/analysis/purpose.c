/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/purpose.h"

#include <string.h>

/* The frames between a wait and the thread's loop. */
struct stack_reading {
	enum wait_purpose stated; /* by the innermost name that states one */
	size_t steps, unnamed;	  /* the program's other functions */
	bool takes, sleeps;

	/* Of the whole stack: */
	bool incomplete; /* frames are missing */
	bool has_own, has_request, hides_script;
};

static const enum wait_purpose stated_purposes[CUE_COUNT] = {
	[CUE_IDLE] = PURPOSE_IDLE, [CUE_RESULT] = PURPOSE_RESULT, [CUE_ROOM] = PURPOSE_ROOM,
	[CUE_POOL] = PURPOSE_POOL, [CUE_RETRY] = PURPOSE_RETRY,
};

/*
 * The program's outermost frame that has a name is the thread's loop, or else its outermost of all.  0 if it
 * has no frame in the stack.
 */
static stack_id find_entry(struct query *query, stack_id id, struct stack_reading *reading)
{
	const struct profile *profile = query_profile(query);
	bool runs_script = false, names_script = false, misses_names = false;
	bool in_callback = false;
	stack_id outermost = 0, named = 0;

	for (; id; id = profile_stack(profile, id)->caller) {
		frame_id frame = profile_stack(profile, id)->frame;
		bool script = frame_class_is_script(profile, frame) &&
			      !(profile_frame(profile, frame)->flags & FRAME_RUNTIME);

		outermost = frame_class_is_own(query_frame_class(query, frame)) ? id : outermost;
		named = frame_class_is_named_own(query_frame_class(query, frame)) ? id : named;
		reading->incomplete |=
			query_frame_class(query, frame) == FRAME_CLASS_MARKER &&
			strcmp(profile_string(profile, profile_frame(profile, frame)->function),
			       MARKER_KERNEL_WORKER) != 0;
		reading->has_request |= query_cue(query, frame) == CUE_REQUEST;
		in_callback |= names_script && query_cue(query, frame) == CUE_EVENT_LOOP;
		in_callback &= query_cue(query, frame) != CUE_SCRIPT_WORKER;
		runs_script |= script || query_cue(query, frame) == CUE_INTERPRETER;
		names_script |= script && !frame_class_lacks_name(profile, frame);
		misses_names |= script && frame_class_lacks_name(profile, frame);
	}
	reading->has_own = outermost;
	reading->has_request |= in_callback;
	/* A perf map names only compiled code, so it may lack the program's own functions. */
	reading->hides_script = (runs_script && !names_script) || (misses_names && !outermost);
	reading->unnamed = named && named != outermost;
	return named ?: outermost;
}

/* Whether it only does its caller's job, as `do_listen` or `listen_inner` does for `listen`. */
static bool repeats_caller(const struct profile *profile, const struct stack *stack)
{
	frame_id caller = profile_stack(profile, stack->caller)->frame;

	return profile_frame(profile, caller)->function &&
	       strstr(profile_string(profile, profile_frame(profile, stack->frame)->function),
		      profile_string(profile, profile_frame(profile, caller)->function));
}

static void read_stack(struct query *query, stack_id id, bool on_queue, struct stack_reading *reading)
{
	const struct profile *profile = query_profile(query);
	stack_id entry = find_entry(query, id, reading);

	for (; id; id = profile_stack(profile, id)->caller) {
		frame_id frame = profile_stack(profile, id)->frame;
		enum frame_class class = query_frame_class(query, frame);
		enum name_cue cue = query_cue(query, frame);

		/* The outer name counts: a sleep may be built on a poll, and a queue's wait on a sleep. */
		if (cue == CUE_TAKE || cue == CUE_IDLE || cue == CUE_SLEEP) {
			reading->sleeps = cue == CUE_SLEEP;
			reading->takes = cue != CUE_SLEEP;
		}
		/* Only a queue's own wait is for room: `send_report` may sleep or read for any reason. */
		if (cue == CUE_ROOM && (reading->takes || reading->sleeps || !on_queue))
			cue = CUE_NONE;
		/* Idleness overrides: main may wait on a future for the order to shut down. */
		if (cue == CUE_IDLE ? !reading->steps : !reading->stated)
			reading->stated = stated_purposes[cue];
		if (id == entry || (cue == CUE_LOOP && frame_class_is_own(class)))
			break;
		reading->steps += cue == CUE_NONE && frame_class_is_named_own(class) &&
				  !repeats_caller(profile, profile_stack(profile, id));
		reading->unnamed += class == FRAME_CLASS_UNNAMED;
	}
}

/* A wrapper of a queue may have any name, so it takes more steps to show work there than before a sleep. */
static enum wait_purpose purpose_by_depth(const struct stack_reading *reading)
{
	if (reading->sleeps && reading->steps)
		return PURPOSE_STEP;
	if (reading->takes)
		return reading->steps > 1 ? PURPOSE_UNKNOWN : PURPOSE_IDLE;
	if (reading->steps > 1)
		return PURPOSE_STEP;
	return reading->steps || reading->unnamed ? PURPOSE_UNKNOWN : PURPOSE_IDLE;
}

bool purpose_stack_has(struct query *query, stack_id id, enum name_cue cue)
{
	const struct profile *profile = query_profile(query);

	while (id && query_cue(query, profile_stack(profile, id)->frame) != cue)
		id = profile_stack(profile, id)->caller;
	return id;
}

enum wait_purpose purpose_of(struct query *query, activity_id id)
{
	static const char *const room_names[] = { "*not_full*", "*notFull*", "* room", "*_room", NULL };
	const struct profile *profile = query_profile(query);
	const struct activity *activity = profile_activity(profile, id);
	enum resource_kind kind = activity->resource.kind;
	enum activity_class class = query_class(query, id);
	struct stack_reading reading = { .sleeps = class == CLASS_TIMER,
					 .takes = classify_is_poll(profile, activity) };

	if (purpose_stack_has(query, activity->stack, CUE_PAUSE))
		return PURPOSE_PAUSE;
	read_stack(query, activity->stack, class == CLASS_EVENT || class == CLASS_LOCK, &reading);
	/* A connection is no queue, even if it is polled or read by `recv`. */
	reading.takes &= !classify_is_connection(&activity->resource);
	if ((kind == RESOURCE_CONDVAR || kind == RESOURCE_SEMAPHORE) &&
	    glob_any(room_names, profile_string(profile, activity->resource.label)))
		return PURPOSE_ROOM;
	if (reading.stated > PURPOSE_IDLE && (reading.has_own || reading.has_request || reading.hides_script))
		return reading.stated;
	if (reading.has_request)
		return PURPOSE_REQUEST;
	if (reading.stated == PURPOSE_IDLE)
		return PURPOSE_IDLE;
	if (reading.hides_script && (!reading.takes || classify_is_poll(profile, activity)))
		return PURPOSE_HIDDEN;
	if (!activity->stack || (reading.incomplete && !reading.steps && !reading.takes))
		return PURPOSE_UNKNOWN;
	return reading.has_own ? purpose_by_depth(&reading) : PURPOSE_IDLE;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/wake_chain.h"

#include <string.h>

#include "base/clock.h"

enum { MAX_LINKS = 8, MAX_PARTS = 32 };

#define CAPPED_NOTE \
	"there are too many pairs of a waiting thread and a waker's stack: " \
	"further stacks read " MARKER_OTHER ", and further wakers are merged by name"

/* A chain at one tick, from the waiter on. */
struct chain_walk {
	struct wake_chain *chain;
	thread_id waiter;
	int64_t tick_ns;
	uint32_t serials[MAX_LINKS];
	size_t count;
};

bool wake_chain_wants_waker(const struct profile *profile, activity_id id)
{
	const struct activity *activity = profile_activity(profile, id);

	return (activity->state == STATE_BLOCKED || activity->state == STATE_FAULT) &&
	       activity->link != LINK_EXACT &&
	       !strstr(profile_string(profile, activity->reason), "nanosleep");
}

static activity_id capped_activity(const struct chain_walk *walk, activity_id id)
{
	struct profile *profile = walk->chain->profile;
	struct activity activity = *profile_activity(profile, id);

	if (!id || blame_caps_admit_cause(&walk->chain->caps, walk->waiter, activity.stack))
		return id;
	profile_add_note(profile, CAPPED_NOTE);
	return profile_add_activity(profile, &(struct activity){ profile_add_marker(profile, 0, MARKER_OTHER),
								 activity.state, activity.reason });
}

static thread_id capped_waker(const struct chain_walk *walk, thread_id id)
{
	struct profile *profile = walk->chain->profile;
	struct thread merged = *profile_thread(profile, id);

	if (blame_caps_admit_blocker(&walk->chain->caps, walk->waiter, id))
		return id;
	profile_add_note(profile, CAPPED_NOTE);
	merged.serial = merged.process_serial = merged.pid = merged.tid = 0;
	merged.flags |= THREAD_MERGED;
	return profile_add_thread(profile, &merged);
}

/* Adds a thread to the walk, and returns its past.  NULL if it has none, or the chain must end before it. */
static const struct thread_past *enter_thread(struct chain_walk *walk, thread_id id)
{
	uint32_t serial = profile_thread(walk->chain->profile, id)->serial;

	for (size_t i = 0; i < walk->count; i++)
		if (walk->serials[i] == serial)
			return NULL;
	if (walk->count == MAX_LINKS)
		return NULL;
	walk->serials[walk->count++] = serial;
	return walk->chain->find_past(walk->chain->context, serial);
}

/*
 * The next two set the cause of an activity.  They return whether the chain goes on from there, and if so
 * set `*wait` to the wait that the cause is of, or to NULL.
 */

/* A tick visits threads in turn, so it may find the waker in a wait that began only after the wake. */
static bool link_waker(struct chain_walk *walk, struct activity *activity, const struct past_wait **wait)
{
	const struct past_wait *ended = *wait;

	activity->wake = walk->count == 1 ? capped_activity(walk, ended->wake) : 0;
	activity->blocker = capped_waker(walk, ended->waker);
	activity->link = ended->link;
	activity->cause = 0;

	const struct thread_past *past = enter_thread(walk, ended->waker);
	const struct past_moment *moment = past ? thread_past_moment_at(past, walk->tick_ns) : NULL;

	if (!moment)
		return false;
	*wait = thread_past_wait_at(past, walk->tick_ns);

	bool is_later = *wait && MAX((*wait)->woken_ns, (*wait)->first_seen_ns) > ended->woken_ns;

	activity->cause = capped_activity(walk, is_later ? ended->wake : moment->activity);
	return activity->cause == moment->activity;
}

/* The cause that blame.h found stays, but there may be wakers further down its chain. */
static bool link_blocker(struct chain_walk *walk, const struct activity *activity,
			 const struct past_wait **wait)
{
	const struct profile *profile = walk->chain->profile;
	const struct thread_past *past = activity->cause ? enter_thread(walk, activity->blocker) : NULL;
	const struct past_moment *moment = past ? thread_past_moment_at(past, walk->tick_ns) : NULL;

	if (!moment || profile_activity(profile, moment->activity)->stack !=
			       profile_activity(profile, activity->cause)->stack)
		return false;
	*wait = thread_past_wait_at(past, walk->tick_ns);
	return true;
}

/* Only the first link says where its wake was made.  The chain is interned from its far end. */
static activity_id follow(struct chain_walk *walk, activity_id id, const struct past_wait *wait)
{
	struct profile *profile = walk->chain->profile;
	struct activity links[MAX_LINKS];
	size_t count = 0;

	for (bool goes_on = true; goes_on && count < MAX_LINKS; id = links[count++].cause) {
		links[count] = *profile_activity(profile, id);
		if (wait && wait->waker && wake_chain_wants_waker(profile, id))
			goes_on = link_waker(walk, &links[count], &wait);
		else
			goes_on = link_blocker(walk, &links[count], &wait);
	}
	while (count-- > 0) {
		links[count].cause = id;
		id = profile_add_activity(profile, &links[count]);
	}
	return id;
}

/* The span's activity with its chain, as of the last tick of the wait up to that time in the run. */
static activity_id chain_at(struct wake_chain *chain, const struct span *span, const struct past_wait *wait,
			    int64_t time_us)
{
	int64_t last_ns = wait->end_tick_ns ? MAX(wait->end_tick_ns - 1, wait->tick_ns) : INT64_MAX;
	int64_t time_ns = chain->start_ns + time_us * NS_PER_US + chain->period_ns / 2;
	struct chain_walk walk = { chain, span->thread };

	if (wait->waker)
		last_ns = CLAMP(wait->woken_ns, wait->tick_ns, last_ns);
	walk.tick_ns = CLAMP(time_ns, wait->tick_ns, last_ns);
	enter_thread(&walk, span->thread);
	return follow(&walk, span->activity, wait);
}

/* The part of a span from `from` up to `to`, of `parts` equal ones. */
static struct span cut_span(const struct span *span, int64_t from, int64_t to, int64_t parts)
{
	int64_t start_us = span->length_us * from / parts, end_us = span->length_us * to / parts;
	struct span part = *span;

	part.start_us += start_us;
	part.length_us = part.weight_us = end_us - start_us;
	part.samples = (uint32_t)(span->samples * to / parts - span->samples * from / parts);
	part.same_wait |= from > 0;
	if (span->wait_us)
		part.wait_us = MAX(span->wait_us - (span->length_us - end_us), 1);
	return part;
}

void wake_chain_add_span(struct wake_chain *chain, const struct span *span, const struct past_wait *wait)
{
	int64_t parts = CLAMP(span->length_us * NS_PER_US / chain->period_ns, 1, MAX_PARTS), first = 0;
	activity_id before = 0;

	if (!wait->waker && !profile_activity(chain->profile, span->activity)->cause) {
		profile_add_span(chain->profile, span);
		return;
	}
	for (int64_t i = 0; i <= parts; i++) {
		int64_t middle_us = span->start_us + span->length_us * (2 * i + 1) / (2 * parts);
		activity_id activity = i < parts ? chain_at(chain, span, wait, middle_us) : 0;

		if (i && (activity != before || i == parts)) {
			struct span part = cut_span(span, first, i, parts);

			part.activity = before;
			profile_add_span(chain->profile, &part);
			first = i;
		}
		before = activity;
	}
}

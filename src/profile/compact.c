/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/compact.h"

#include <malloc.h>

#include "base/clock.h"
#include "profile/memo.h"

/* A profile is compacted once it has doubled, and has also grown by this fraction of a limit. */
enum { LIMIT_DIVISOR = 32 };

/* One that has doubled more slowly is compacted at this interval, so that memory is flat from early on. */
#define INTERVAL_US (30 * US_PER_S)

/* Moves a member to an empty profile, and leaves it empty in `from`. */
#define MOVE(to, from, member) \
	do { \
		__typeof__((to)->member) empty = (to)->member; \
		(to)->member = (from)->member; \
		(from)->member = empty; \
	} while (0)

/* The share that is used of whichever limit is nearest. */
static double fullness(const struct profile *profile)
{
	const struct profile_limits *limits = &profile->limits;
	const size_t uses[][2] = {
		{ profile->string_bytes, limits->string_bytes },
		{ profile->frames.count, limits->frames },
		{ profile->stacks.count, limits->stacks },
		{ profile->activities.count, limits->activities },
		{ profile->threads.count, limits->threads },
	};
	double most = 0;

	for (size_t i = 0; i < COUNT_OF(uses); i++)
		most = MAX(most, (double)uses[i][0] / (double)uses[i][1]);
	return most;
}

bool compact_is_due(const struct profile *profile)
{
	bool old = profile->summary.duration_us - profile->compacted_us >= INTERVAL_US;

	return profile->forward_only && !profile->wake_events.count &&
	       fullness(profile) > 2 * profile->compacted_fullness + (old ? 0 : 1.0 / LIMIT_DIVISOR);
}

static void renumber_own(struct profile *profile, const struct profile *old, struct copier *copier)
{
	copier_renumber(copier, ENTRY_STRING, &profile->summary.title);
	copier_renumber(copier, ENTRY_STRING, &profile->summary.capture);
	copier_renumber(copier, ENTRY_STRING, &profile->summary.labels);
	array_each(note, &profile->summary.notes)
		copier_renumber(copier, ENTRY_STRING, note);
	array_each(member, &profile->deadlocks) {
		copier_renumber(copier, ENTRY_THREAD, &member->thread);
		copier_renumber(copier, ENTRY_ACTIVITY, &member->activity);
	}
	for (thread_id thread = 0; thread < old->held.count; thread++) {
		/* A thread that has gone or changed its names has no more spans to complete its wait. */
		if (!old->statuses.items[thread].now)
			continue;
		array_each(span, &old->held.items[thread]) {
			copier_renumber(copier, ENTRY_THREAD, &span->thread);
			copier_renumber(copier, ENTRY_ACTIVITY, &span->activity);

			held_spans *held = memo_at(&profile->held, span->thread);

			array_push(held, *span);
		}
	}
}

void compact_profile(struct profile *profile, void (*renumber)(void *context, struct copier *copier),
		     void *context)
{
	PROFILE_READING(profile);
	struct profile *old = profile_create();
	struct copier *copier = copier_create(old, profile);

	MOVE(old, profile, strings);
	MOVE(old, profile, string_bytes);
	MOVE(old, profile, modules);
	MOVE(old, profile, frames);
	MOVE(old, profile, stacks);
	MOVE(old, profile, stack_depths);
	MOVE(old, profile, activities);
	MOVE(old, profile, activity_depths);
	MOVE(old, profile, threads);
	MOVE(old, profile, statuses);
	MOVE(old, profile, held);
	renumber_own(profile, old, copier);
	array_each(listener, &profile->listeners)
		if (listener->on_compact)
			listener->on_compact(listener->context);
	renumber(context, copier);
	profile->compacted_fullness = fullness(profile);
	profile->compacted_us = profile->summary.duration_us;
	copier_destroy(copier);
	profile_destroy(old);
	/* Periods come and go between entries that last, which leaves holes that free() does not give back.
	 */
	malloc_trim(0);
}

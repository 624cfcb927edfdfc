/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/thread_past.h"

#include "base/macros.h"

/* How many of an array's items have a `member` of at most `time_ns`.  That member must not fall. */
#define COUNT_UP_TO(array, member, time_ns) BISECT(i, (array)->count, (array)->items[i].member <= (time_ns))

void thread_past_deinit(struct thread_past *past)
{
	array_deinit(&past->moments);
	array_deinit(&past->waits);
}

struct past_wait *thread_past_open_wait(const struct thread_past *past)
{
	return past->waits.count && !array_last(&past->waits)->end_tick_ns ? array_last(&past->waits) : NULL;
}

const struct past_moment *thread_past_moment_at(const struct thread_past *past, int64_t time_ns)
{
	size_t count = COUNT_UP_TO(&past->moments, tick_ns, time_ns);

	return count ? &past->moments.items[count - 1] : NULL;
}

const struct past_wait *thread_past_wait_at(const struct thread_past *past, int64_t time_ns)
{
	size_t count = COUNT_UP_TO(&past->waits, tick_ns, time_ns);
	const struct past_wait *wait = count ? &past->waits.items[count - 1] : NULL;

	return wait && (!wait->end_tick_ns || time_ns < wait->end_tick_ns) ? wait : NULL;
}

const struct past_wait *thread_past_wait_seen(const struct thread_past *past, int64_t sample_ns)
{
	size_t count = COUNT_UP_TO(&past->waits, first_seen_ns, sample_ns);
	const struct past_wait *wait = count ? &past->waits.items[count - 1] : NULL;

	return wait && sample_ns <= wait->last_seen_ns ? wait : NULL;
}

/*
 * How many items to drop, if `begun` of them began by some time.  The last of those may still have held. None
 * go until they are half of all, so that each item is moved a few times at most.
 */
static size_t count_to_drop(size_t begun, size_t count)
{
	return begun > count / 2 ? begun - 1 : 0;
}

void thread_past_trim(struct thread_past *past, int64_t time_ns)
{
	size_t moments = COUNT_UP_TO(&past->moments, tick_ns, time_ns);
	size_t waits = COUNT_UP_TO(&past->waits, tick_ns, time_ns);

	array_remove(&past->moments, 0, count_to_drop(moments, past->moments.count));
	array_remove(&past->waits, 0, count_to_drop(waits, past->waits.count));
}

void thread_past_renumber(struct thread_past *past, struct copier *copier)
{
	array_each(moment, &past->moments) {
		copier_renumber(copier, ENTRY_THREAD, &moment->thread);
		copier_renumber(copier, ENTRY_ACTIVITY, &moment->activity);
	}
	array_each(wait, &past->waits) {
		copier_renumber(copier, ENTRY_THREAD, &wait->waker);
		copier_renumber(copier, ENTRY_ACTIVITY, &wait->wake);
	}
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/thread_past.h"

#include <string.h>

/* How many of an array's items have a `member` of at most `time_ns`.  They are in the order of that member.
 */
#define COUNT_UP_TO(array, member, time_ns) \
	((array)->count ? \
		 count_up_to(&(array)->items->member, (array)->count, array_item_size(array), time_ns) : \
		 0)

/* Drops an array's first items, but only once they are half of it, so that each is moved a few times at most.
 */
#define DROP_FIRST(array, wanted) \
	do { \
		size_t dropped_ = wanted; \
		if (dropped_ && dropped_ >= (array)->count / 2) { \
			(array)->count -= dropped_; \
			memmove((array)->items, (array)->items + dropped_, \
				(array)->count * array_item_size(array)); \
		} \
	} while (0)

static size_t count_up_to(const int64_t *first, size_t count, size_t stride, int64_t time_ns)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (first[middle * stride / sizeof(*first)] <= time_ns)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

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

/* The last of those that began by then may still have held. */
void thread_past_trim(struct thread_past *past, int64_t time_ns)
{
	size_t moments = COUNT_UP_TO(&past->moments, tick_ns, time_ns);
	size_t waits = COUNT_UP_TO(&past->waits, tick_ns, time_ns);

	DROP_FIRST(&past->moments, MAX(moments, 1) - 1);
	DROP_FIRST(&past->waits, MAX(waits, 1) - 1);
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

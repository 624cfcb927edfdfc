/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/min_wait.h"

#include "base/alloc.h"
#include "profile/memo.h"

struct min_wait_filter {
	ARRAY(held_spans) held; /* by thread id */
};

struct min_wait_filter *min_wait_filter_create(void)
{
	return xcalloc(1, sizeof(struct min_wait_filter));
}

void min_wait_filter_destroy(struct min_wait_filter *filter)
{
	array_each(held, &filter->held)
		array_deinit(held);
	array_deinit(&filter->held);
	free(filter);
}

void min_wait_filter_hold(struct min_wait_filter *filter, const struct span *span)
{
	held_spans *held = memo_at(&filter->held, span->thread);
	struct span *last = held->count ? array_last(held) : NULL;

	if (!last || last->activity != span->activity || last->start_us + last->length_us != span->start_us) {
		array_push(held, *span);
		return;
	}
	last->length_us += span->length_us;
	last->weight_us += span->weight_us;
	last->samples += span->samples;
	last->wait_us = span->wait_us;
}

void min_wait_filter_pass(struct min_wait_filter *filter, struct profile *profile, const struct span *span,
			  void (*count_span)(struct profile *profile, const struct span *span))
{
	held_spans *held = memo_at(&filter->held, span->thread);

	if (!span->same_wait)
		held->count = 0;
	if (span->wait_us >= profile->min_wait_us) {
		array_each(earlier, held)
			count_span(profile, earlier);
		held->count = 0;
		count_span(profile, span);
	} else if (span->wait_us && !profile_thread_overlaps(profile, span->thread)) {
		min_wait_filter_hold(filter, span);
	}
}

held_spans min_wait_filter_take_held(struct min_wait_filter *filter)
{
	held_spans all = { 0 };

	array_each(held, &filter->held) {
		array_each(span, held)
			array_push(&all, *span);
		array_deinit(held);
	}
	filter->held.count = 0;
	return all;
}

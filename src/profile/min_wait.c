/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/min_wait.h"

#include "base/alloc.h"
#include "profile/memo.h"

typedef ARRAY(struct span) span_list;

struct gate {
	ARRAY(span_list) held; /* by thread id */
};

struct gate *gate_create(void)
{
	return xcalloc(1, sizeof(struct gate));
}

void gate_destroy(struct gate *gate)
{
	array_each(held, &gate->held)
		array_deinit(held);
	array_deinit(&gate->held);
	free(gate);
}

static void hold(span_list *held, const struct span *span)
{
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

void gate_pass(struct gate *gate, struct profile *profile, const struct span *span,
	       void (*enter)(struct profile *profile, const struct span *span))
{
	span_list *held = memo_at(&gate->held, span->thread);

	if (!span->same_wait)
		held->count = 0;
	if (span->wait_us >= profile->min_wait_us) {
		array_each(earlier, held)
			enter(profile, earlier);
		held->count = 0;
		enter(profile, span);
	} else if (span->wait_us && !profile_thread_overlaps(profile, span->thread)) {
		hold(held, span);
	}
}

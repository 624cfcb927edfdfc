/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/held_spans.h"

#include "base/clock.h"

static void release(const struct span *span, const struct past_wait *wait, struct wake_chain *chain,
		    struct waker_coverage *coverage)
{
	if (!wait) {
		profile_add_span(chain->profile, span);
		return;
	}
	if (wait->end_tick_ns && !wait->unfinished &&
	    wake_chain_wants_waker(chain->profile, span->activity)) {
		coverage->sought_us += span->length_us;
		coverage->watched_us += wait->watched ? span->length_us : 0;
		coverage->found_us += wait->waker ? span->length_us : 0;
	}
	wake_chain_add_span(chain, span, wait);
}

int64_t held_spans_release(held_span_list *spans, const struct thread_past *past, int64_t horizon_ns,
			   struct wake_chain *chain, struct waker_coverage *coverage)
{
	for (size_t i = 0; i < spans->count; i++) {
		const struct span *span = &spans->items[i].span;
		const struct past_wait *wait = thread_past_wait_seen(past, spans->items[i].seen_ns);
		int64_t start_ns = chain->start_ns + span->start_us * NS_PER_US;

		if (wait && !wait->end_tick_ns && start_ns + span->length_us * NS_PER_US > horizon_ns) {
			array_remove(spans, 0, i);
			return start_ns;
		}
		release(span, wait, chain, coverage);
	}
	spans->count = 0;
	return INT64_MAX;
}

void held_spans_renumber(held_span_list *spans, struct copier *copier)
{
	array_each(held, spans) {
		copier_renumber(copier, ENTRY_THREAD, &held->span.thread);
		copier_renumber(copier, ENTRY_ACTIVITY, &held->span.activity);
	}
}

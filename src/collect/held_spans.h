/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread's latest spans.  Those of a wait in progress are held back until its waker is known. */
#pragma once

#include "collect/wake_chain.h"

struct held_span {
	struct span span;
	int64_t seen_ns; /* the time of a sample of its wait, or 0 */
};

typedef ARRAY(struct held_span) held_span_list;

/* The time in finished waits that call for a waker: all, those whose end was seen, and those with one. */
struct waker_coverage {
	int64_t sought_us, watched_us, found_us;
};

/*
 * Passes the spans to the chain in order, up to the first that is of the open wait and ends after
 * `horizon_ns`. Returns the start of that one, or INT64_MAX if none is left.
 */
int64_t held_spans_release(held_span_list *spans, const struct thread_past *past, int64_t horizon_ns,
			   struct wake_chain *chain, struct waker_coverage *coverage);

void held_spans_renumber(held_span_list *spans, struct copier *copier);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Counts a thread's spans for the summary, and sends them on: to the profile, the tasks or the wakers. */
#pragma once

#include "collect/thread_table.h"

/* `seen_ns` is as for wake_join_add_span. */
void thread_spans_add(const struct tracked_thread *thread, const struct span *span, int64_t seen_ns);

/* Adds the span for an interval of a time account.  `owner` is the tracked_thread. */
void thread_spans_take_interval(void *owner, const struct interval *interval);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A window copies a range of one profile's time into another, as if that were a run of its own: its times
 * count from the range's start.  Adjacent windows add up to the whole.
 */
#pragma once

#include "profile/profile.h"

/* `to_us` may be INT64_MAX.  The window borrows both profiles. */
struct window *window_create(const struct profile *source, struct profile *target, int64_t from_us,
			     int64_t to_us);

/* The same over an empty source, which keeps no totals and passes each of its spans on to the window. */
struct window *window_create_listening(struct profile *source, struct profile *target, int64_t from_us,
				       int64_t to_us);

/* Accepts NULL. */
void window_destroy(struct window *window);

/* Copies the part of a span that falls in the range, and with `catch_up` also the part before it. */
void window_add_span(struct window *window, const struct span *span, bool catch_up);

/* Copies the deadlocks, and the range's share of what the source's summary has gained since `before`. */
void window_update(struct window *window, const struct summary *before);

/* Call it when the source has been compacted. */
void window_forget_ids(struct window *window);

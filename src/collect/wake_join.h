/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Connects wakers/ to the profile.  Each wait that a tick finds is joined to the wakeup that ended it.  Ticks
 * find waits in proportion to their lengths, so wakers are weighed by the time waited and not by count.
 *
 * A waker is known only when the wait is over, so the spans of a wait in progress are held back for a while.
 * What has to go into the profile before then has no waker.
 *
 * These functions are for the collector thread, unless their comments say otherwise.
 */
#pragma once

#include "collect/thread_table.h"

/* Adds a note, and returns NULL, if no method is allowed.  Else the table's spans must come through it. */
struct wake_join *wake_join_create(struct thread_table *table);

/* Accepts NULL. */
void wake_join_destroy(struct wake_join *join);

/* For the sampler thread, as it finds a thread blocked: a watchpoint is of use only while the wait lasts. */
void wake_join_note_probe(const struct wake_join *join, const struct snapshot *snapshot,
			  const struct probe_data *data);

/* For any thread: see wake_source_pause. */
void wake_join_pause(const struct wake_join *join, bool paused);

/* Call the first before the thread table takes the event, and the others after. */
void wake_join_take_thread_gone(struct wake_join *join, const struct event *event);
void wake_join_take_sample(struct wake_join *join, const struct event *event);
void wake_join_take_stack(struct wake_join *join, const struct event *event);
void wake_join_take_tick(struct wake_join *join);

/* `seen_ns` is the time of a sample of the span's wait, or 0. */
void wake_join_add_span(struct wake_join *join, const struct span *span, uint32_t serial, int64_t seen_ns);

/* Puts the spans that are ready into the profile.  Returns the time before which none is still held. */
int64_t wake_join_flush(struct wake_join *join);

/* Puts all spans into the profile, with notes on what was left out. */
void wake_join_finish(struct wake_join *join);

/* As blame_begin_period and blame_renumber. */
void wake_join_begin_period(struct wake_join *join);
void wake_join_renumber(struct wake_join *join, struct copier *copier);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A sink is one output: a format, and a file or a series of files.  Each has a queue and a writer thread of
 * its own, so one that blocks, as a full pipe or a dead mount does, holds up nothing else.  When its queue
 * is full it drops periods, and counts them.
 */
#pragma once

#include "output/atomic_file.h"
#include "output/period.h"

/* A piece of a recording, or none for a format that is written from a complete period. */
struct sink_bytes {
	const unsigned char *bytes;
	size_t size;
};

/* Takes over `file`.  If that is NULL, `name` is the pattern of a series.  It borrows the rest. */
struct sink *sink_create(const struct format *format, const struct period_view *view, const char *name,
			 struct atomic_file *file);

/* Not after sink_finish has given up on the sink.  A file that was not finished leaves an older one as it
 * was. */
void sink_destroy(struct sink *sink);

/*
 * Queues the next bytes of a period's recording.  `last` says that the period is complete, and is all that
 * other formats need.  Never waits.  False if the queue was full: the rest of this period is dropped.
 */
bool sink_submit(struct sink *sink, struct period *period, struct sink_bytes bytes, bool last);

/* For the last periods of a run, which are in memory anyway: the queue takes them however long it is. */
void sink_lift_limit(struct sink *sink);

/* Whether a write has failed. */
bool sink_has_failed(struct sink *sink);

/* Returns when the user last asked wprof to end, by clock_now_ns, or 0. */
typedef int64_t sink_interrupt_time(void *context);

enum sink_outcome { SINK_WRITTEN, SINK_FAILED, SINK_ABANDONED };

/*
 * Waits for the queue to empty.  A slow reader is no failure, so this gives up only on a write that was
 * already queued when the user asked to end, and that is blocked.  `interrupted` may be NULL.
 */
enum sink_outcome sink_finish(struct sink *sink, sink_interrupt_time *interrupted, void *context,
			      struct error *error);

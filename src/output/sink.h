/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A sink is one output: a format, and a file or a series of files.  Each has a queue and a writer thread of
 * its own, so one that blocks, as a full pipe or a dead mount does, holds up nothing else.  When its queue
 * is full it drops periods, and counts them.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "output/file_series.h"
#include "output/period.h"

struct sink {
	const struct format *format;
	const struct period_view *view;
	const char *name;
	bool periodic;	    /* it writes a series of files */
	atomic_bool failed; /* a write has failed */

	/* The submitting thread's: */
	bool unlimited; /* drop nothing: set it for a run's last periods, which are in memory anyway */
	int64_t dropped_periods;
	bool in_period, dropping; /* part of a period has been queued; its rest is being dropped */
	bool has_thread;
	pthread_t thread;

	/* The writer thread's: */
	struct file_series series;
	struct atomic_file *file; /* NULL after a failure */
	struct error error;	  /* of the first failure */

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	STAILQ_HEAD(, write_job) jobs; /* the first is being written */
	size_t queued_periods, queued_bytes;
	bool closing;
};

/* A piece of a recording, or none for a format that is written from a complete period. */
struct sink_bytes {
	const unsigned char *bytes;
	size_t size;
};

/* Takes over `file`.  If that is NULL, `name` is the pattern of a series.  It borrows the rest. */
struct sink *sink_create(const struct format *format, const struct period_view *view, const char *name,
			 struct atomic_file *file);

/* An unfinished file leaves an older one as it was.  Not after SINK_ABANDONED.  Accepts NULL. */
void sink_destroy(struct sink *sink);

/*
 * Queues the next bytes of a period's recording.  `last` says that the period is complete, and is all that
 * other formats need.  Never waits.  False if the queue was full: the rest of this period is dropped.
 */
bool sink_submit(struct sink *sink, struct period *period, struct sink_bytes bytes, bool last);

struct interrupt_source {
	/* Returns when the user last asked wprof to end, by clock_now_ns, or 0.  May be NULL. */
	int64_t (*latest_ns)(void *context);
	void *context;
};

enum sink_outcome { SINK_WRITTEN, SINK_FAILED, SINK_ABANDONED };

/*
 * Waits for the queue to empty.  A slow reader is no failure, so this gives up only on a write that was
 * already queued when the user asked to end, and that is blocked.
 */
enum sink_outcome sink_finish(struct sink *sink, struct interrupt_source interrupts, struct error *error);

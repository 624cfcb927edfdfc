/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A sink is one output: a format, and a file, a series of files or a server.  Each has a queue and a writer
 * thread of its own, so one that blocks, as a full pipe or a dead mount does, holds up nothing else.  When
 * its queue is full it drops periods, and counts them.  A series that fails loses that period, and tries the
 * next.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "output/file_series.h"
#include "output/finish.h"
#include "output/period.h"
#include "output/push.h"

struct sink {
	const struct format *format;
	const struct period_view *view;
	const char *name;
	bool periodic; /* it takes periods, and not the whole run */

	/* To be set before the first submission: */
	struct push *push;		    /* gets the periods, in place of a series of files */
	bool reader_may_leave;		    /* a closed pipe is no failure */
	void (*complain)(const char *text); /* of lost time; called on any thread */

	atomic_bool ended; /* its one file takes no more: `error` says why, unless the reader has left */

	/* The submitting thread's: */
	bool unlimited; /* drop nothing: set it for a run's last periods, which are in memory anyway */
	int64_t dropped_periods;
	bool in_period, dropping; /* part of a period has been queued; its rest is being dropped */
	bool blocked;		  /* the latest period was dropped */
	bool end_was_told;
	bool has_thread;
	pthread_t thread;

	/* The writer thread's: */
	struct file_series series;
	struct atomic_file *file; /* NULL after a failure */
	struct error error;	  /* of the latest failure */
	int64_t failed_periods, failed_in_a_row;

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
 * other formats need.  Never waits: if the queue is full, the rest of this period is dropped.
 */
void sink_submit(struct sink *sink, struct period *period, struct sink_bytes bytes, bool last);

/*
 * Waits for the queue to empty.  A slow reader is no failure, so this gives up only on a write that was
 * already queued when the user asked to end, and that is blocked.
 */
enum sink_outcome sink_finish(struct sink *sink, struct interrupt_source interrupts, struct error *error);

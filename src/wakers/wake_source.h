/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Sees threads wake each other, through perf events that stop and signal nothing: by the scheduler's
 * tracepoint where that is allowed (wake_trace.h), and else by watchpoints on futexes (watchpoints.h).
 *
 * A source has a thread of its own, which opens the events and keeps their cost within a budget however far
 * its reader lags.  Any thread may call these functions.
 */
#pragma once

#include "base/error.h"
#include "process/snapshot.h"
#include "profile/summary.h"
#include "profile/wake_event.h"

/* The end of one wait. */
struct wakeup {
	pid_t sleeper;
	int64_t since_ns;   /* from then up to `running_ns`, the sleeper was given no CPU */
	int64_t running_ns; /* when it got one */

	pid_t waker; /* 0 if no watched thread woke it, but a timer, a device or another process */
	int64_t woken_ns;
	bool inferred;
	struct snapshot *snapshot; /* the waker's at that moment, without maps; or NULL */
};

/* What a source has seen.  The reader empties the lists, and destroys the snapshots. */
struct wake_report {
	ARRAY(struct wakeup) wakeups; /* in the order of `running_ns` */

	/* Only by the tracepoint.  They have the kernel's thread ids and the monotonic clock's times. */
	ARRAY(struct wake_event) events;
	bool events_ended; /* there have been enough */

	bool omits_threads; /* there are more than can be watched */
};

/* NULL if neither method is allowed. */
struct wake_source *wake_source_create(bool with_events, struct error *error);

/* Never waits long, whatever the targets do.  Accepts NULL. */
void wake_source_destroy(struct wake_source *source);

enum waker_method wake_source_method(const struct wake_source *source);

/* Why the tracepoint is not used, and what would allow it; "" if it is used. */
const char *wake_source_refusal(const struct wake_source *source);

/* The next three take no lock and do not block. */

/* Repeat this now and then for a thread that is active: where not all can be watched, those come first. */
void wake_source_watch(struct wake_source *source, pid_t pid, pid_t tid);
void wake_source_forget(struct wake_source *source, pid_t tid);

/* The thread has just been seen to wait on this futex word. */
void wake_source_note_futex(struct wake_source *source, pid_t pid, pid_t tid, uint64_t word, bool timed);

/* Adds all that has happened up to now to the report, unless the source's thread is stuck in a target. */
void wake_source_read(struct wake_source *source, struct wake_report *report);

/* Around a stop of wprof itself, in which nothing would bound the events' cost. */
void wake_source_pause(struct wake_source *source, bool paused);

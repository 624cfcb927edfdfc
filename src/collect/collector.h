/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector turns the sampler's events into a profile, and is the profile's one writer while it does.
 * It has no thread and knows no sampler, so a test can feed it made-up events.  session.h runs it.
 */
#pragma once

#include "collect/thread_table.h"

struct collector {
	struct thread_table table;
	atomic_bool downloading;    /* any thread may read it */
	atomic_bool skip_downloads; /* any thread may set it */
	atomic_bool wakers_wanted;  /* any thread may set it */

	bool quiet; /* the last event was a quiet tick */
	bool wakers_tried;
	bool announced; /* on_first_tick has been called */
	int64_t flush_due_ns, scanned_ns, scanned_ticks;
	int64_t wait_seen_ns; /* of the last sample of a blocked thread */

	/* For a dump: */
	unsigned retries_seen;
	int64_t retries_due_ns;
	bool dump_complete; /* every thread has as good a sample as it will get */
};

/* The collector borrows the config and the profile.  Its sampler needs the hooks of hooks.h. */
void collector_init(struct collector *collector, const struct collect_config *config, struct profile *profile,
		    struct retry_channel retries);

/* After every thread and process has been reported gone. */
void collector_deinit(struct collector *collector);

/* Starts to find wakers.  Once events are being taken, set `wakers_wanted` instead. */
void collector_seek_wakers(struct collector *collector);

/* Before the first event.  The profile's times count from `start_ns`. */
void collector_begin(struct collector *collector, int64_t start_ns);
void collector_take(struct collector *collector, const struct event *event);

/* After the last event. */
void collector_end(struct collector *collector);

/* How long the next events can wait.  They are taken in batches, as waking costs more than most of them. */
int collector_batch_ms(const struct collector *collector);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the collector keeps for each process and thread: from a sample to an activity,
 * and through the thread's time account into the profile.  For the collecting thread, which
 * does not hold the profile's lock, except where the hooks of the sampler are marked.
 */
#pragma once

#include <sys/queue.h>

#include "cli/options.h"
#include "collect/symbolizer.h"
#include "collect/time_account.h"
#include "sampler/sampler.h"

struct thread_table {
	const struct options *options;
	struct profile *profile;
	struct unwinder *unwinder;
	struct symbolizer *symbolizer;
	struct blame *blame; /* NULL if nothing would show what it finds */
	struct sampler *sampler;
	int64_t start_ns;
	struct account_config config;
	atomic_bool hurry; /* unwind no more */

	LIST_HEAD(, process_track) processes;
	LIST_HEAD(, thread_track) threads;
	ARRAY(struct thread_track *) unweighed; /* whose last sample awaits the end of its tick */
	int64_t tick_ns;
	unsigned requests; /* for better samples, so far */
	unsigned coming;   /* threads whose last sample awaits its stack */
	bool found_go;
	stack_id lost, running;
	ARRAY(bool) truncated; /* by stack id, for the stacks of samples */
};

/* The members up to `blame` are the caller's to set. */
void thread_table_init(struct thread_table *table);
void thread_table_deinit(struct thread_table *table);

/* For the sampling thread. */
struct sampler_hooks thread_table_hooks(struct thread_table *table);

/* Each takes the event of its name. */
void thread_table_take_names(const struct event *event);
void thread_table_take_sample(const struct event *event);
void thread_table_take_thread_gone(const struct event *event);
void thread_table_take_process_gone(const struct event *event);
void thread_table_take_tick(struct thread_table *table, const struct event *event);

/* Puts the time that has been weighed into the profile, and that of sleeps in progress up to the horizon. */
void thread_table_flush(struct thread_table *table, int64_t horizon_ns);

/* With --goroutines: counts the parked ones up to that time. */
void thread_table_advance_goroutines(struct thread_table *table, int64_t now_ns, uint32_t ticks);

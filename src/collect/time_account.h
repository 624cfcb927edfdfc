/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns one thread's samples into intervals that add up to exactly the time for which it was watched.
 *
 * Time in which the thread is known to have slept goes to that sleep.  Other time between two samples
 * goes half to each.  That alone under-counts running time whenever ticks come late, so each flush
 * scales the halves to the kernel's counts of time running and waiting for CPU (see reconcile.h).
 * Each further correction has a test in tests/unit/time_account.c that fails without it.
 */
#pragma once

#include "profile/copier.h"
#include "sampler/event.h"

/* The profile's ids that time is attributed to.  `activity` may also be one of the two values below. */
struct attribution {
	uint32_t thread, activity;
};

#define ATTRIBUTION_LOST 0	       /* the activity is unknown */
#define ATTRIBUTION_PENDING UINT32_MAX /* that of the next running sample, or see time_account_resolve */

/* A preempted thread's time is INTERVAL_RUNNING until reconcile_segments() splits off its wait. */
enum interval_state { INTERVAL_RUNNING, INTERVAL_CPU_WAIT, INTERVAL_ASLEEP };

struct interval {
	struct attribution attribution;
	enum interval_state as;
	int64_t start_ns, length_ns;
	uint32_t samples;
	bool same_wait;	 /* asleep, and it has not woken since the previous interval */
	int64_t wait_ns; /* how long that wait has lasted */
	int64_t seen_ns; /* the time of a sample of that wait, or 0 */
};

/* A recent running sample, whose stack may be charged with running time that no tick caught. */
struct donor_sample {
	uint32_t pool_key, activity;
	int64_t budget_ns;
};

/* What the accounts of one run share. */
struct account_config {
	int64_t period_ns;
	double tick_rate;		  /* ticks really taken, per nanosecond */
	bool has_times;			  /* the kernel gives run and queue times */
	double steal_share;		  /* CPU time that a hypervisor took, over the time used */
	int64_t gap_start_ns, gap_end_ns; /* the latest long gap in which the sampler did not run */
	struct table pool_donors;	  /* the latest donor_sample of each thread pool */
	int64_t exited_run_ns;		  /* the sampler's count */
	int64_t exited_owed_ns;		  /* the part of it that no thread has been given yet */
	void (*emit)(void *owner, const struct interval *interval);
};

/* A part of the time that has not been emitted yet. */
struct segment {
	struct attribution attribution;
	enum interval_state as;
	int64_t length_ns;
	uint32_t samples;
	bool fixed;		/* not to be scaled */
	bool follows_sample;	/* it is the half after a sample, not the half before one */
	uint32_t wait;		/* the serial number of the wait that it belongs to */
	uint32_t waits_spanned; /* only 1/waits_spanned of its length counts towards that wait's length */
	int64_t seen_ns;	/* the time of its sample, or 0 */
};

typedef ARRAY(struct segment) segment_list;

/* A zeroed account is ready for use. */
struct time_account {
	uint32_t pool_key; /* set by the caller: the stack in which the thread last slept, or 0 */

	segment_list segments;
	int64_t emitted_ns, covered_ns; /* where the segments start and end */
	bool started, has_pending;	/* it has had a sample; a segment is ATTRIBUTION_PENDING */
	unsigned flushes_skipped;	/* while waiting for what is pending */

	/* The last sample: */
	struct sample_timing last;
	struct attribution attribution;
	uint32_t wait;

	int64_t run_owed_ns, queue_owed_ns; /* the kernel's counts, less what has been emitted */
	int64_t skew_ns;		    /* by how much the running samples have been scaled up so far */
	int64_t timeslice_wait_ns;	    /* the recent wait for CPU before each timeslice */
	int64_t sample_gap_ns;		    /* the usual time between samples while the thread is active */
	double running_share;		    /* of the time for which it was recently runnable */
	bool mostly_asleep;		    /* between its last two samples, though it woke several times */
	uint32_t sleep_activity;	    /* of its last sample that found it asleep */
	uint32_t syscall_activity;	    /* of its last sample that found it entering or leaving a wait */
	struct donor_sample donor;

	uint32_t emitted_wait; /* the wait that the last emitted segment belongs to, or 0 */
	int64_t wait_ns;       /* that wait's length so far */
};

void account_config_init(struct account_config *config, int64_t period_ns,
			 void (*emit)(void *owner, const struct interval *interval));
void account_config_deinit(struct account_config *config);

/* Takes the sampler's latest count: see sampler/exited_cpu.h. */
void account_config_note_exits(struct account_config *config, int64_t exited_run_ns);

/* When the profile is compacted, its ids change: the config forgets its own, and each account renumbers. */
void account_config_forget_ids(struct account_config *config);
void time_account_renumber(struct time_account *account, struct copier *copier);

void time_account_deinit(struct time_account *account);

void time_account_add(struct time_account *account, const struct account_config *config,
		      const struct sample_timing *timing, struct attribution attribution);

/* Gives the sleep in progress a new attribution from `time_ns` on. */
void time_account_move(struct time_account *account, const struct account_config *config, int64_t time_ns,
		       struct attribution attribution);

/* Gives all the time that is ATTRIBUTION_PENDING to an activity.  Flushes wait a little for this. */
void time_account_resolve(struct time_account *account, uint32_t activity);

/* Corrects the last sample's attribution, for all of its time that has not been emitted. */
void time_account_amend(struct time_account *account, struct attribution attribution);

/* Emits the time up to the last sample, and a sleep in progress up to `horizon_ns`. */
void time_account_flush(struct time_account *account, struct account_config *config, int64_t horizon_ns,
			void *owner);

/* Emits everything up to the thread's end. */
void time_account_finish(struct time_account *account, struct account_config *config,
			 const struct thread_end *end, void *owner);

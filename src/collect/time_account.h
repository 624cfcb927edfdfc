/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns one thread's samples into stretches of time that add up to exactly the time
 * for which it was watched.
 *
 * Time in which the thread provably slept goes to that sleep.  The rest, between two
 * samples, goes half to each.  That alone under-counts running time whenever ticks come
 * late, so every so often the halves are scaled to the kernel's own account of how
 * long the thread ran, and of how long it queued for a processor.
 */
#pragma once

#include "profile/copier.h"
#include "sampler/event.h"

/* Where time goes.  The time account only compares and copies these, but for two values of `what`. */
struct attribution {
	uint32_t thread, activity;
};

#define ATTRIBUTION_LOST 0	       /* nothing is known */
#define ATTRIBUTION_PENDING UINT32_MAX /* that of the next running sample, if one comes soon */

enum interval_state { INTERVAL_RUNNING, INTERVAL_CPU_WAIT, INTERVAL_ASLEEP };

struct interval {
	struct attribution attribution;
	enum interval_state as;
	int64_t start_ns, length_ns;
	uint32_t samples;
	bool same_wait;	 /* asleep, and it has not woken since the previous stretch */
	int64_t wait_ns; /* how long that wait has lasted */
};

/* A running sample that may yet be given more time. */
struct voucher {
	uint32_t pool_key, giver, activity;
	int64_t room_ns;
};

/* What the weighers of one run share. */
struct account_config {
	int64_t period_ns;
	double tick_rate;		    /* ticks really taken, per nanosecond */
	bool has_times;			    /* the kernel gives run and queue times */
	double steal_share;		    /* see system_load.h */
	int64_t blind_from_ns, blind_to_ns; /* the latest long gap between ticks */
	struct table vouchers;		    /* the latest of each kin */
	void (*emit)(void *owner, const struct interval *interval);
};

/* A part of the time that has not been emitted yet. */
struct piece {
	struct attribution attribution;
	enum interval_state as;
	int64_t length_ns;
	uint32_t samples;
	bool fixed;	    /* not to be scaled */
	bool ends_wait;	    /* it is the half after a sample, not the one before */
	uint32_t wait;	    /* counts the thread's waits */
	uint32_t wait_part; /* one part in so many of the length is likely to belong to that wait */
};

typedef ARRAY(struct piece) piece_list;

/* Zeroed, it is ready. */
struct time_account {
	uint32_t
		pool_key; /* the caller's to set: equal for threads that last slept in the same stack; or 0 */

	piece_list pieces;
	int64_t emitted_ns, covered_ns; /* where the pieces start and end */

	bool started;
	struct sample_timing last;
	struct attribution attribution;
	uint32_t wait;
	double running_share; /* of the time for which it was lately runnable */
	bool awaits_place;    /* some piece is at ATTRIBUTION_PENDING */

	/* The kernel's account less ours, and by how much running has been scaled up, so far. */
	int64_t run_owed_ns, queue_owed_ns, skew_ns;
	int64_t turn_ns; /* how long it lately queued for each turn on a processor */
	int64_t step_ns; /* the usual time between samples while the thread is active */
	bool run_unseen;
	bool dozy;	     /* it slept for most of the time between its last two samples */
	uint32_t sleep_what; /* of its last sample that found it asleep */

	uint32_t in_call_what; /* of its last sample that found it runnable, but entering or leaving a wait */
	struct voucher voucher;

	uint32_t emitted_wait;
	int64_t wait_ns;
};

void account_config_init(struct account_config *config, int64_t period_ns,
			 void (*emit)(void *owner, const struct interval *interval));
void account_config_deinit(struct account_config *config);

/* When the profile is compacted, call the first once and the second for every account. */
void account_config_forget_ids(struct account_config *config);
void time_account_renumber(struct time_account *account, struct copier *copier);

void time_account_deinit(struct time_account *account);

void time_account_add(struct time_account *account, const struct account_config *config,
		      const struct sample_timing *timing, struct attribution attribution);

/* From that time on, the sleep in progress goes to another place. */
void time_account_move(struct time_account *account, const struct account_config *config, int64_t time_ns,
		       struct attribution attribution);

/* The last sample should have gone to another place all along. */
void time_account_amend(struct time_account *account, struct attribution attribution);

/* Emits what there is, and a sleep in progress up to `horizon_ns`. */
void time_account_flush(struct time_account *account, struct account_config *config, int64_t horizon_ns,
			void *owner);

/* Emits everything up to the thread's end. */
void time_account_finish(struct time_account *account, struct account_config *config, int64_t end_ns,
			 void *owner);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One finding, and the grouping of waits that findings and the tables of waits share. */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/stalls.h"

enum finding_kind {
	FINDING_DEADLOCK,
	FINDING_HUNG,
	FINDING_STALL,
	FINDING_CONTENTION,
	FINDING_WAIT,
	FINDING_CPU,
	FINDING_NO_CPU,
	FINDING_KINDS
};

struct finding {
	enum finding_kind kind;
	const char *text; /* a sentence or two, safe to print */

	/*
	 * The totals that it is about.  For a stall, those of its thread in its function, of which only the
	 * time from `start_us` on, for `length_us`, is meant.
	 */
	struct rowset rows;
	size_t thread_count;
	int64_t us;

	/* The typical thread and activity.  The chain of causes starts at the activity's blocker. */
	struct hot_spot spot;
	int64_t cause_us; /* the time for which that blocker was the cause; 0 if it is not worth naming */

	/* Where the main waker ended the waits.  Its thread is 0 if it is not worth naming. */
	struct hot_spot waker;
	int64_t waker_us;
	bool waker_inferred;

	/* Of a deadlock, a hung wait or a stall.  The length is 0 for other kinds. */
	int64_t start_us, length_us;
	bool ongoing;

	const struct stall *stall; /* of that kind alone: the longest */
	size_t repeats;		   /* further stalls like it */
	uint32_t cycle;		   /* of a deadlock */
	double rank;
};

/* "deadlock", "hung", "stall", "contention", "wait", "cpu", "no_cpu" */
const char *finding_kind_name(enum finding_kind kind);

/* Waits for one lock get one key, whatever their callers.  Others go by their stack and their peer. */
rowset_key by_wait, by_unclear_wait;

/* A wait's blocker and what it did. */
rowset_key by_cause;

/* A wait's waker and where it made the wake. */
rowset_key by_waker;

/* Whether to name the blocker.  In a poll of several descriptors, an idle peer is seldom the cause. */
bool finding_has_cause(const struct breakdown *breakdown, const struct activity *activity);

/* Sets the members from `thread_count` to `waker_inferred`, from `rows`, which must not be empty. */
void finding_sum_up(struct finding *finding, const struct breakdown *breakdown);

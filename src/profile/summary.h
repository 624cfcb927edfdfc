/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The facts of a run, apart from its stacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/strings.h"

/* How the threads that end waits were found.  Recordings hold these numbers. */
enum waker_method { WAKERS_NOT_SOUGHT, WAKERS_BY_TRACEPOINT, WAKERS_BY_WATCHPOINTS, WAKERS_FORBIDDEN };

struct summary {
	string_id title;   /* the target, for people: "redis-server (pid 412)", or the command */
	string_id capture; /* the capture mode's name */
	string_id labels;  /* see run_labels.h */
	int64_t start_unix_us;
	int64_t rate_hz;  /* asked for; 0 if unknown */
	int64_t timeless; /* a flag: the profile came from a folded file, and its spans have weights alone */

	/* Counted from the start of the run: */
	int64_t duration_us;
	int64_t ticks, ticks_missed, ticks_late;
	int64_t ticks_thinned; /* ticks that sampled only some of the active threads */
	int64_t processes, threads;
	int64_t samples, samples_lost, samples_truncated;
	int64_t interrupts, stopped_us;
	int64_t calls_restarted, calls_cut_short;
	int64_t perf_records_lost;
	int64_t self_cpu_us, self_peak_rss_kb;
	int64_t sampled_cpu_us; /* running time in the profile, before any filter */
	int64_t kernel_cpu_us;	/* the kernel's count, with unsampled children; 0 if unknown */
	int64_t throttled_us;	/* how long a cgroup CPU limit held the targets back */

	int64_t min_wait_us; /* the profile comes from one with this --min-wait, and lacks all other time */
	int64_t attached;    /* a flag: the targets ran before the profile began */

	int64_t waker_method;
	int64_t wakers_sought_us;  /* in waits that have ended, and had no known owner */
	int64_t wakers_watched_us; /* the part of that whose end was watched */
	int64_t wakers_found_us;   /* the part of that whose waker is named */

	ARRAY(string_id) notes; /* warnings that belong with the figures, a sentence each */
};

/* The summary's figures, in the order in which recordings hold them.  New ones go at the end. */
struct summary_field {
	const char *name; /* its key in --stats */
	size_t offset;
	bool accrues;  /* it grows with time, so a window gets a share of it */
	bool internal; /* --stats leaves it out */
};

extern const struct summary_field summary_fields[];
extern const size_t summary_field_count;

int64_t summary_get(const struct summary *summary, size_t field);
void summary_set(struct summary *summary, size_t field, int64_t value);

/* The rate of ticks that was reached, as against `rate_hz`. */
double summary_rate_hz(const struct summary *summary);

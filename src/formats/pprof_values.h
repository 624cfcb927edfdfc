/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the values of a pprof file's samples mean: which of them is the time to show, and in what unit. */
#pragma once

#include "formats/pprof_index.h"

struct pprof_type {
	const char *name, *unit;
};

struct pprof_values {
	int time_at, cpu_at, count_at; /* positions among a sample's values; -1 if there is none */
	int64_t time_ns,
		cpu_ns;	   /* what a value of 1 stands for; `time_ns` is 0 if the profile is not of time */
	int64_t period_ns; /* between two samples; 0 if unknown */
	bool is_delay;	   /* all of the time is waiting */
	bool is_own;	   /* they are the values that wprof writes */
	struct pprof_type last; /* which names the kind of profile */
};

/*
 * Chooses wall-clock time if there is any, else the last kind of time, else a count of samples.  A sample
 * then stands for `us_per_sample` if that is above 1, and else for the period.
 */
struct pprof_values pprof_values_choose(struct pprof_index *index, int64_t us_per_sample);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a pprof profile of time, wprof's or any other tool's.  Like folded stacks, it has only totals. */
#pragma once

#include "analysis/query.h"
#include "formats/infile.h"

#define PPROF_NO_STATES_NOTE \
	"this profile does not tell running from waiting, so all of its time shows as running"

#define PPROF_DELAY_NOTE "this profile has only the time that was spent waiting"

/* The format has no magic number, so this wants a few hundred bytes of the unpacked file. */
bool pprof_recognise(const char *bytes, size_t count);

/*
 * A profile that has only counts is read if `us_per_sample` is above 1.  In `shown` it sets each of lines,
 * waits, blame and kernel that a query needs to show the stacks whole.
 */
bool pprof_read(struct infile *file, struct profile *profile, int64_t us_per_sample,
		struct query_options *shown, struct error *error);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The goroutines of a process, for the unwinding thread.  At any moment each is
 * either on a thread, where that thread's sample finds it, or parked, where a
 * census does.  A census never stops the target.
 */
#pragma once

#include "unwind/unwind.h"

struct go_census;

#define GO_UNKNOWN_REASON "parked"

/* A goroutine that is on no thread. */
struct go_parked {
	const struct unwind_result *stack; /* NULL if it never held still */
	const char *reason;		   /* for its wait; NULL if it wants a processor */
};

struct go_census_result {
	enum { GO_CENSUS_TAKEN, GO_CENSUS_GONE, GO_CENSUS_STUCK } outcome;
	uint64_t visited, population; /* each that was visited stands for population / visited */
	int64_t cpu_ns;
};

struct go_census *go_census_create(struct unwind_process *process);
void go_census_destroy(struct go_census *census);

/* Whether the process holds a Go runtime that can be read. */
bool go_census_is_possible(const struct go_census *census);

/* Whether a thread with this stack has a goroutine on it. */
bool go_census_is_on_thread(struct go_census *census, const struct unwind_result *stack);

/*
 * Visits goroutines until all are done or `budget_ns` of CPU time is spent, and calls
 * `found` for the parked ones.  As in Go's own listings, the runtime's idle helpers
 * are left out.
 */
struct go_census_result go_census_take(struct go_census *census, int64_t budget_ns,
				       void (*found)(void *context, const struct go_parked *parked),
				       void *context);

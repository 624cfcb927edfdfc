/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Copies of a few goroutines and their stacks, taken while the target runs on. */
#pragma once

#include "runtimes/go/go_process.h"

enum { GO_BATCH_MAX = 256 };

/*
 * A position in a scan.  A scan starts at a random goroutine and strides evenly over them all, so that
 * wherever it stops, each had the same chance of being visited.
 */
struct go_scan_cursor {
	uint64_t population; /* dead ones included; 0 until the first batch has counted them */
	uint64_t next, stride;
};

struct go_stack_copy {
	uint64_t address;
	size_t size; /* 0: there is no copy */
	unsigned char *bytes;
};

struct go_copy {
	struct go_state state;		      /* its goroutine is none if it could not be read */
	struct go_stack_copy stack, g0_stack; /* if it is parked; g0's only if in a callback from C */
};

struct go_batch {
	struct go_job job;
	struct maps *maps;
	struct go_scan_cursor cursor; /* after the batch */
	size_t count;		      /* 0: the process has gone */
	struct go_copy copies[];
};

/* Copies up to `count` more goroutines; NULL if stuck.  A new cursor needs only `next`, any number. */
struct go_batch *go_batch_take(struct go_process *process, const struct go_runtime *runtime,
			       struct go_scan_cursor cursor, size_t count);
void go_batch_destroy(struct go_batch *batch);

/* Alive, and on no thread. */
static inline bool go_g_is_parked(const struct go_g *g)
{
	return g->address && !g->m && !go_g_is_dead(g);
}

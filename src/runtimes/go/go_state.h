/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What joins the stacks of a Go thread.  It changes as soon as the thread runs on,
 * so it travels in the snapshot: as a region at an address that no process has.
 */
#pragma once

#include "process/snapshot.h"
#include "runtimes/go/go_runtime.h"

struct go_state {
	uint64_t text, text_end; /* of the runtime that it is about */
	struct go_g goroutine;	 /* the one on the thread, or else the one that is locked to it, or none */
	struct go_g g0;		 /* none if the walk cannot reach its stack */
	uint64_t vdso_sp, vdso_pc;
	bool late; /* read after the sample: it only says which call of C the thread was in */
};

void go_state_store(const struct go_state *state, struct snapshot *snapshot);
bool go_state_load(struct go_state *state, const struct snapshot *snapshot);

/* How many bytes of g0's stack lie above an address in it. */
size_t go_state_g0_bytes(const struct go_state *state, const struct maps *maps, uint64_t from);

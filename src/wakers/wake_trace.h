/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds wakers by the tracepoint sched:sched_waking, which fires in the waking thread and names the sleeper.
 * It sees every kind of wait.  Each thread's context switches are recorded too: they show which wait a wake
 * ended, and that a wait ended without one.
 *
 * A wake costs its thread time even if a filter rejects it, so only disabling the events bounds their cost.
 * Whenever the budget is spent, the busiest threads' events are disabled until it has refilled.
 */
#pragma once

#include "wakers/wake_state.h"

/* NULL if the tracepoint cannot be used.  The error then says what would allow it. */
struct wake_method *wake_trace_create(struct wake_state *state, struct error *error);

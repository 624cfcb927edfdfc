/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds wakers without privilege, for futex waits alone: a thread that wakes a futex first writes its word.
 *
 * When a tick finds a thread in such a wait, the other threads of its process get a hardware watchpoint on
 * the word, and the sleeper's context switches are recorded.  Its next switch ends the watch, and the last
 * thread that wrote before then is taken for the waker.
 *
 * The kernel could disarm a watchpoint by itself, but only through PERF_EVENT_IOC_REFRESH, which hangs
 * Linux 6.16 and 6.17.  So every record wakes the source's thread, which disarms.  Hits that come before it
 * gets a CPU are charged to a budget, and nothing is armed while that is in debt.  If the thread
 * does not run at all, another process disarms: see disarmer.h.
 */
#pragma once

#include "wakers/wake_state.h"

/* NULL if the machine has no watchpoints. */
struct wake_method *watchpoints_create(struct wake_state *state, struct error *error);

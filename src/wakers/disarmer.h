/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A process that disables watchpoints when the thread in charge of them falls silent.
 *
 * Each write to a watched word traps, and takes some thousand times as long.  That thread bounds the cost,
 * but not while wprof is stopped by SIGSTOP or a debugger, nor while it is blocked on a target.  The kernel's
 * throttling of perf events does not apply to one that samples every hit.
 *
 * The process shares wprof's descriptors, has a session of its own, and is killed when the thread exits.
 * Calls must not overlap.
 */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

/* The longest time between two calls of disarmer_check_in.  After twice as long, the process acts. */
#define DISARMER_CHECK_IN_NS (50 * NS_PER_MS)

/* Failure leaves errno set. */
struct disarmer *disarmer_create(void);

/* After the thread has exited. */
void disarmer_destroy(struct disarmer *disarmer);

/* For the thread in charge.  Starts the process, unless it has been started.  Failure leaves errno set. */
bool disarmer_start(struct disarmer *disarmer);

/* Before an event is first enabled.  False if it cannot be looked after, and so must not be enabled. */
bool disarmer_add(struct disarmer *disarmer, int fd);

/* Before it is closed. */
void disarmer_remove(struct disarmer *disarmer, int fd);

/* Events may have been disabled since the last check-in, or are being disabled now. */
bool disarmer_has_acted(const struct disarmer *disarmer);

/* Returns disarmer_has_acted.  The caller then takes all events for disabled, and enables none until false.
 */
bool disarmer_check_in(struct disarmer *disarmer, int64_t now_ns);

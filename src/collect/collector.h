/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The collecting thread: takes the sampler's events, unwinds and weighs them, and fills the profile. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"
#include "sampler/sampler.h"

/* Time enters the profile at most this long after it has passed, unless the collector is held up. */
#define COLLECTOR_LAG_US 600000

struct collector *collector_create(const struct options *options, struct profile *profile, bool waits);

/* Does nothing to a collector that collector_finish had to leave behind.  Accepts NULL. */
void collector_destroy(struct collector *collector);

/* For the sampler that is to feed it. */
struct sampler_hooks collector_hooks(struct collector *collector);

bool collector_start(struct collector *collector, struct sampler *sampler, int64_t start_ns,
		     struct error *error);

/* With --dump: becomes readable once every thread has as good a sample as it will get. */
int collector_dump_fd(const struct collector *collector);

/*
 * After sampler_stop: waits until the last event is in the profile.  Once `impatient`
 * has returned true, the stacks that are left count as lost.  False if the thread is
 * stuck, as on a dead mount: the profile then has what there was, and the sampler must be left alone.
 */
bool collector_finish(struct collector *collector, bool (*impatient)(void *context), void *context);

/* Says a warning, and keeps it with the profile. */
void collector_note(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);

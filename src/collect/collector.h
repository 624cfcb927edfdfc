/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector turns the sampler's events into a profile, and is the profile's one writer while it does.
 * It has no thread and knows no sampler, so a test can feed it made-up events.  session.h runs it.
 */
#pragma once

#include "collect/thread_table.h"
#include "sampler/sampler.h"

/* The collector borrows the config and the profile. */
struct collector *collector_create(const struct collect_config *config, struct profile *profile,
				   struct retry_channel retries);

/* After every thread and process has been reported gone. */
void collector_destroy(struct collector *collector);

/* For the sampler that is to feed it. */
struct sampler_hooks collector_hooks(struct collector *collector);

/* Before the first event.  The profile's times count from `start_ns`. */
void collector_begin(struct collector *collector, int64_t start_ns);
void collector_take(struct collector *collector, const struct event *event);

/* After the last event. */
void collector_end(struct collector *collector);

/* How long the next events can wait.  They are taken in batches, as waking costs more than most of them. */
int collector_batch_ms(const struct collector *collector);

/* Whether every thread of a dump has as good a sample as it will get. */
bool collector_dump_is_complete(const struct collector *collector);

/* Any thread may call these two. */

/* From now on stacks count as lost, and any download ends. */
void collector_skip_unwinding(struct collector *collector);
bool collector_is_downloading(const struct collector *collector);

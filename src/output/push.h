/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * --push: a queue of periods, and a thread that sends them in order.  It retries one until the server has
 * taken or refused it, at growing intervals.  A full queue drops its oldest period, and counts it.
 */
#pragma once

#include "output/finish.h"
#include "output/pyroscope.h"

/* As pyroscope_create.  `complain` is called on any thread, when the server fails and when it recovers. */
struct push *push_create(const char *url, const struct run_labels *labels, void (*complain)(const char *text),
			 struct error *error);

/* Not after SINK_ABANDONED.  Accepts NULL. */
void push_destroy(struct push *push);

/* Takes over the period's bytes.  Never waits. */
void push_add(struct push *push, struct push_period period);

/* Sends what is left, for a few seconds at most, or until the user asks once more to end. */
enum sink_outcome push_finish(struct push *push, struct interrupt_source interrupts, struct error *error);

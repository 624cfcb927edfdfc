/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What --gain keeps of a run: each wake and context switch of the targets' threads, and the exact time of
 * each sample among them.  The record is complete only within traced stretches.
 */
#pragma once

#include <stdint.h>

/* wprof(5) documents this limit. */
enum { WAKE_EVENTS_MOST = 1000000 };

/* Recordings hold these numbers. */
enum wake_event_kind {
	WAKE_EVENT_TRACE_BEGINS, /* these two have no thread */
	WAKE_EVENT_TRACE_ENDS,
	WAKE_EVENT_SWITCH_IN,
	WAKE_EVENT_PREEMPTED,
	WAKE_EVENT_BLOCKED,
	WAKE_EVENT_WOKEN, /* by an interrupt if it has no waker */
	WAKE_EVENT_SAMPLE,
};

/* The events of a profile are not in the order of their times. */
struct wake_event {
	int64_t time_ns; /* since the start of the run */
	uint32_t kind;
	uint32_t thread, waker, activity; /* the profile's ids */
	uint32_t place; /* the CPU of a switch; for a wake, a hash that tells the waker's call sites apart */
};

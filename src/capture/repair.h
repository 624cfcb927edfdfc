/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a stopped thread's registers, and undoes what the interrupt did to its system call. */
#pragma once

#include "capture/calls.h"
#include "capture/tracer.h"

struct repair {
	struct native_stop stop;
	struct call call;
	struct call_site site;
	struct call_verdict verdict;
	bool restarted;
};

/* Needs no state, and may be done twice.  False if the thread has been killed. */
bool repair_stop(const struct tracer_event *event, struct repair *repair);

/* Repairs and releases each thread that the caller traces as it stops, until none is left or the time comes.
 */
void repair_release_all(int64_t deadline_ns, void (*exited)(void *context, const struct tracer_event *event),
			void *context);

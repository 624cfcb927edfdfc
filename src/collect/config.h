/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a run is to collect. */
#pragma once

#include "sampler/mode.h"
#include "symbols/symbols.h"
#include "unwind/unwind.h"

struct collect_config {
	enum capture_mode capture;
	enum unwind_engine unwinder;
	int rate_hz;
	int64_t duration_ns; /* 0: no limit */
	int64_t every_ns;    /* the length of the output's periods, or 0 */
	bool dump;	     /* one sample of each thread, which counts as one tick */
	bool no_children;
	bool tasks;	       /* a runtime's tasks in place of its threads */
	bool only_goroutines;  /* of all kinds of task */
	bool native_frames;    /* read no interpreter or virtual machine */
	bool waits;	       /* find resources and blockers */
	bool prompt_waits;     /* --waits was given, which is worth waking the collector more often */
	bool wakers;	       /* find the threads that end waits; needs `waits` */
	bool wake_events;      /* keep them in the profile; needs `wakers` */
	bool live;	       /* the live view needs all time to be in the profile within a second */
	bool kernel;	       /* kernel frames */
	bool fresh_cmdlines;   /* read the command line anew for each sample */
	bool list_all_missing; /* add a note for every file that lacks names */

	/* `progress` is called on the collector thread.  The collector sets `cancelled` and `context`. */
	struct symbols_options symbols;

	/* Called on the collector thread once the first tick is complete.  May be NULL. */
	void (*on_first_tick)(const struct collect_config *config);
};

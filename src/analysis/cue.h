/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a function's name says about a wait below it.  Use query_cue, which caches the answers. */
#pragma once

#include <stdbool.h>

enum name_cue {
	CUE_NONE,
	CUE_WRAPPER,	   /* it only waits: "cond_wait" */
	CUE_SLEEP,	   /* it only sleeps */
	CUE_TAKE,	   /* it takes from a queue, which may hold work or replies */
	CUE_IDLE,	   /* "wait_for_work" */
	CUE_LOOP,	   /* "worker_main" */
	CUE_INTERPRETER,   /* it runs a script, whose functions say more */
	CUE_EVENT_LOOP,	   /* it calls a script's callbacks, and can do nothing else until each returns */
	CUE_SCRIPT_WORKER, /* it runs a script that may wait for its jobs within a callback */
	CUE_REQUEST,	   /* "handle_request" */
	CUE_RESULT,	   /* "Future.get" */
	CUE_ROOM,	   /* "queue_push" */
	CUE_POOL,	   /* "getConnection" */
	CUE_RETRY,	   /* "backoff" */
	CUE_COLLECTOR,	   /* it collects garbage */
	CUE_PAUSE,	   /* a thread that waits below it does so for the garbage collector */
	CUE_COUNT
};

enum name_cue cue_of(const char *function);

static inline bool cue_only_waits(enum name_cue cue)
{
	return cue == CUE_WRAPPER || cue == CUE_SLEEP;
}

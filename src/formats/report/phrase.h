/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The wording that several sections of the text report share.  Each result lasts as long as the printer. */
#pragma once

#include "formats/report/printer.h"

/* Thresholds for what is worth printing, as divisors of the whole. */
enum {
	ROW_ONE_IN = 200,    /* a row of a table needs 0.5% */
	MENTION_ONE_IN = 20, /* a remark, a further group or a further name needs 5% */
};

/* Whose time it is: "server", "8 x worker", "50 threads (pool-1, pool-2, ...)". */
const char *phrase_who(struct printer *printer, const struct rowset *rowset);

/* The key frames of a stack, innermost first: "usleep < flush_journal < flusher". */
const char *phrase_stack(struct printer *printer, thread_id thread, activity_id activity);

/* The key frames without the system function: "flush_journal < flusher". */
const char *phrase_own_stack(struct printer *printer, thread_id thread, activity_id activity);

/*
 * The frames that a rowset's stacks share, and then the callers at which they part:
 * "hash < insert (400 ms) or resize (90 ms)".
 */
const char *phrase_shared_stack(struct printer *printer, const struct rowset *rowset, bool with_callee);

/* Prints all the frames of a stack, innermost first, one to a line. */
void phrase_print_frames(struct printer *printer, thread_id thread, activity_id activity);

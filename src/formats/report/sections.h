/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sections of the text report, which report.c puts in order.  One with nothing to say prints nothing. */
#pragma once

#include "analysis/functions.h"
#include "formats/report/phrase.h"

/* section_findings.c */
void section_findings(struct printer *printer);

/* section_gains.c */
void section_gains(struct printer *printer);

/* section_notices.c */

enum notes_position { NOTES_EARLY, NOTES_LATE };

/* Call it for both positions.  A few notes are printed early, and many late. */
void section_notes(struct printer *printer, enum notes_position position);

/* `whole` lists every deadlock, with every frame. */
void section_deadlocks(struct printer *printer, bool whole);

/* section_threads.c */
void section_threads(struct printer *printer);
void section_details(struct printer *printer);

/* section_functions.c */
void section_running(struct printer *printer);
void section_functions(struct printer *printer, const struct rowset *group, size_t most);

/* Appends the functions that are worth showing.  Their self time includes the system functions they call. */
void section_list_functions(const struct breakdown *breakdown, const struct rowset *rowset,
			    function_list *list);

/* The wait that has most of the function's total time; 0 if there is none, or it is the wait for CPU. */
label_id section_main_wait(struct query *query, const struct function *function);

/* section_waits.c */
void section_waits(struct printer *printer);
void section_stalls(struct printer *printer);
void section_unclear(struct printer *printer);
void section_idle(struct printer *printer);

/* section_commands.c.  The table comes first if the target looks like a build or a script. */
bool section_commands_go_first(const struct printer *printer);
void section_commands(struct printer *printer);

/* section_diff.c: the whole report under --diff. */
void section_diff(struct printer *printer, struct query *base, double base_scale);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sections of the text report.  One that has nothing to say prints nothing. */
#pragma once

#include "analysis/functions.h"
#include "formats/report_page.h"

/* report_threads.c */
void section_threads(struct page *page);
void section_details(struct page *page);

/* report_functions.c */
void section_running(struct page *page);
void section_functions(struct page *page, const struct bunch *group, size_t most);

typedef ARRAY(struct function) function_list;

/*
 * Appends the functions of a bunch that are worth showing.  Their self time includes the system
 * functions that they call.
 */
void section_list_functions(const struct digest *digest, const struct bunch *bunch, function_list *list);

/* The wait that has most of the function's total time, unless that is for a processor; or 0. */
label_id section_main_wait(struct query *query, const struct function *function);

/* report_waits.c */
void section_waits(struct page *page);
void section_stalls(struct page *page);
void section_parked(struct page *page);

/* report_commands.c: whether the target looks like a build or a script, and the table. */
bool section_commands_lead(const struct page *page);
void section_commands(struct page *page);

/* report_diff.c: in place of all the others. */
void section_diff(struct page *page, struct query *base, double base_scale);

/* dump.c */
void section_deadlocks(struct page *page);

/* text.c */
enum notes_place { NOTES_EARLY, NOTES_LATE };

/* Call it for both places: it prints the notes in one. */
void section_notes(struct page *page, enum notes_place place);

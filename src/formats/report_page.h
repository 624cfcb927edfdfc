/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays out lines of the text report, and words what several of its sections say. */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "formats/report_digest.h"

#define PAGE_ANY_LINES SIZE_MAX

struct page {
	FILE *out;
	size_t width;
	struct digest digest;
	struct strings phrases;
};

void page_init(struct page *page, FILE *out, struct query *query);
void page_deinit(struct page *page);

/* Every text that is returned here lasts as long as the page. */
const char *page_format(struct page *page, const char *format, ...) PRINTF_LIKE(2);

/*
 * Prints `lead`, and beside it the text, wrapped to at most so many lines.
 * The text must be safe to print, unless `most_lines` is 1.
 */
void page_print(struct page *page, const char *lead, size_t most_lines, const char *text);

/* After an empty line.  `legend` says how to read the section. */
void page_heading(struct page *page, const char *title, const char *legend);

/* Cut or padded to the width. */
const char *page_cell(struct page *page, const char *text, size_t width);

/* "1 thread", "2 processes" */
const char *page_count(struct page *page, size_t count, const char *noun);

const char *page_label(const struct page *page, label_id label);
const char *page_string(const struct page *page, string_id string);

/* "worker (thread 412)" */
const char *page_thread(struct page *page, thread_id id);

/* Whose time it is: "server", "8 x worker", "50 threads (pool-1, pool-2, ...)". */
const char *page_who(struct page *page, const struct bunch *bunch);

/* "running", "futex", "page fault".  page_doing adds the resource: "futex on mutex journal_lock". */
const char *page_state(struct page *page, activity_id id);
const char *page_doing(struct page *page, activity_id id);

/* The gist of a stack, innermost first: "usleep < flush_journal < flusher". */
const char *page_stack(struct page *page, thread_id thread, activity_id activity);

/* The same from the site outwards: "flush_journal < flusher". */
const char *page_own_stack(struct page *page, thread_id thread, activity_id activity);

/* The heaviest stack of a bunch that has one site, with "e.g." where the others part from it. */
const char *page_shared_stack(struct page *page, const struct bunch *bunch, bool with_callee);

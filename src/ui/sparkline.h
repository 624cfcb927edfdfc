/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread's recent activity as a row of cells, one for each half second.  A zeroed sparkline is empty. */
#pragma once

#include "base/clock.h"
#include "ui/canvas.h"

enum { SPARKLINE_CELLS = 64 };

#define SPARKLINE_CELL_US (500 * US_PER_MS)

struct sparkline {
	uint8_t marks[SPARKLINE_CELLS]; /* a ring: the finished cells */
	int64_t current_cell; /* the number of the cell being filled, counted from the start of the run */
	int64_t current_us[CATEGORY_COUNT];
	int64_t previous_us; /* all the time in the latest finished cell */
};

/* The spans of tasks overlap, so one may reach back into a finished cell.  That leaves the cell's mark alone.
 */
void sparkline_add(struct sparkline *sparkline, const struct span *span, enum category category);

/* Fills the line with cells, ending with the one that contains `end_us`. */
void sparkline_draw(const struct sparkline *sparkline, struct line line, int64_t end_us);

/* The average number of threads or tasks in the latest finished cell, for an entry that represents many. */
static inline int64_t sparkline_thread_count(const struct sparkline *sparkline)
{
	return (sparkline->previous_us + SPARKLINE_CELL_US / 2) / SPARKLINE_CELL_US;
}

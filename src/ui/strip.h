/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread's recent history, in cells of equal time.  A zeroed strip is empty. */
#pragma once

#include "base/clock.h"
#include "ui/canvas.h"

enum { STRIP_CELLS = 64 };

#define STRIP_CELL_US (500 * US_PER_MS)

struct strip {
	uint8_t marks[STRIP_CELLS]; /* a ring of the cells before the open one */
	int64_t open_cell;
	int64_t open_us[CATEGORY_COUNT];
	int64_t closed_us; /* all the time in the cell that was closed last */
};

/* Time that belongs before the open cell counts in it. */
void strip_add(struct strip *strip, const struct span *span, enum category category);

/* Fills the pen with the cells up to the one that holds `end_us`. */
void strip_draw(const struct strip *strip, struct pen pen, int64_t end_us);

/* What stands for a category in strips and bars, so that they can be read without colour. */
const char *strip_glyph(enum category category);

/* How many threads or goroutines there were lately, on average. */
static inline int64_t strip_count(const struct strip *strip)
{
	return (strip->closed_us + STRIP_CELL_US / 2) / STRIP_CELL_US;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/sparkline.h"

#include <string.h>

#include "profile/timeline.h"

/* A cell's mark is MARK_EMPTY, MARK_CATEGORY + its main category, or MARK_HEIGHT + a bar's height - 1. */
enum { HEIGHTS = 8, MARK_EMPTY = 0, MARK_CATEGORY, MARK_HEIGHT = MARK_CATEGORY + CATEGORY_COUNT };

static int64_t current_total_us(const struct sparkline *sparkline)
{
	int64_t total_us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		total_us += sparkline->current_us[category];
	return total_us;
}

/* A cell is a bar of its share of running time, unless that is tiny or it is mostly lock or CPU wait. */
static uint8_t current_mark(const struct sparkline *sparkline)
{
	int64_t total_us = current_total_us(sparkline);
	enum category most = category_main(sparkline->current_us);

	if (total_us <= 0)
		return MARK_EMPTY;

	int height =
		(int)((double)sparkline->current_us[CATEGORY_RUNNING] / (double)total_us * HEIGHTS + 0.5);

	if (height < 1 || most == CATEGORY_LOCK || most == CATEGORY_CPU_WAIT)
		return (uint8_t)(MARK_CATEGORY + most);
	return (uint8_t)(MARK_HEIGHT + MIN(height, HEIGHTS) - 1);
}

static void advance(struct sparkline *sparkline, int64_t cell)
{
	if (cell <= sparkline->current_cell)
		return;
	sparkline->marks[sparkline->current_cell % SPARKLINE_CELLS] = current_mark(sparkline);
	sparkline->previous_us = current_total_us(sparkline);
	for (int64_t skipped = MAX(sparkline->current_cell + 1, cell - SPARKLINE_CELLS); skipped < cell;
	     skipped++)
		sparkline->marks[skipped % SPARKLINE_CELLS] = MARK_EMPTY;
	memset(sparkline->current_us, 0, sizeof(sparkline->current_us));
	sparkline->current_cell = cell;
}

void sparkline_add(struct sparkline *sparkline, const struct span *span, enum category category)
{
	struct slice slice = { span->start_us, span->length_us, span->weight_us, 0, 0 };
	int64_t last = (span->start_us + span->length_us - 1) / SPARKLINE_CELL_US;

	if (span->length_us <= 0 || span->start_us < 0)
		return;
	for (int64_t cell = MAX(span->start_us / SPARKLINE_CELL_US, last - SPARKLINE_CELLS); cell <= last;
	     cell++) {
		int64_t us =
			slice_weight_within(&slice, cell * SPARKLINE_CELL_US, (cell + 1) * SPARKLINE_CELL_US);

		advance(sparkline, cell);
		if (cell == sparkline->current_cell)
			sparkline->current_us[category] += us;
		else if (cell == sparkline->current_cell - 1)
			sparkline->previous_us += us;
	}
}

static uint8_t mark_at(const struct sparkline *sparkline, int64_t cell)
{
	if (cell < 0 || cell > sparkline->current_cell || cell < sparkline->current_cell - SPARKLINE_CELLS)
		return MARK_EMPTY;
	return cell == sparkline->current_cell ? current_mark(sparkline) :
						 sparkline->marks[cell % SPARKLINE_CELLS];
}

void sparkline_draw(const struct sparkline *sparkline, struct line line, int64_t end_us)
{
	static const char *const heights[HEIGHTS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	for (int64_t cell = end_us / SPARKLINE_CELL_US - line_room(&line) + 1; line_room(&line) > 0; cell++) {
		uint32_t mark = mark_at(sparkline, cell);

		if (mark >= MARK_HEIGHT)
			line_put(&line, STYLE_RUNNING, heights[mark - MARK_HEIGHT]);
		else if (mark >= MARK_CATEGORY)
			line_put(&line, STYLE_CATEGORY + mark - MARK_CATEGORY,
				 canvas_category_glyph(mark - MARK_CATEGORY));
		else
			line_put(&line, STYLE_PLAIN, " ");
	}
}

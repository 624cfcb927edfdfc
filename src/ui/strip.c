/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/strip.h"

#include <string.h>

#include "profile/timeline.h"

/* A cell is empty, or shows its main category, or by its height how much of it the thread ran. */
enum { HEIGHTS = 8, MARK_EMPTY = 0, MARK_CATEGORY, MARK_HEIGHT = MARK_CATEGORY + CATEGORY_COUNT };

const char *strip_glyph(enum category category)
{
	static const char *const glyphs[CATEGORY_COUNT] = { "█", "▓", "░", "▒", "·" };

	return glyphs[category];
}

static int64_t open_total_us(const struct strip *strip)
{
	int64_t total_us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		total_us += strip->open_us[category];
	return total_us;
}

/* Running says more than sleep or I/O, which is often a wait for work, and less than being held up. */
static uint8_t open_mark(const struct strip *strip)
{
	int64_t total_us = open_total_us(strip);
	enum category most = category_main(strip->open_us);

	if (total_us <= 0)
		return MARK_EMPTY;

	int height = (int)((double)strip->open_us[CATEGORY_RUNNING] / (double)total_us * HEIGHTS + 0.5);

	if (height < 1 || most == CATEGORY_LOCK || most == CATEGORY_CPU_WAIT)
		return (uint8_t)(MARK_CATEGORY + most);
	return (uint8_t)(MARK_HEIGHT + MIN(height, HEIGHTS) - 1);
}

static void advance(struct strip *strip, int64_t cell)
{
	if (cell <= strip->open_cell)
		return;
	strip->marks[strip->open_cell % STRIP_CELLS] = open_mark(strip);
	strip->closed_us = open_total_us(strip);
	for (int64_t skipped = MAX(strip->open_cell + 1, cell - STRIP_CELLS); skipped < cell; skipped++)
		strip->marks[skipped % STRIP_CELLS] = MARK_EMPTY;
	memset(strip->open_us, 0, sizeof(strip->open_us));
	strip->open_cell = cell;
}

void strip_add(struct strip *strip, const struct span *span, enum category category)
{
	struct slice slice = { span->start_us, span->length_us, span->weight_us, 0, 0 };
	int64_t last = (span->start_us + span->length_us - 1) / STRIP_CELL_US;

	if (span->length_us <= 0 || span->start_us < 0)
		return;
	for (int64_t cell = MAX(span->start_us / STRIP_CELL_US, last - STRIP_CELLS); cell <= last; cell++) {
		advance(strip, cell);
		strip->open_us[category] +=
			slice_weight_within(&slice, cell * STRIP_CELL_US, (cell + 1) * STRIP_CELL_US);
	}
}

static uint8_t mark_at(const struct strip *strip, int64_t cell)
{
	if (cell < 0 || cell > strip->open_cell || cell < strip->open_cell - STRIP_CELLS)
		return MARK_EMPTY;
	return cell == strip->open_cell ? open_mark(strip) : strip->marks[cell % STRIP_CELLS];
}

void strip_draw(const struct strip *strip, struct pen pen, int64_t end_us)
{
	static const char *const heights[HEIGHTS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	for (int64_t cell = end_us / STRIP_CELL_US - pen_room(&pen) + 1; pen_room(&pen) > 0; cell++) {
		uint32_t mark = mark_at(strip, cell);

		if (mark >= MARK_HEIGHT)
			pen_put(&pen, STYLE_CATEGORY + CATEGORY_RUNNING, heights[mark - MARK_HEIGHT]);
		else if (mark >= MARK_CATEGORY)
			pen_put(&pen, STYLE_CATEGORY + mark - MARK_CATEGORY,
				strip_glyph(mark - MARK_CATEGORY));
		else
			pen_put(&pen, STYLE_PLAIN, " ");
	}
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A screen in memory.  Everything is drawn here and copied to the terminal
 * afterwards, so that drawing can hold the profile's lock and a test can read
 * the result.  Any text may be drawn: what is unsafe or cannot be shown is
 * replaced, and what does not fit is dropped.
 */
#pragma once

#include <stdio.h>

#include "analysis/query.h"
#include "base/text.h"

/* A style is one colour and any of the attributes. */
enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_ACCENT,
	STYLE_ALERT,
	STYLE_HEADING,				       /* a band across the screen */
	STYLE_CATEGORY,				       /* plus a category: text in that colour */
	STYLE_BLOCK = STYLE_CATEGORY + CATEGORY_COUNT, /* plus a category: text on that colour */
	STYLE_COLOURS = STYLE_BLOCK + CATEGORY_COUNT,  /* their number */

	STYLE_COLOUR_MASK = 0xff,
	STYLE_BOLD = 1 << 8,
	STYLE_REVERSE = 1 << 9,
};

struct cell {
	uint32_t character; /* 0 in the right half of a wide one */
	uint32_t style;
};

struct canvas {
	int width, height;
	bool unicode, colour; /* what the terminal can show */
	ARRAY(struct cell) cells;
};

/* Whole lines of a canvas.  The height may be 0. */
struct area {
	struct canvas *canvas;
	int top, height;
};

/* Writes along one line, from `x` up to `end`. */
struct pen {
	struct canvas *canvas;
	int x, y, end;
};

/* Makes it blank, at this size. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

static inline struct cell *canvas_cell(const struct canvas *canvas, int x, int y)
{
	return &canvas->cells.items[y * canvas->width + x];
}

/* Both take their lines out of the area: as many as it has. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);

/* Takes the top line.  If there is none, the pen writes nothing. */
struct pen area_take_line(struct area *area);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

static inline bool pen_covers(const struct pen *pen, int x, int y)
{
	return y == pen->y && x >= pen->x && x < pen->end;
}

/* Both take their columns away from the pen: as many as it has. */
struct pen pen_take(struct pen *pen, int width);
struct pen pen_take_right(struct pen *pen, int width);

void pen_put(struct pen *pen, uint32_t style, const char *text);
void pen_printf(struct pen *pen, uint32_t style, const char *format, ...) PRINTF_LIKE(3);
void pen_repeat(struct pen *pen, uint32_t style, const char *glyph, int count);

/* Shortens the text if need be, and shows where. */
void pen_fit(struct pen *pen, uint32_t style, const char *text, enum text_cut cut);

/* Gives the rest of the line this style, whatever stands there. */
void pen_restyle(struct pen pen, uint32_t style);

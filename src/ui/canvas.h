/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A screen in memory.  Everything is drawn here and copied to the terminal afterwards, so that a slow
 * terminal never keeps the profile's writer waiting, and so that a test can read the result.  Any text may
 * be drawn: unsafe characters are replaced, and what does not fit is dropped.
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
	STYLE_HEADING,					   /* a band across the screen */
	STYLE_CATEGORY,					   /* plus a category: text in that colour */
	STYLE_BLOCK = STYLE_CATEGORY + CATEGORY_COUNT,	   /* plus a category: text on that colour */
	STYLE_COLOUR_COUNT = STYLE_BLOCK + CATEGORY_COUNT, /* the number of colours */

	STYLE_COLOUR_MASK = 0xff,
	STYLE_BOLD = 1 << 8,
	STYLE_REVERSE = 1 << 9,

	STYLE_EMPHASIS = STYLE_ACCENT | STYLE_BOLD,
	STYLE_RUNNING = STYLE_CATEGORY + CATEGORY_RUNNING,
	STYLE_WARNING = STYLE_CATEGORY + CATEGORY_CPU_WAIT,
};

struct cell {
	uint32_t character; /* 0 in the right half of a double-width character */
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

/* The part of one line that is left to write on: columns `x` up to `end`.  Writing advances `x`. */
struct line {
	struct canvas *canvas;
	int x, y, end;
};

/* Resizes the canvas and fills it with blanks. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

/* The character that shows a category in bars and sparklines, so that they can be read without colour. */
const char *canvas_category_glyph(enum category category);

static inline struct cell *canvas_cell(const struct canvas *canvas, int x, int y)
{
	return &canvas->cells.items[y * canvas->width + x];
}

/* The area_take functions split lines off an area and return them: as many as it has, up to `height`. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);

/* Takes the top line.  If there is none, or `condition` is false, the line returned has no room. */
struct line area_take_line(struct area *area);
struct line area_take_line_if(struct area *area, bool condition);

/* Takes the top line and draws a heading on it, unless it is the area's only line. */
struct line area_take_heading(struct area *area, const char *text);

static inline int line_room(const struct line *line)
{
	return line->end - line->x;
}

static inline bool line_covers(const struct line *line, int x, int y)
{
	return y == line->y && x >= line->x && x < line->end;
}

/* Split up to `width` columns off the left or the right end of a line, and return them. */
struct line line_take(struct line *line, int width);
struct line line_take_right(struct line *line, int width);

void line_put(struct line *line, uint32_t style, const char *text);
void line_printf(struct line *line, uint32_t style, const char *format, ...) PRINTF_LIKE(3);
void line_repeat(struct line *line, uint32_t style, const char *glyph, int count);

/* Writes at the right end, with `gap` blanks before the text, and takes those columns off the line. */
void line_put_right(struct line *line, uint32_t style, const char *text, int gap);

/* Like line_put, but a text that is too long loses the part that `cut` names, for an ellipsis. */
void line_fit(struct line *line, uint32_t style, const char *text, enum text_cut cut);

/* The length in bytes of the first line of a text that is broken at blanks.  Only 0 for an empty text. */
size_t canvas_wrap(const char *text, int width);

/* That length without the blanks at the break, which may not fit. */
size_t canvas_trim(const char *text, size_t length);

/* Changes the style of the cells that are left on the line, and keeps their characters. */
void line_restyle(struct line line, uint32_t style);

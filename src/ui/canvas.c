/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/canvas.h"

#include <stdarg.h>
#include <string.h>
#include <uchar.h>

/* The glyphs that views draw with, and their stand-ins on a terminal without UTF-8. */
static const char32_t glyphs[] = U"▁▂▃▄▅▆▇█▓▒░·…▸▾▼─│←→↑↓└×";
static const char stand_ins[] = "1345689#+!=.~+-v-|<>^v`x";

_Static_assert(COUNT_OF(glyphs) == COUNT_OF(stand_ins), "each glyph has a stand-in");

void canvas_reset(struct canvas *canvas, int width, int height)
{
	canvas->width = width;
	canvas->height = height;
	array_resize(&canvas->cells, (size_t)width * (size_t)height);
	array_each(cell, &canvas->cells)
		*cell = (struct cell){ ' ', STYLE_PLAIN };
}

void canvas_deinit(struct canvas *canvas)
{
	array_deinit(&canvas->cells);
}

struct area area_take_top(struct area *area, int height)
{
	struct area top = { area->canvas, area->top, CLAMP(height, 0, area->height) };

	area->top += top.height;
	area->height -= top.height;
	return top;
}

struct area area_take_bottom(struct area *area, int height)
{
	height = CLAMP(height, 0, area->height);
	area->height -= height;
	return (struct area){ area->canvas, area->top + area->height, height };
}

struct pen area_take_line(struct area *area)
{
	struct area line = area_take_top(area, 1);

	return (struct pen){ line.canvas, 0, line.top, line.height ? line.canvas->width : 0 };
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen left = *pen;

	pen->x += CLAMP(width, 0, pen_room(pen));
	left.end = pen->x;
	return left;
}

struct pen pen_take_right(struct pen *pen, int width)
{
	struct pen right = *pen;

	pen->end -= CLAMP(width, 0, pen_room(pen));
	right.x = pen->end;
	return right;
}

static uint32_t stand_in(uint32_t character)
{
	for (size_t i = 0; glyphs[i]; i++)
		if (glyphs[i] == character)
			return (uint32_t)stand_ins[i];
	return '?';
}

static void put_character(struct pen *pen, uint32_t style, uint32_t character)
{
	int width = (int)text_character_width(character);

	if (width > pen_room(pen))
		character = ' ';
	if (character >= 0x80 && !pen->canvas->unicode)
		character = stand_in(character);
	for (int i = 0; i < width && pen_room(pen) > 0; i++)
		*canvas_cell(pen->canvas, pen->x++, pen->y) =
			(struct cell){ i && character >= 0x80 ? 0 : character, style };
}

static void put_bytes(struct pen *pen, uint32_t style, const char *text, size_t length)
{
	for (size_t at = 0; at < length && text[at] && pen_room(pen) > 0;) {
		uint32_t character;

		at += text_decode(text + at, &character);
		put_character(pen, style, character);
	}
}

void pen_put(struct pen *pen, uint32_t style, const char *text)
{
	put_bytes(pen, style, text, SIZE_MAX);
}

void pen_printf(struct pen *pen, uint32_t style, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen_fit(pen, style, text, TEXT_CUT_END);
}

void pen_repeat(struct pen *pen, uint32_t style, const char *glyph, int count)
{
	while (count-- > 0 && pen_room(pen) > 0)
		pen_put(pen, style, glyph);
}

void pen_fit(struct pen *pen, uint32_t style, const char *text, enum text_cut cut)
{
	size_t room = (size_t)pen_room(pen), width = text_width(text);

	if (width <= room || room < 3) {
		pen_put(pen, style, text);
		return;
	}

	size_t tail = cut == TEXT_CUT_END ? 0 : cut == TEXT_CUT_START ? room - 1 : room / 2;

	put_bytes(pen, style, text, text_fit(text, room - 1 - tail));
	pen_put(pen, style, "…");
	pen_put(pen, style, text + text_fit(text, width - tail));
}

void pen_restyle(struct pen pen, uint32_t style)
{
	for (; pen.x < pen.end; pen.x++)
		canvas_cell(pen.canvas, pen.x, pen.y)->style = style;
}

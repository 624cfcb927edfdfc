/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/canvas.h"

#include <stdarg.h>
#include <string.h>
#include <uchar.h>

/* The glyphs that views draw with, and their replacements on a terminal without UTF-8. */
static const char32_t glyphs[] = U"▁▂▃▄▅▆▇█▓▒░·…▸▾▼─│←→↑↓└×";
static const char ascii_glyphs[] = "1345689#+!=.~+-v-|<>^v`x";

_Static_assert(COUNT_OF(glyphs) == COUNT_OF(ascii_glyphs), "each glyph has a replacement");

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

const char *canvas_category_glyph(enum category category)
{
	return (const char *const[CATEGORY_COUNT]){ "█", "▓", "░", "▒", "·" }[category];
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

struct line area_take_line_if(struct area *area, bool condition)
{
	struct area top = area_take_top(area, condition);

	return (struct line){ top.canvas, 0, top.top, top.height ? top.canvas->width : 0 };
}

struct line area_take_line(struct area *area)
{
	return area_take_line_if(area, true);
}

struct line area_take_heading(struct area *area, const char *text)
{
	struct line line = area_take_line_if(area, area->height > 1);

	line_restyle(line, STYLE_HEADING);
	line_put(&line, STYLE_HEADING, text);
	return line;
}

struct line line_take(struct line *line, int width)
{
	struct line left = *line;

	line->x += CLAMP(width, 0, line_room(line));
	left.end = line->x;
	return left;
}

struct line line_take_right(struct line *line, int width)
{
	struct line right = *line;

	line->end -= CLAMP(width, 0, line_room(line));
	right.x = line->end;
	return right;
}

static uint32_t to_ascii(uint32_t character)
{
	for (size_t i = 0; glyphs[i]; i++)
		if (glyphs[i] == character)
			return (uint32_t)ascii_glyphs[i];
	return '?';
}

static void put_character(struct line *line, uint32_t style, uint32_t character)
{
	int width = (int)text_character_width(character);

	if (width > line_room(line))
		character = ' ';
	if (character >= 0x80 && !line->canvas->unicode)
		character = to_ascii(character);
	for (int i = 0; i < width && line_room(line) > 0; i++)
		*canvas_cell(line->canvas, line->x++, line->y) =
			(struct cell){ i && character >= 0x80 ? 0 : character, style };
}

static void put_bytes(struct line *line, uint32_t style, const char *text, size_t length)
{
	for (size_t at = 0; at < length && text[at] && line_room(line) > 0;) {
		uint32_t character;

		at += text_decode(text + at, &character);
		put_character(line, style, character);
	}
}

void line_put(struct line *line, uint32_t style, const char *text)
{
	put_bytes(line, style, text, SIZE_MAX);
}

void line_put_right(struct line *line, uint32_t style, const char *text, int gap)
{
	struct line right = line_take_right(line, (int)text_width(text));

	line_put(&right, style, text);
	line_take_right(line, gap);
}

void line_printf(struct line *line, uint32_t style, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	line_fit(line, style, text, TEXT_CUT_END);
}

void line_repeat(struct line *line, uint32_t style, const char *glyph, int count)
{
	while (count-- > 0 && line_room(line) > 0)
		line_put(line, style, glyph);
}

void line_fit(struct line *line, uint32_t style, const char *text, enum text_cut cut)
{
	size_t room = (size_t)line_room(line), width = text_width(text);

	if (width <= room || room < 3) {
		line_put(line, style, text);
		return;
	}

	size_t tail = cut == TEXT_CUT_END ? 0 : cut == TEXT_CUT_START ? room - 1 : room / 2;

	put_bytes(line, style, text, text_fit(text, room - 1 - tail));
	line_put(line, style, "…");
	line_put(line, style, text + text_fit(text, width - tail));
}

void line_restyle(struct line line, uint32_t style)
{
	for (; line.x < line.end; line.x++)
		canvas_cell(line.canvas, line.x, line.y)->style = style;
}

size_t canvas_wrap(const char *text, int width)
{
	size_t length = text_fit(text, (size_t)MAX(width, 2));
	const char *blank = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return blank ? (size_t)(blank - text) + strspn(blank, " ") : length;
}

size_t canvas_trim(const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/columns.h"

#include <string.h>

#include "ui/keys.h"

static void lay_out(struct columns *columns, struct pen pen)
{
	int screen = pen_room(&pen), spare = screen + 1, stretch = 0;

	for (const struct column *column = columns->table; column->title; column++) {
		if (screen >= column->min_screen) {
			spare -= column->width + 1;
			stretch += column->stretch;
		}
	}
	for (size_t i = 0; columns->table[i].title; i++) {
		const struct column *column = &columns->table[i];
		int extra = stretch ? MAX(spare, 0) * column->stretch / stretch : 0;

		columns->places[i] = pen_take(&pen, 0);
		if (screen < column->min_screen)
			continue;
		if (column->max_width)
			extra = MIN(extra, column->max_width - column->width);
		spare -= extra;
		stretch -= column->stretch;
		columns->places[i] = pen_take(&pen, column->width + extra);
		pen_take(&pen, 1);
	}
}

/* The mark of a figure's column stands in the blank after it. */
void columns_draw_heading(struct columns *columns, struct area *area)
{
	struct area top = area_take_top(area, area->height > 1);
	struct pen pen = area_take_line(&top);

	lay_out(columns, (struct pen){ pen.canvas, 0, pen.end ? pen.y : -1, pen.canvas->width });
	pen_restyle(pen, STYLE_HEADING);
	for (size_t i = 0; columns->table[i].title; i++) {
		const struct column *column = &columns->table[i];
		struct pen place = columns_pen(columns, i, pen);
		bool sorting = column->sorts && i == columns->sort;
		uint32_t style = sorting ? STYLE_HEADING | STYLE_BOLD : STYLE_HEADING;

		if (!pen_room(&place))
			continue;
		if (column->figure)
			pen_take(&place, pen_room(&place) - (int)strlen(column->title));
		pen_put(&place, style, column->title);
		place.end = MIN(place.x + 1, pen.end);
		if (sorting)
			pen_put(&place, style, "▼");
	}
}

struct pen columns_pen(const struct columns *columns, size_t column, struct pen row)
{
	row.x = MIN(columns->places[column].x, row.end);
	row.end = MIN(columns->places[column].end, row.end);
	return row;
}

void columns_put_figure(const struct columns *columns, size_t column, struct pen row, uint32_t style,
			const char *text)
{
	struct pen pen = columns_pen(columns, column, row);

	pen_take(&pen, pen_room(&pen) - (int)text_width(text));
	pen_put(&pen, style, text);
}

bool columns_press(struct columns *columns, struct input input)
{
	size_t count = 0;

	while (columns->table[count].title)
		count++;
	for (size_t step = 1; step <= count; step++) {
		size_t i = (columns->sort + step) % count;
		const struct pen *place = &columns->places[i];

		if (columns->table[i].sorts &&
		    (input.key == INPUT_CLICK ? pen_covers(place, input.x, input.y) :
						keys_action(input.key) == ACTION_SORT && pen_room(place))) {
			columns->sort = i;
			return true;
		}
	}
	return false;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	for (size_t i = 0; i < COUNT_OF(a->values); i++)
		if (a->values[i] != b->values[i])
			return a->values[i] > b->values[i] ? -1 : 1;
	return (a->text == b->text ? 0 : strverscmp(a->text, b->text)) ?:
		       (a->index > b->index) - (a->index < b->index);
}

void ranks_sort(rank_list *ranks)
{
	array_sort(ranks, compare_ranks);
}

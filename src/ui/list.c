/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/list.h"

#include <string.h>

enum { WHEEL_ROWS = 3 };

void list_deinit(struct list *list)
{
	array_deinit(&list->rows);
}

void list_clear(struct list *list, const struct list_column *columns)
{
	list->rows.count = 0;
	for (size_t i = 0; columns && columns[i].title; i++)
		list->columns[i] = columns[i];
}

void list_add(struct list *list, uint64_t id, const void *item)
{
	array_push(&list->rows, (struct list_entry){ .id = id, .item = item });
}

static int compare_entries(const void *left, const void *right)
{
	const struct list_entry *a = left, *b = right;

	for (size_t i = 0; i < COUNT_OF(a->keys); i++)
		if (a->keys[i] != b->keys[i])
			return a->keys[i] > b->keys[i] ? -1 : 1;
	return (a->name == b->name ? 0 : strverscmp(a->name, b->name)) ?: COMPARE(a->id, b->id);
}

void list_sort_entries(list_entries *entries)
{
	array_sort(entries, compare_entries);
}

static bool is_selectable(const struct list *list, size_t row)
{
	return row < list->rows.count && list->rows.items[row].id != LIST_UNSELECTABLE;
}

/* The selectable row nearest to `wanted`, looking first in `direction` (1 or -1) and then in the other. */
static size_t nearest_row(const struct list *list, ssize_t wanted, int direction)
{
	ssize_t count = (ssize_t)list->rows.count, start = CLAMP(wanted, 0, count - 1);

	for (int turn = 0; turn < 2; turn++, direction = -direction)
		for (ssize_t row = start; row >= 0 && row < count; row += direction)
			if (is_selectable(list, (size_t)row))
				return (size_t)row;
	return 0;
}

void list_restore_cursor(struct list *list)
{
	for (size_t row = 0; list->chosen && row < list->rows.count; row++) {
		if (list->rows.items[row].id == list->chosen_id) {
			list->cursor = row;
			return;
		}
	}
	list->cursor = nearest_row(list, list->chosen ? (ssize_t)list->cursor : 0, 1);
}

const void *list_selected(const struct list *list)
{
	return is_selectable(list, list->cursor) ? list->rows.items[list->cursor].item : NULL;
}

void list_select(struct list *list, size_t row)
{
	list->cursor = row;
	list->chosen = is_selectable(list, row);
	if (list->chosen)
		list->chosen_id = list->rows.items[row].id;
}

void list_rewind(struct list *list)
{
	list->chosen = false;
	list->top = 0;
	list_restore_cursor(list);
}

ssize_t list_distance(int key, ssize_t page, ssize_t all)
{
	const ssize_t distances[ACTION_COUNT] = {
		[ACTION_UP] = -1,	   [ACTION_DOWN] = 1,	 [ACTION_PAGE_UP] = -page,
		[ACTION_PAGE_DOWN] = page, [ACTION_HOME] = -all, [ACTION_END] = all,
	};

	if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
		return key == INPUT_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS;
	return distances[keys_action(key)];
}

bool list_press_sort(struct list *list, struct input input)
{
	for (size_t step = 1; step <= LIST_MAX_COLUMNS; step++) {
		size_t i = (list->sort_column + step) % LIST_MAX_COLUMNS;
		const struct line *title = &list->titles[i];

		if (list->columns[i].sortable &&
		    (input.key == INPUT_CLICK ? line_covers(title, input.x, input.y) :
						keys_action(input.key) == ACTION_SORT && line_room(title))) {
			list->sort_column = i;
			return true;
		}
	}
	return false;
}

/* A move of more than one row scrolls the list by as much. */
static enum action move(struct list *list, ssize_t rows)
{
	if (rows < -1 || rows > 1)
		list->top = (size_t)MAX((ssize_t)list->top + rows, 0);
	list_select(list, nearest_row(list, (ssize_t)list->cursor + rows, rows < 0 ? -1 : 1));
	return ACTION_NONE;
}

static enum action click(struct list *list, int y)
{
	int offset = y - list->area.top;
	size_t row = list->top + (size_t)(offset >> list->two_lines);
	bool again = row == list->cursor;

	if (offset < 0 || offset >= list->area.height || !is_selectable(list, row))
		return ACTION_NONE;
	list_select(list, row);
	return again ? ACTION_OPEN : ACTION_NONE;
}

enum action list_press(struct list *list, struct input input)
{
	enum action action = keys_action(input.key);
	ssize_t rows = list_distance(input.key, MAX(list->area.height - 1, 1), (ssize_t)list->rows.count);

	if (input.key == INPUT_CLICK)
		return click(list, input.y);
	if (rows)
		return move(list, rows);
	if (action != ACTION_OPEN)
		return action;
	list_select(list, list->cursor);
	return list->chosen ? action : ACTION_NONE;
}

/* Divides the line among the columns, with a blank after each. */
static void lay_out_columns(struct list *list, struct line line)
{
	int screen = line_room(&line), spare = screen + 1, stretch = 0;

	for (const struct list_column *column = list->columns; column->title; column++) {
		if (screen >= column->min_screen) {
			spare -= column->width + 1;
			stretch += column->stretch;
		}
	}
	for (size_t i = 0; list->columns[i].title; i++) {
		const struct list_column *column = &list->columns[i];
		int extra = stretch ? MAX(spare, 0) * column->stretch / stretch : 0;

		list->titles[i] = line_take(&line, 0);
		if (screen < column->min_screen)
			continue;
		if (column->max_width)
			extra = MIN(extra, column->max_width - column->width);
		spare -= extra;
		stretch -= column->stretch;
		list->titles[i] = line_take(&line, column->width + extra);
		line_take(&line, 1);
	}
}

static void draw_titles(struct list *list, struct line line)
{
	/* Without room for the titles, the rows still need their layout; y = -1 keeps clicks off it. */
	lay_out_columns(list, (struct line){ line.canvas, 0, line.end ? line.y : -1, line.canvas->width });
	for (size_t i = 0; list->columns[i].title; i++) {
		const struct list_column *column = &list->columns[i];
		struct line title = list_cell((struct list_row){ .list = list, .line = line }, i);
		bool sorting = column->sortable && i == list->sort_column;
		uint32_t style = sorting ? STYLE_HEADING | STYLE_BOLD : STYLE_HEADING;

		if (!line_room(&title))
			continue;
		if (column->numeric)
			line_take(&title, line_room(&title) - (int)strlen(column->title));
		line_put(&title, style, column->title);

		/* The sort arrow may use the blank after the column. */
		title.end = MIN(title.x + 1, line.end);
		line_put(&title, style, sorting ? "▼" : "");
	}
}

/* Shows the selected row and, if there is room, the unselectable rows just above it. */
static void scroll_to_cursor(struct list *list, size_t height)
{
	size_t first = list->cursor;

	while (first > 0 && !is_selectable(list, first - 1))
		first--;
	list->top = MIN(list->top, MIN(first, list->rows.count - MIN(height, list->rows.count)));
	if (list->cursor >= list->top + height)
		list->top = list->cursor + 1 - height;
}

struct list_row list_draw(struct list *list, struct area area)
{
	if (list->columns[0].title)
		draw_titles(list, area_take_heading(&area, ""));
	list->area = area;
	scroll_to_cursor(list, (size_t)area.height >> list->two_lines);
	return (struct list_row){ .list = list, .index = list->top - 1 };
}

bool list_next_row(struct list_row *row)
{
	const struct list *list = row->list;
	struct area area = list->area;

	/* The caller has drawn the previous row by now, so its highlight can go on top. */
	if (row->index == list->cursor && list_selected(list) && !list->unfocused)
		line_restyle((struct line){ area.canvas, 0, row->line.y, row->line.end }, STYLE_REVERSE);
	area_take_top(&area, (int)(++row->index - list->top) << list->two_lines);
	if (!area.height || row->index >= list->rows.count)
		return false;
	row->item = list->rows.items[row->index].item;
	row->line = area_take_line(&area);
	row->second_line = area_take_line_if(&area, list->two_lines);
	return true;
}

struct line list_cell(struct list_row row, size_t column)
{
	row.line.x = MIN(row.list->titles[column].x, row.line.end);
	row.line.end = MIN(row.list->titles[column].end, row.line.end);
	return row.line;
}

void list_put_number(struct list_row row, size_t column, uint32_t style, const char *text)
{
	struct line cell = list_cell(row, column);

	line_put_right(&cell, style, text, 0);
}

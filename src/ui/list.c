/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/list.h"

enum { WHEEL_ROWS = 3 };

void list_deinit(struct list *list)
{
	array_deinit(&list->rows);
}

void list_clear(struct list *list)
{
	list->rows.count = 0;
}

void list_add(struct list *list, uint64_t identity)
{
	array_push(&list->rows, identity);
}

/* The nearest row that can be selected, by preference in the given direction. */
static size_t nearest_row(const struct list *list, ssize_t wanted, int direction)
{
	ssize_t count = (ssize_t)list->rows.count, start = CLAMP(wanted, 0, count - 1);

	for (int turn = 0; turn < 2; turn++, direction = -direction)
		for (ssize_t row = start; row >= 0 && row < count; row += direction)
			if (list->rows.items[row] != LIST_HEADING)
				return (size_t)row;
	return 0;
}

void list_settle(struct list *list)
{
	for (size_t row = 0; list->chosen && row < list->rows.count; row++) {
		if (list->rows.items[row] == list->choice) {
			list->cursor = row;
			return;
		}
	}
	list->cursor = nearest_row(list, list->chosen ? (ssize_t)list->cursor : 0, 1);
}

bool list_has_selection(const struct list *list)
{
	return list->cursor < list->rows.count && list->rows.items[list->cursor] != LIST_HEADING;
}

void list_select(struct list *list, size_t row)
{
	list->cursor = row;
	list->chosen = list_has_selection(list);
	if (list->chosen)
		list->choice = list->rows.items[row];
}

void list_rewind(struct list *list)
{
	list->chosen = false;
	list->top = 0;
	list_settle(list);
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

/* More than a step takes the screen along. */
static enum action move(struct list *list, ssize_t rows)
{
	if (rows < -1 || rows > 1)
		list->top = (size_t)MAX((ssize_t)list->top + rows, 0);
	list_select(list, nearest_row(list, (ssize_t)list->cursor + rows, rows < 0 ? -1 : 1));
	return ACTION_NONE;
}

static enum action click(struct list *list, int y)
{
	int line = y - list->area.top;
	size_t row = list->top + (size_t)(line >> list->tall);
	bool again = row == list->cursor;

	if (line < 0 || line >= list->area.height || row >= list->rows.count ||
	    list->rows.items[row] == LIST_HEADING)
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

/* Shows the selection, and the headings right above it if there is room. */
static void scroll_to_cursor(struct list *list, size_t height)
{
	size_t first = list->cursor;

	while (first > 0 && list->rows.items[first - 1] == LIST_HEADING)
		first--;
	list->top = MIN(list->top, MIN(first, list->rows.count - MIN(height, list->rows.count)));
	if (list->cursor >= list->top + height)
		list->top = list->cursor + 1 - height;
}

void list_place(struct list *list, struct area area)
{
	list->area = area;
	list->drawn = 0;
	scroll_to_cursor(list, (size_t)area.height >> list->tall);
}

static struct area area_of_row(const struct list *list, size_t row)
{
	struct area area = list->area;

	area_take_top(&area, (int)(row - list->top) << list->tall);
	return area_take_top(&area, 1 << list->tall);
}

bool list_next(struct list *list, struct list_line *line)
{
	size_t row = list->top + (size_t)list->drawn;
	struct area area = area_of_row(list, row);

	if (area.height && row < list->rows.count) {
		line->row = row;
		line->pen = area_take_line(&area);
		line->below = area_take_line(&area);
		list->drawn++;
		return true;
	}
	if (list->drawn && list_has_selection(list) && !list->unfocused) {
		area = area_of_row(list, list->cursor);
		pen_restyle(area_take_line(&area), STYLE_REVERSE);
	}
	return false;
}

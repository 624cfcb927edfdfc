/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A scrolling list with one selected row and, optionally, column headings that sort it.  Each row has
 * an id, by which the selection follows it when the list is refilled.  Until the user chooses a row,
 * the first is selected.  A zeroed list is empty and has no columns.
 */
#pragma once

#include "base/random.h"
#include "ui/keys.h"

/* The id of a row that cannot be selected, such as a subheading. */
#define LIST_UNSELECTABLE UINT64_MAX

enum { LIST_MAX_COLUMNS = 10 };

struct list_column {
	const char *title; /* NULL ends a table of columns */
	int width;	   /* the minimum */
	int stretch;	   /* its weight when spare width is shared out */
	int max_width;	   /* 0 for no limit */
	int min_screen;	   /* on a narrower screen the column is left out */
	bool numeric;	   /* aligned to the right */
	bool sortable;
};

struct list_entry {
	uint64_t id;
	const void *item; /* the caller's data for the row */

	/* list_sort_entries orders by these: greater keys first, then by name, then by id. */
	int64_t keys[3];
	const char *name;
};

typedef ARRAY(struct list_entry) list_entries;

struct list {
	list_entries rows;
	size_t cursor, top; /* the selected row, and the first on the screen */
	bool chosen;	    /* the user has selected a row, whose id is `chosen_id` */
	uint64_t chosen_id;
	bool two_lines; /* each row takes two lines */
	bool unfocused; /* the selection is not highlighted */

	struct list_column columns[LIST_MAX_COLUMNS];
	size_t sort_column;

	/* Where the titles and the rows were last drawn: */
	struct line titles[LIST_MAX_COLUMNS];
	struct area area;
};

void list_deinit(struct list *list);

/* To refill a list: list_clear (`columns` may be NULL), list_add for each row, and list_restore_cursor. */
void list_clear(struct list *list, const struct list_column *columns);
void list_add(struct list *list, uint64_t id, const void *item);
void list_restore_cursor(struct list *list);

void list_sort_entries(list_entries *entries);

/* Makes an id from a sequence of numbers: `id` is that of the sequence so far, or 0. */
static inline uint64_t list_chain_id(uint64_t id, uint32_t next)
{
	id += next;
	return random_next(&id);
}

/* The selected row's item, or NULL if no row can be selected. */
const void *list_selected(const struct list *list);
void list_select(struct list *list, size_t row);

/* Forgets the user's choice, and returns to the first row. */
void list_rewind(struct list *list);

/* The rows by which a key or the wheel moves down, given a page's rows and all rows.  0 for other keys. */
ssize_t list_distance(int key, ssize_t page, ssize_t all);

/* Changes the sort column for the sort key or a click on a title.  False for any other input. */
bool list_press_sort(struct list *list, struct input input);

/* Handles movement and clicks.  Returns the action left to the caller: ACTION_OPEN for a second click. */
enum action list_press(struct list *list, struct input input);

/* A row that is being drawn. */
struct list_row {
	const struct list *list;
	size_t index;
	const void *item;
	struct line line, second_line; /* the second has room only with `two_lines` */
};

/*
 * Draws the titles, if there are columns, and scrolls the selection into view.  The caller draws the rows:
 *	for (struct list_row row = list_draw(list, area); list_next_row(&row);)
 */
struct list_row list_draw(struct list *list, struct area area);
bool list_next_row(struct list_row *row);

/* A column's part of a row.  It has no room if the column is left out. */
struct line list_cell(struct list_row row, size_t column);
void list_put_number(struct list_row row, size_t column, uint32_t style, const char *text);

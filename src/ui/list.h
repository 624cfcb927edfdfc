/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Rows that scroll, one of them selected.  Each row has an identity, by which the
 * selection keeps to its row when the rows come anew.  Until the user has chosen
 * a row, the first is selected.  A zeroed list is ready.
 */
#pragma once

#include "ui/keys.h"

/* The identity of a row that cannot be selected, such as a heading. */
#define LIST_HEADING UINT64_MAX

struct list {
	ARRAY(uint64_t) rows;
	size_t cursor, top;
	bool chosen;
	uint64_t choice;
	bool tall;	  /* each row has a second line, below the one that is selected */
	bool unfocused;	  /* its selection is not shown */
	struct area area; /* where it was placed */
	int drawn;	  /* rows since then */
};

void list_deinit(struct list *list);

/* To fill it anew: list_clear, list_add for each row, and list_settle. */
void list_clear(struct list *list);
void list_add(struct list *list, uint64_t identity);
void list_settle(struct list *list);

bool list_has_selection(const struct list *list);
void list_select(struct list *list, size_t row);

/* Forgets the user's choice. */
void list_rewind(struct list *list);

/* How far down a key or the wheel moves, given the length of a page and of everything.  0 for other keys. */
ssize_t list_distance(int key, ssize_t page, ssize_t all);

/* Serves movement and the mouse.  Returns what is left to do: a click on the selection opens it. */
enum action list_press(struct list *list, struct input input);

/* A row on the screen. */
struct list_line {
	size_t row;
	struct pen pen, below; /* the second has room only in a tall list */
};

/* Scrolls the selection into the area.  Then draw each line that list_next gives, until it is false. */
void list_place(struct list *list, struct area area);
bool list_next(struct list *list, struct list_line *line);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The columns of a list: their places at any width, their headings, and which of them sorts. */
#pragma once

#include "ui/canvas.h"
#include "ui/input.h"

enum { MAX_COLUMNS = 10 };

struct column {
	const char *title; /* NULL after the last */
	int width;	   /* at least */
	int stretch;	   /* its share of the room that is left over */
	int max_width;	   /* 0 for no limit */
	int min_screen;	   /* on a narrower screen it is left out */
	bool figure;	   /* it stands at the right */
	bool sorts;
};

struct columns {
	const struct column *table;
	size_t sort;
	struct pen places[MAX_COLUMNS]; /* as of the last heading */
};

/* What a row is sorted by: the greater values first, then the earlier text. */
struct rank {
	int64_t values[2];
	const char *text;
	uint32_t index;
};

typedef ARRAY(struct rank) rank_list;

/* Lays the columns out, and takes a line for their titles unless it is the area's last. */
void columns_draw_heading(struct columns *columns, struct area *area);

/* A column's part of a row.  It has no room if the column is left out. */
struct pen columns_pen(const struct columns *columns, size_t column, struct pen row);

void columns_put_figure(const struct columns *columns, size_t column, struct pen row, uint32_t style,
			const char *text);

/* Serves the key that sorts and clicks on the heading.  Whether the input was either. */
bool columns_press(struct columns *columns, struct input input);

void ranks_sort(rank_list *ranks);

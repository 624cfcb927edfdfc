/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The upper part of the Waits view: time by call and, under each call, by resource. */
#pragma once

#include "ui/columns.h"
#include "ui/list.h"
#include "ui/scene.h"

/* Zeroed, it is empty. */
struct wait_list {
	struct table sums;
	ARRAY(uint32_t) rows; /* indexes of sums */
	struct columns columns;
	struct list list;
};

void wait_list_deinit(struct wait_list *waits);
void wait_list_build(struct wait_list *waits, struct scene *scene);
void wait_list_draw(struct wait_list *waits, struct scene *scene, struct area area);

/* The selected row as a subject, with the thread and activity that have most of its time. */
struct subject wait_list_selection(const struct wait_list *waits, struct total *heaviest);

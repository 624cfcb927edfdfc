/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The upper list of the Waits tab: time by reason (usually a system call), and under each by resource. */
#pragma once

#include "ui/list.h"
#include "ui/model.h"

/* A zeroed wait_list is empty. */
struct wait_list {
	struct table sums;
	struct list list;
};

void wait_list_deinit(struct wait_list *waits);
void wait_list_build(struct wait_list *waits, struct model *model);
void wait_list_draw(struct wait_list *waits, struct model *model, struct area area);

/* Returns the drilldown for the selected row, and in `heaviest` the largest of the row's totals. */
struct drilldown wait_list_selection(const struct wait_list *waits, struct total *heaviest);

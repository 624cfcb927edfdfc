/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lines above every view. */
#pragma once

#include "ui/model.h"

/*
 * Takes lines from the area for the run's title and status ("paused", "exited with status 1" or ""), the
 * threads' states, the bar of categories and any deadlock.  A short screen gets fewer of them.
 */
void header_draw(struct model *model, struct area *area, const char *status);

/* Says what the percentages are relative to, and which settings and filters apply. */
void header_draw_scope(const struct model *model, struct line line);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lines above every view. */
#pragma once

#include "ui/model.h"

struct header_layout {
	bool without_findings; /* a page is open, and gets their lines */
	struct area findings;  /* where they were last drawn */
	int most_lines; /* that they have needed so far; they keep those, so that the tabs stay in place */
};

/*
 * Takes lines from the area for the run's title and status ("paused", "exited with status 1" or ""), the
 * findings, the threads' states and the bar of categories.  A short screen gets fewer of them.
 */
void header_draw(struct header_layout *header, struct model *model, struct area *area, const char *status);

/* Says what the percentages are relative to, and which settings and filters apply. */
void header_draw_scope(const struct model *model, struct line line);

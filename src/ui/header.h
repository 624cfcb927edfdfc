/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lines above every view: the run, its threads, any deadlock, and what the figures are shares of. */
#pragma once

#include "ui/scene.h"

/* `state` is what has become of the run: "paused", "exited with status 1", or "". */
void header_draw_run(const struct scene *scene, struct pen pen, const char *state);

void header_draw_threads(struct scene *scene, struct pen pen);
void header_draw_bar(const struct scene *scene, struct pen pen);
void header_draw_deadlock(const struct scene *scene, struct pen pen);
void header_draw_scope(const struct scene *scene, struct pen pen);

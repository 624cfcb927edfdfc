/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The phrases that several views draw, so that a thing reads the same in each. */
#pragma once

#include "ui/scene.h"

/* "futex" or "running"; "mutex journal_lock ← flusher"; and the two together. */
void describe_call(struct scene *scene, struct pen *pen, activity_id id);
void describe_resource(const struct scene *scene, struct pen *pen, activity_id id);
void describe_wait(struct scene *scene, struct pen *pen, activity_id id);

/* The same after the thread's name. */
void describe_doing(struct scene *scene, struct pen *pen, thread_id thread, activity_id activity);

/* "handle_request < serve < main" */
void describe_place(struct scene *scene, struct pen *pen, thread_id thread, activity_id activity);

/* A line for the thread and each that is behind its wait, as far as they fit. */
void describe_chain(struct scene *scene, struct area area, thread_id thread, activity_id id);

/* "main.c" or "main.c:12", else the module's name, at the right of the pen if there is room. */
void describe_source(const struct scene *scene, struct pen *pen, frame_id id, bool with_line);

uint32_t describe_step_style(struct scene *scene, const struct path_step *step, enum category category);

/* Its name, or its command if that is what --group goes by. */
const char *describe_thread(const struct scene *scene, thread_id thread);

/* "running", "queued", "I/O", "lock", "sleep". */
const char *describe_category(enum category category);

/* Draws each category's time, where the whole pen stands for `whole_us`. */
void describe_bar(struct pen pen, const int64_t category_us[CATEGORY_COUNT], int64_t whole_us);

/* As text_percent, but a blank for nothing, so that the figures that matter stand out. */
struct text_figure describe_share(int64_t part, int64_t whole);

/* Says why a view has nothing to show. */
void describe_emptiness(const struct scene *scene, struct area area);

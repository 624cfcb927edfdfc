/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Text that several views draw, kept here so that a thread, a wait or a frame reads the same in each. */
#pragma once

#include "ui/model.h"

/* The reason is "futex" or "running", the resource "mutex journal_lock ← flusher", and the wait is both. */
void describe_reason(struct model *model, struct line *line, activity_id id);
void describe_resource(const struct model *model, struct line *line, activity_id id);
void describe_wait(struct model *model, struct line *line, activity_id id);

/* The thread's name, followed by describe_wait. */
void describe_thread_activity(struct model *model, struct line *line, thread_id thread, activity_id activity);

/* The innermost function of the program's own, and its callers: "handle_request < serve < main". */
void describe_callers(struct model *model, struct line *line, thread_id thread, activity_id activity);

/* Takes `lines` lines and a rule at the bottom, for details of the selected row.  None on a short screen. */
struct area describe_take_details(struct area *area, int lines);

/* Details of a wait: the process, a line for the thread, one for its blocker, and so on while they fit. */
struct area describe_take_chain_details(struct area *area);
void describe_chain_details(struct model *model, struct area area, thread_id thread, activity_id id);

/* Writes "main.c", "main.c:12" or else the frame's module at the right of the line, if there is room. */
void describe_source(const struct model *model, struct line *line, frame_id id, bool with_line);

/*
 * A name that is too long loses its template arguments, then its outer qualifiers, and then characters.  A
 * name like "[libfoo.so+0x1234]" is cut at its start, to keep the offset.
 */
void describe_name(struct line *line, uint32_t style, const char *name);
void describe_label(const struct model *model, struct line *line, uint32_t style, label_id label);

/* " < serve", after a function without a name.  Nothing for a label of 0. */
void describe_named_caller(const struct model *model, struct line *line, label_id caller);

/* Faint for start-up code and system libraries. */
uint32_t describe_frame_style(const struct model *model, frame_id frame);

/* The thread's name, or its command line if it is outside the profile, or under --group cmdline or tree. */
const char *describe_thread(const struct model *model, thread_id thread);

/* Draws a bar of each category's time, on a scale where `whole_us` fills the line. */
void describe_bar(struct line line, const int64_t category_us[CATEGORY_COUNT], int64_t whole_us);

/* Like text_percent, but blank for zero, so that the other numbers are easier to see. */
struct text_figure describe_share(int64_t part, int64_t whole);

/* One line of a conclusion's text, which starts at `text` and takes `length` bytes. */
struct conclusion_line {
	size_t index; /* in the model's conclusions */
	const char *text;
	size_t length;
};

/* Moves to the next line of the conclusions, broken to a width.  Start with a zeroed one.  False at the end.
 */
bool describe_next_conclusion_line(const struct model *model, struct conclusion_line *part, int width);
void describe_conclusion_line(const struct model *model, struct line line, struct conclusion_line part);

/* Says why a view has nothing to show. */
void describe_empty_view(const struct model *model, struct area area);

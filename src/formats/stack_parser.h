/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns the frames of a folded line or a pprof sample back into an activity: the reverse of query_path. */
#pragma once

#include "analysis/query.h"

/* wprof(5) documents this limit. */
enum { STACK_PARSER_MOST_FRAMES = 1000000 };

struct stack_word {
	const char *text;
	frame_id frame; /* from stack_parser_frame, or 0 to have it made from the text */
};

/* Zeroed but for the first two members, it is ready. */
struct stack_parser {
	struct profile *profile;
	struct query_options *shown;	/* gets each of lines, waits, blame and kernel that the stacks have */
	ARRAY(struct stack_word) words; /* the caller's: one stack, root first */
	bool saw_wait;
};

/* Completes a frame by its text, as in "parse (a.c:12)_[j]". */
frame_id stack_parser_frame(struct stack_parser *parser, const char *text, struct frame frame);

/* Whether a stack's first word may be a thread's name. */
bool stack_parser_may_name_thread(const char *text);

/* A thread of which only the name is known.  The text may be NULL. */
thread_id stack_parser_thread(struct stack_parser *parser, const char *text);

/* The activity of the words from `first` on. */
activity_id stack_parser_activity(struct stack_parser *parser, size_t first);

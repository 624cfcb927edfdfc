/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A live view over a made-up profile, with neither terminal nor target. */
#pragma once

#include "ui/ui.h"

struct stage {
	struct profile *profile;
	struct ui *ui;
	struct canvas canvas;
	int width, height;
	int64_t now_us;
	char typed[64], saved[64]; /* what the view has asked of its host */
};

/* An empty profile on a screen of 80 by 24. */
void stage_init(struct stage *stage);
void stage_init_with(struct stage *stage, const struct query_options *options);
void stage_deinit(struct stage *stage);

thread_id stage_add_thread(struct stage *stage, const char *name);

/*
 * `frames` are outermost first, between semicolons; those after "libc:" are the C library's.
 * Without a call, it is running.
 */
struct activity stage_activity(struct stage *stage, const char *frames, const char *call,
			       const char *resource);

/* Adds time that starts `offset_us` after `now_us`.  It becomes what the thread does now. */
void stage_spend(struct stage *stage, thread_id thread, struct activity activity, int64_t offset_us,
		 int64_t us);

/* Ten seconds of a small service, whose handler waits for a lock that a flusher holds. */
void stage_play_service(struct stage *stage);

/* Two more seconds, in which two more threads are deadlocked. */
void stage_play_deadlock(struct stage *stage);

/* Two seconds of 1,000 goroutines. */
void stage_play_goroutines(struct stage *stage);

/* Words between blanks: names of keys ("Enter"), clicks ("@X,Y"), or text.  False if one of them quits. */
bool stage_press(struct stage *stage, const char *keys);

/* One such word, without drawing the screen first. */
bool stage_press_unseen(struct stage *stage, const char *word);

void stage_draw(struct stage *stage);

/* The screen, with ">" before a line that is selected.  The caller frees it. */
char *stage_screen(struct stage *stage);

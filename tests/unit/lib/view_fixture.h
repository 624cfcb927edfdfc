/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A live view over a made-up profile, with neither terminal nor target. */
#pragma once

#include "ui/ui.h"

extern struct view_fixture {
	struct profile *profile;
	struct ui *ui;
	struct canvas canvas;
	int width, height;
	int64_t now_us;
	char typed[64], saved[64]; /* what the view has asked of its host */
} fixture;

/* An empty profile on a screen of 80 by 24. */
void fixture_init(const struct query_options *options);
void fixture_deinit(void);

thread_id fixture_add_thread(const char *name);

/*
 * `frames` are outermost first, between semicolons; those after "libc:" are the C library's.
 * With no `reason`, the activity is running.
 */
struct activity fixture_activity(const char *frames, const char *reason, const char *resource);

/* Adds a span that starts `offset_us` after `now_us`, and makes it the thread's current activity. */
void fixture_add_time(thread_id thread, struct activity activity, int64_t offset_us, int64_t us);

/* Brings the view and its findings up to date. */
void fixture_refresh(void);

/* Ten seconds of a small service, whose handler waits for a lock that a flusher holds. */
void fixture_run_service(void);

/* Two more seconds, in which two more threads are deadlocked. */
void fixture_run_deadlock(void);

/* Two seconds of 1,000 tasks of a runtime that calls them `noun`. */
void fixture_run_tasks(const char *noun);

/* Presses blank-separated key names ("Enter"), clicks ("@X,Y") or text.  False if one of them quits. */
bool fixture_press(const char *keys);

/* Presses one word, as fixture_press does, but without drawing the screen first. */
bool fixture_press_one(const char *word);

void fixture_draw(void);

/* The screen, with ">" before a line that is selected.  The caller frees it. */
char *fixture_screen(void);

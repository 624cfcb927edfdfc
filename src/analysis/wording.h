/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The words for threads, waits, places and times that all outputs for people share. */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/hot_spot.h"
#include "base/text.h"

/* Every text that these functions return is safe to print, and lasts as long as the wording. */
struct wording {
	struct query *query;
	const struct profile *profile;
	struct strings texts;
};

void wording_init(struct wording *wording, struct query *query);
void wording_deinit(struct wording *wording);

/* The arguments must be safe to print. */
const char *wording_format(struct wording *wording, const char *format, ...) PRINTF_LIKE(2);

const char *wording_shorten(struct wording *wording, const char *text, size_t width, enum text_cut cut);

/* A function's or a group's label, cut to a width that suits a sentence. */
const char *wording_name(struct wording *wording, label_id label);

/* The same for a function, without the signature or the file that a perf map adds. */
const char *wording_function(struct wording *wording, label_id label);

/* "1 thread", "2 processes" */
const char *wording_count(struct wording *wording, size_t count, const char *noun);

/* "worker (thread 412)".  A process outside the profile goes by its command line. */
const char *wording_thread(struct wording *wording, thread_id id);

/* The same, but a command that a target started goes by what it works on: "cc1 parser.c (thread 412)". */
const char *wording_subject(struct wording *wording, thread_id id);

/* "running", "CPU wait", "futex", "page fault" */
const char *wording_state(struct wording *wording, activity_id id);

/* The state with its resource, and no word twice: "futex on mutex journal_lock", "flock /run/a.lock". */
const char *wording_doing(struct wording *wording, activity_id id);

/* "behind", or "probably behind" if the link to the activity's blocker is a guess. */
const char *wording_behind(const struct activity *activity);

/* "in parse, called from load, from serve"; "" if there are no frames. */
const char *wording_place(struct wording *wording, const struct hot_spot *spot);

/* A moment of the run by the local clock, as "14:03:07.250"; "" if the profile has no clock times. */
struct text_figure wording_clock(const struct profile *profile, int64_t time_us);

/* The same with the date and the time zone, to the second. */
struct text_figure wording_date(const struct profile *profile, int64_t time_us);

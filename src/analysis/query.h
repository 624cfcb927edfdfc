/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A way of looking at a profile: which time to keep, and the labels under which
 * to show it.  Every format and view goes through a lens, so all of them agree.
 *
 * A label is a frame as people see it, safe to print: valid UTF-8, without control
 * characters or semicolons.  Equal labels have equal ids.  A lens remembers what it
 * has worked out, and stays right while its profile grows.
 */
#pragma once

#include "base/glob.h"
#include "profile/profile.h"
#include "analysis/category.h"

typedef string_id label_id;

enum group_key { GROUP_NAME, GROUP_THREAD, GROUP_PROCESS, GROUP_CMDLINE, GROUP_TREE, GROUP_NONE };

/* Zeroed, it keeps everything.  A lens borrows the globs. */
struct lens_options {
	enum group_key group;
	bool on_cpu, off_cpu, no_idle;
	glob_list threads, focus, ignore, scope;
	bool lines, waits, blame, kernel;
};

enum step_kind {
	STEP_GROUP,    /* a root that --group made */
	STEP_FRAME,    /* a function or a marker, in user space or the kernel */
	STEP_WAIT,     /* [wait:...] */
	STEP_RESOURCE, /* [on:...] */
	STEP_BEHIND,   /* [behind:...] */
};

struct step {
	label_id label;
	enum step_kind kind;
	frame_id frame; /* for STEP_FRAME */
};

/* One line of a folded file, root first: group, frames, kernel frames, wait, resource, blamed thread. */
struct path {
	ARRAY(struct step) steps;
	size_t group_count; /* the steps that --group made */
	size_t own_count;   /* the steps before the first [behind:...] */
};

struct lens *lens_create(const struct profile *profile, const struct lens_options *options);
void lens_destroy(struct lens *lens);

const struct profile *lens_profile(const struct lens *lens);
const struct lens_options *lens_options(const struct lens *lens);

/* Whether the filters keep this thread's time in this activity. */
bool lens_keeps(struct lens *lens, thread_id thread, activity_id activity);

/* All the time that they keep. */
int64_t lens_total_us(struct lens *lens);

/* The path lasts until the next call. */
const struct path *lens_path(struct lens *lens, thread_id thread, activity_id activity);

/* The step that gets the self time: the path's own innermost frame, or else its group.  May be NULL. */
const struct step *path_self(const struct path *path);

/* "[wait:futex]"; 0 for running time. */
label_id lens_wait_label(struct lens *lens, activity_id activity);

/* What a wait is on, for a reader: its resource, or a lock that only its stack shows.  0 if unknown. */
label_id lens_awaited(struct lens *lens, activity_id activity);

/* Whether --scope matches any frame of the profile. */
bool lens_scope_matches(struct lens *lens);

label_id lens_frame_label(struct lens *lens, frame_id frame);

/* Any of the profile's strings, made safe to print. */
label_id lens_string_label(struct lens *lens, string_id string);

/* The label with this text, which must be safe to print: one from another lens, say. */
label_id lens_label(struct lens *lens, const char *text);

/* The text lasts as long as the lens. */
const char *lens_text(const struct lens *lens, label_id label);

enum tone lens_tone(struct lens *lens, activity_id activity);

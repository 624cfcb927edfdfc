/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A query says which of a profile's time to keep, and under which labels to show it.  Every format and view
 * reads the profile through one, so all of them agree.
 *
 * A label is a frame as people see it, safe to print: valid UTF-8, without control characters or semicolons.
 * Equal labels have equal ids.  A query caches its results, and stays valid while its profile grows.
 */
#pragma once

#include "analysis/category.h"
#include "analysis/cue.h"
#include "analysis/frame_class.h"
#include "base/glob.h"
#include "profile/profile.h"

typedef string_id label_id;

enum group_key {
	GROUP_NAME,
	GROUP_THREAD,
	GROUP_PROCESS,
	GROUP_CMDLINE,
	GROUP_TREE,
	GROUP_RUNTIME,
	GROUP_HOST,
	GROUP_NONE
};

enum frames_shown {
	FRAMES_ALL,
	FRAMES_SCRIPT, /* all but a runtime's own frames between script frames */
	FRAMES_NATIVE,
};

/* Whether threads go by their command lines, and not by their names. */
static inline bool group_is_by_command(enum group_key key)
{
	return key == GROUP_CMDLINE || key == GROUP_TREE;
}

/* Zeroed options keep everything.  A query borrows the globs. */
struct query_options {
	enum group_key group;
	bool on_cpu, off_cpu, no_idle;
	glob_list threads, focus, ignore, scope;
	bool lines, waits, blame, wakers, kernel;
	int gain_percent;   /* of --gain, or 0 */
	glob_list progress; /* the threads that it is about */
	enum frames_shown frames;
	bool frames_chosen; /* by the user, so for_people does not change them */
	bool for_people;    /* FRAMES_SCRIPT, and threads go by their runtimes' names */
	bool mark_guesses;  /* for people: an inferred link reads "[behind:THREAD (probably)]" */
};

enum path_step_kind {
	PATH_GROUP,    /* a root that --group made */
	PATH_FRAME,    /* a function or a marker, in user space or the kernel */
	PATH_WAIT,     /* [wait:...] */
	PATH_RESOURCE, /* [on:...] */
	PATH_BLOCKER,  /* [behind:...] or [woken by:...] */
};

struct path_step {
	label_id label;
	enum path_step_kind kind;
	frame_id frame; /* for PATH_FRAME */
};

/* One line of a folded file, root first: group, frames, kernel frames, wait, resource, blamed thread. */
struct path {
	ARRAY(struct path_step) steps;
	size_t group_count; /* the steps that --group made */
	size_t own_count;   /* the steps before the first PATH_BLOCKER */
};

struct query *query_create(const struct profile *profile, const struct query_options *options);
void query_destroy(struct query *query);

const struct profile *query_profile(const struct query *query);
const struct query_options *query_options(const struct query *query);

/* Whether the filters keep this thread's time in this activity. */
bool query_keeps(struct query *query, thread_id thread, activity_id activity);

/* All the time that the filters keep. */
int64_t query_total_us(struct query *query);

/* The path lasts until the next call. */
const struct path *query_path(struct query *query, thread_id thread, activity_id activity);

/* The step that gets the self time: the path's own innermost frame, or else its group.  May be NULL. */
const struct path_step *path_self(const struct path *path);

/* "[wait:futex]"; 0 for running time. */
label_id query_wait_label(struct query *query, activity_id activity);

/* The resource of a wait, or else "lock (FUNCTION)" for a lock that only its stack shows; 0 if unknown. */
label_id query_awaited(struct query *query, activity_id activity);

/* Whether --scope matches any frame of the profile. */
bool query_scope_matches(struct query *query);

label_id query_frame_label(struct query *query, frame_id frame);
enum frame_class query_frame_class(struct query *query, frame_id frame);
enum name_cue query_cue(struct query *query, frame_id frame);

/* The name that the thread goes by: the kernel's or its runtime's. */
string_id query_thread_name(const struct query *query, thread_id thread);

/* Any of the profile's strings, made safe to print. */
label_id query_string_label(struct query *query, string_id string);

/* The label with this text, which must be safe to print. */
label_id query_label(struct query *query, const char *text);

/* The text lasts as long as the query. */
const char *query_text(const struct query *query, label_id label);

static inline const char *query_string_text(struct query *query, string_id string)
{
	return query_text(query, query_string_label(query, string));
}

/* The label of `query` that has the same text as a label of `from`. */
static inline label_id query_import_label(struct query *query, const struct query *from, label_id label)
{
	return from == query ? label : query_label(query, query_text(from, label));
}

enum activity_class query_class(struct query *query, activity_id activity);

static inline enum category query_category(struct query *query, activity_id activity)
{
	return category_of(query_class(query, activity));
}

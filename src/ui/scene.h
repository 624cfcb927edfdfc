/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What all views show: the figures as of the last refresh, the user's settings,
 * and the rows that those select.  All of it needs the profile's lock.
 */
#pragma once

#include "analysis/tree.h"
#include "ui/history.h"
#include "ui/paths.h"
#include "ui/prompt.h"

enum scene_states { STATES_ALL, STATES_RUNNING, STATES_WAITING, STATES_COUNT };

struct settings {
	enum scene_states states;
	bool recent, parked, plumbing, lines, inverted;
	bool narrowed; /* to `lane` */
	uint32_t lane;
	struct prompt filter;
};

/* How deeply a thread is parked: not at all, waking now and then for a moment, or in a single wait. */
enum rest { REST_NONE, REST_DOZING, REST_UNBROKEN };

/* A lane's time in the window, in whatever state. */
struct lane_time {
	int64_t us, category_us[CATEGORY_COUNT];
	struct total heaviest;
	enum rest rest;
	bool hidden, deadlocked;
};

/* What the user opened, for the page that shows it. */
struct subject {
	enum {
		SUBJECT_FUNCTION,
		SUBJECT_LANE,
		SUBJECT_CALL,
		SUBJECT_RESOURCE,
		SUBJECT_STALL,
		SUBJECT_DEADLOCK
	} kind;
	uint32_t id;	      /* a frame, a lane, a stall's thread, or a cycle */
	activity_id activity; /* the stall's, or any with that call and resource */
};

struct scene {
	struct profile *profile;
	struct query *query; /* has all the labels; its own are without lines */
	struct query *sieve; /* applies the command line's filters */
	struct paths *paths;
	struct insights *insights;
	struct figures figures;
	struct settings settings;
	struct subject subject;
	struct transcript *transcript; /* NULL without a launched command */
	bool ended;

	/* Set by scene_select.  The filter is left to the views. */
	total_list rows;
	int64_t us;			     /* of the rows */
	int64_t category_us[CATEGORY_COUNT]; /* of their threads, in whatever state */
	ARRAY(struct lane_time) lane_times;
	size_t shown_lanes, hidden_lanes;
	bool goroutines;

	/* The scene's own: */
	struct query *lined;
	activity_id judged; /* the first whose wait the gist has not seen */
	struct history *history;
	ARRAY(uint8_t) matches; /* by label */
};

void scene_init(struct scene *scene, struct profile *profile);
void scene_deinit(struct scene *scene);

/* Takes the filters and the first settings.  Call it once, before scene_select. */
void scene_focus(struct scene *scene, const struct query_options *options);

/* Call it after any change to the figures or the settings. */
void scene_select(struct scene *scene);

static inline uint32_t scene_lane_of(const struct scene *scene, thread_id thread)
{
	return scene->figures.lane_of.items[thread];
}

bool scene_shows_lane(const struct scene *scene, uint32_t lane);

/* paths_get, as the settings say. */
const struct path *scene_path(struct scene *scene, thread_id thread, activity_id activity);

/* Of a path, the innermost frame that is the program's own.  If none is, or all are shown, path_self. */
const struct path_step *scene_own_step(struct scene *scene, const struct path *path);

/* A new tree of the rows that match the filter, inverted if the settings say so. */
struct tree *scene_tree(struct scene *scene, unsigned flags);

/* Changes when the settings give such a tree other nodes. */
static inline unsigned scene_tree_shape(const struct scene *scene)
{
	return (unsigned)(scene->settings.inverted | scene->settings.lines << 1 |
			  scene->settings.plumbing << 2);
}

/*
 * Whether there is no filter, or it occurs in: a text; a label; a wait's call, its resource or the name
 * of the thread behind it; those or a path's own steps.
 */
bool scene_text_matches(const struct scene *scene, const char *text);
bool scene_label_matches(struct scene *scene, label_id label);
bool scene_wait_matches(struct scene *scene, activity_id activity);
bool scene_row_matches(struct scene *scene, thread_id thread, activity_id activity);

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What all views draw from: the history as of the last refresh, the user's settings, and the totals that
 * those settings select.  Use it only within a PROFILE_READING scope.
 */
#pragma once

#include "analysis/tree.h"
#include "ui/conclusions.h"
#include "ui/paths.h"
#include "ui/prompt.h"

enum state_filter { SHOW_ALL, SHOW_RUNNING, SHOW_WAITING, STATE_FILTER_COUNT };

struct model_settings {
	enum state_filter states;
	bool recent, show_idle, all_frames, lines, inverted;
	bool one_thread; /* only the thread at `thread_index` is shown */
	uint32_t thread_index;
	struct prompt filter;
};

/* One thread's time in the period shown, both running and waiting. */
struct thread_stats {
	const struct thread_history *history;
	int64_t us, category_us[CATEGORY_COUNT];
	struct total heaviest;
	bool idle, deadlocked;
	bool hidden; /* for being idle */
	bool shown;  /* its time is in `totals`: it is not hidden, or is the one thread chosen */
};

/* The row on which the user pressed Enter, for the page that opens. */
struct drilldown {
	enum {
		DRILL_FUNCTION,
		DRILL_THREAD,
		DRILL_REASON,
		DRILL_RESOURCE,
		DRILL_STALL,
		DRILL_DEADLOCK,
		DRILL_FINDINGS
	} kind;
	uint32_t id;	      /* a frame, a thread's index, a stall's thread id, or a deadlock's cycle */
	activity_id activity; /* the stall's; or any activity with the chosen reason and resource */
};

struct model {
	struct profile *profile;
	struct query *query;	    /* makes every label that the views show */
	struct query *filter_query; /* `query` or `line_query`: applies the command line's filters */
	struct paths *paths;
	struct history_data data;
	struct conclusions conclusions;
	struct model_settings settings;
	struct drilldown drilldown;
	struct transcript *transcript; /* NULL without a launched command */
	bool ended;

	/* Set by model_update.  The typed filter has not been applied: each view does that in its own way. */
	total_list totals;
	int64_t us;				 /* the sum of `totals` */
	int64_t category_us[CATEGORY_COUNT];	 /* of the threads shown, both running and waiting */
	ARRAY(struct thread_stats) thread_stats; /* indexed like data.threads */
	size_t shown_threads, hidden_threads;
	const char *task_noun; /* "goroutine", say, if a runtime's tasks are shown; otherwise NULL */

	/* Private to model.c: */
	struct query *line_query; /* like `query`, with line numbers in its labels */
	struct history *history;
	ARRAY(uint8_t) matches; /* by label: whether it matches the typed filter */
};

void model_init(struct model *model, struct profile *profile);
void model_deinit(struct model *model);

/* Takes the command line's filters and initial settings.  Call it once, before model_update. */
void model_set_query(struct model *model, const struct query_options *options);

/* Recomputes the conclusions.  It costs several times as much as model_update, which has to follow. */
void model_analyse(struct model *model);

/* Recomputes the totals shown.  Call it after any change to `data` or `settings`. */
void model_update(struct model *model);

static inline uint32_t model_thread_index(const struct model *model, thread_id thread)
{
	return model->data.index_of.items[thread];
}

static inline struct thread_stats *model_stats(const struct model *model, thread_id thread)
{
	return &model->thread_stats.items[model_thread_index(model, thread)];
}

static inline bool model_has_filter(const struct model *model)
{
	return model->settings.filter.text[0];
}

/* The noun for a THREAD_TASKS entry's tasks: its name, or "task" if earlier ones had another, `so_far`. */
const char *model_task_noun(const struct model *model, const struct thread *tasks, const char *so_far);

/* paths_get, with line numbers and system frames as the settings say. */
const struct path *model_path(struct model *model, thread_id thread, activity_id activity);

/* The path's innermost frame in the program's own code.  If it has none, or with `all_frames`, path_self. */
const struct path_step *model_own_step(struct model *model, const struct path *path);

/* If the step is a function without a name, its nearest caller that has one; otherwise 0. */
label_id model_named_caller(struct model *model, const struct path *path, const struct path_step *step);

/* What a wait is for: the peers that a poll has requests out to, or else query_awaited. */
label_id model_awaited(const struct model *model, activity_id id);

/*
 * Replaces `*tree` with one of the totals that match the filter, inverted if the settings say so.  Returns
 * whether the settings that shape its nodes have changed, and keeps them in `*shape` for the next call.
 */
bool model_rebuild_tree(struct model *model, struct tree **tree, unsigned flags, unsigned *shape);

/*
 * Whether the typed filter occurs in something; true if there is no filter.  A wait matches by its reason,
 * its resource or its blocker's name.  An activity matches by those, or by its thread's own frames.
 */
bool model_text_matches(const struct model *model, const char *text);
bool model_label_matches(struct model *model, label_id label);
bool model_wait_matches(struct model *model, activity_id activity);
bool model_activity_matches(struct model *model, thread_id thread, activity_id activity);

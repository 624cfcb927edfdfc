/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/scene.h"

#include <string.h>

#include "profile/memo.h"

enum { MATCH_UNKNOWN, MATCH_NO, MATCH_YES };

/* A thread that dozes spends at most this part of its time on anything else. */
enum { DOZING_ONE_IN = 100 };

/* How far behind the others a live thread's spans can be. */
#define LAG_US (1000 * US_PER_MS)

void scene_init(struct scene *scene, struct profile *profile)
{
	*scene = (struct scene){ .profile = profile, .history = history_create(profile) };
}

void scene_focus(struct scene *scene, const struct query_options *options)
{
	struct query_options own = *options;

	scene->settings.lines = options->lines;
	if (options->on_cpu != options->off_cpu)
		scene->settings.states = options->on_cpu ? STATES_RUNNING : STATES_WAITING;
	own.on_cpu = own.off_cpu = own.lines = false;
	own.waits = true;
	scene->query = query_create(scene->profile, &own);
	own.lines = true;
	scene->lined = query_create(scene->profile, &own);
	scene->sieve = options->lines ? scene->lined : scene->query;
	scene->insights = insights_create(scene->query);
	scene->paths = paths_create(scene->query, scene->lined, scene->insights);
}

void scene_deinit(struct scene *scene)
{
	array_deinit(&scene->matches);
	array_deinit(&scene->lane_times);
	array_deinit(&scene->rows);
	figures_deinit(&scene->figures);
	history_destroy(scene->history);
	paths_destroy(scene->paths);
	insights_destroy(scene->insights);
	query_destroy(scene->lined);
	query_destroy(scene->query);
}

struct watch {
	int64_t us, longest_us;
	activity_id longest;
	int64_t there_us; /* at the stack of the longest wait */
	int64_t blamed_us;
};

/* A timer, a signal from another thread, or a new connection: no answer that the thread has asked for. */
static bool awaits_no_answer(struct scene *scene, activity_id id)
{
	static const char *const peers[] = { "*tcp*", "*udp*", "*unix*", "*socket*", NULL };
	const char *resource =
		profile_string(scene->profile, profile_activity(scene->profile, id)->resource.label);

	return query_category(scene->query, id) == CATEGORY_SLEEP || text_glob("*listen *", resource) ||
	       (text_glob("any of *", resource) && !glob_any(peers, resource));
}

/*
 * To rest, a thread must have been there for much of the run and still be, and not be held up.
 * The window plays no part: a stall must not fade from view.
 */
static enum rest judge_rest(struct scene *scene, const struct lane *lane, const struct watch *watch)
{
	const struct figures *figures = &scene->figures;

	if (!watch->longest_us || watch->us < (figures->end_us - figures->since_us) / 2 - LAG_US ||
	    (!lane->now && lane->end_us < figures->end_us - LAG_US) ||
	    profile_thread_overlaps(scene->profile, lane->thread) ||
	    insights_wait(scene->insights, lane->thread, watch->longest) == WAIT_CONTENDED)
		return REST_NONE;
	if (watch->longest_us >= watch->us / 10 * 9)
		return REST_UNBROKEN;
	if (watch->there_us < watch->us - watch->us / DOZING_ONE_IN ||
	    watch->blamed_us > watch->us / DOZING_ONE_IN)
		return REST_NONE;
	return awaits_no_answer(scene, watch->longest) ? REST_DOZING : REST_NONE;
}

static void watch_lanes(struct scene *scene, struct watch *watches)
{
	array_each(total, &scene->figures.whole) {
		struct watch *watch = &watches[scene_lane_of(scene, total->thread)];

		watch->us += total->us;
		if (total->longest_wait_us > watch->longest_us) {
			watch->longest_us = total->longest_wait_us;
			watch->longest = total->activity;
		}
	}
	array_each(total, &scene->figures.whole) {
		struct watch *watch = &watches[scene_lane_of(scene, total->thread)];
		const struct activity *activity = profile_activity(scene->profile, total->activity);

		if (activity->state != STATE_RUNNING &&
		    activity->stack == profile_activity(scene->profile, watch->longest)->stack)
			watch->there_us += total->us;
		if (activity->blocker && query_category(scene->query, total->activity) != CATEGORY_SLEEP)
			watches[scene_lane_of(scene, activity->blocker)].blamed_us += total->us;
	}
}

static void judge_lanes(struct scene *scene)
{
	const struct figures *figures = &scene->figures;
	AUTO_FREE struct watch *watches = xcalloc(figures->lanes.count, sizeof(*watches));

	watch_lanes(scene, watches);
	array_each(member, &figures->deadlocks)
		scene->lane_times.items[scene_lane_of(scene, member->thread)].deadlocked = true;
	for (size_t i = 0; i < figures->lanes.count; i++)
		if (!scene->lane_times.items[i].deadlocked)
			scene->lane_times.items[i].rest =
				judge_rest(scene, &figures->lanes.items[i], &watches[i]);
}

/* Leaves in the rows all that the query keeps of the window. */
static void time_lanes(struct scene *scene)
{
	const total_list *window = scene->settings.recent ? &scene->figures.recent : &scene->figures.whole;

	scene->rows.count = 0;
	array_reserve(&scene->rows, window->count);
	array_each(total, window) {
		struct lane_time *time = &scene->lane_times.items[scene_lane_of(scene, total->thread)];

		if (total->us <= 0 || !query_keeps(scene->sieve, total->thread, total->activity))
			continue;
		time->us += total->us;
		time->category_us[query_category(scene->query, total->activity)] += total->us;
		if (total->us > time->heaviest.us)
			time->heaviest = *total;
		scene->rows.items[scene->rows.count++] = *total;
	}
}

/* The least restful are always shown: if every thread is parked, that is the news. */
static void hide_parked(struct scene *scene)
{
	enum rest least = REST_UNBROKEN;

	array_each(time, &scene->lane_times)
		if (time->us)
			least = MIN(least, time->rest);
	array_each(time, &scene->lane_times)
		time->hidden = time->us && time->rest > least && !scene->settings.parked;
}

bool scene_shows_lane(const struct scene *scene, uint32_t lane)
{
	return scene->settings.narrowed ? lane == scene->settings.lane :
					  !scene->lane_times.items[lane].hidden;
}

static void count_lanes(struct scene *scene)
{
	memset(scene->category_us, 0, sizeof(scene->category_us));
	scene->shown_lanes = scene->hidden_lanes = 0;
	scene->goroutines = false;
	for (uint32_t lane = 0; lane < scene->lane_times.count; lane++) {
		const struct lane_time *time = &scene->lane_times.items[lane];
		thread_id thread = scene->figures.lanes.items[lane].thread;

		scene->hidden_lanes += time->hidden;
		if (!time->us || !scene_shows_lane(scene, lane))
			continue;
		scene->shown_lanes++;
		scene->goroutines |= profile_thread(scene->profile, thread)->flags & THREAD_GOROUTINES;
		for (enum category category = 0; category < CATEGORY_COUNT; category++)
			scene->category_us[category] += time->category_us[category];
	}
}

static void keep_shown_rows(struct scene *scene)
{
	enum scene_states states = scene->settings.states;
	size_t kept = 0;

	scene->us = 0;
	array_each(row, &scene->rows) {
		bool running = profile_activity(scene->profile, row->activity)->state == STATE_RUNNING;

		if (scene_shows_lane(scene, scene_lane_of(scene, row->thread)) &&
		    states != (running ? STATES_WAITING : STATES_RUNNING)) {
			scene->us += row->us;
			scene->rows.items[kept++] = *row;
		}
	}
	scene->rows.count = kept;
}

/* A little at each refresh, so that the first look at the stalls does not pay for the whole run. */
static void judge_new_waits(struct scene *scene)
{
	for (; scene->judged < scene->profile->activities.count; scene->judged++)
		insights_wait(scene->insights, 0, scene->judged);
}

void scene_select(struct scene *scene)
{
	scene->matches.count = scene->lane_times.count = 0;
	array_resize(&scene->lane_times, scene->figures.lanes.count);
	judge_new_waits(scene);
	judge_lanes(scene);
	time_lanes(scene);
	hide_parked(scene);
	count_lanes(scene);
	keep_shown_rows(scene);
}

const struct path *scene_path(struct scene *scene, thread_id thread, activity_id activity)
{
	return paths_get(scene->paths, thread, activity,
			 (scene->settings.lines ? PATHS_LINES : 0) |
				 (scene->settings.plumbing ? 0 : PATHS_TRIMMED));
}

const struct path_step *scene_own_step(struct scene *scene, const struct path *path)
{
	for (size_t i = path->own_count; !scene->settings.plumbing && i-- > path->group_count;) {
		const struct path_step *step = &path->steps.items[i];

		if (step->kind == PATH_FRAME && !paths_is_plumbing(scene->paths, step->frame) &&
		    !(profile_frame(scene->profile, step->frame)->flags & FRAME_MARKER))
			return step;
	}
	return path_self(path);
}

bool scene_text_matches(const struct scene *scene, const char *text)
{
	return !scene->settings.filter.text[0] || strcasestr(text, scene->settings.filter.text);
}

bool scene_label_matches(struct scene *scene, label_id label)
{
	uint8_t *match = memo_at(&scene->matches, label);

	if (*match == MATCH_UNKNOWN)
		*match = scene_text_matches(scene, query_text(scene->query, label)) ? MATCH_YES : MATCH_NO;
	return *match == MATCH_YES;
}

bool scene_wait_matches(struct scene *scene, activity_id id)
{
	const struct activity *activity = profile_activity(scene->profile, id);
	string_id behind = profile_thread(scene->profile, activity->blocker)->name;

	return scene_label_matches(scene, query_string_label(scene->query, activity->reason)) ||
	       scene_label_matches(scene, query_awaited(scene->query, id)) ||
	       scene_label_matches(scene, query_string_label(scene->query, behind));
}

static bool path_matches(struct scene *scene, const struct path *path, activity_id activity)
{
	for (size_t i = 0; i < path->own_count; i++)
		if (scene_label_matches(scene, path->steps.items[i].label))
			return true;
	return scene_wait_matches(scene, activity);
}

bool scene_row_matches(struct scene *scene, thread_id thread, activity_id activity)
{
	return !scene->settings.filter.text[0] ||
	       path_matches(scene, scene_path(scene, thread, activity), activity);
}

struct tree *scene_tree(struct scene *scene, unsigned flags)
{
	bool inverted = scene->settings.inverted;
	struct tree *tree = tree_create(scene->query, inverted ? flags | TREE_INVERTED : flags);

	array_each(row, &scene->rows) {
		const struct path *path = scene_path(scene, row->thread, row->activity);

		if (!scene->settings.filter.text[0] || path_matches(scene, path, row->activity))
			tree_add_steps(tree, path->steps.items,
				       inverted ? path->own_count : path->steps.count,
				       query_category(scene->query, row->activity), row->us);
	}
	return tree;
}

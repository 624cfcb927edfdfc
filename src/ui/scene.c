/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/scene.h"

#include <string.h>

#include "profile/gist.h"
#include "profile/memo.h"

enum { MATCH_UNKNOWN, MATCH_NO, MATCH_YES };

/* How far behind the others a live thread's spans can be. */
#define LAG_US (1000 * US_PER_MS)

void scene_init(struct scene *scene, struct profile *profile)
{
	*scene = (struct scene){ .profile = profile, .ledger = ledger_create(profile) };
}

void scene_focus(struct scene *scene, const struct lens_options *options)
{
	struct lens_options own = *options;

	scene->settings.lines = options->lines;
	if (options->on_cpu != options->off_cpu)
		scene->settings.states = options->on_cpu ? STATES_RUNNING : STATES_WAITING;
	own.on_cpu = own.off_cpu = false;
	own.waits = true;
	for (size_t lines = 0; lines < COUNT_OF(scene->lenses); lines++) {
		own.lines = lines;
		scene->lenses[lines] = lens_create(scene->profile, &own);
	}
	scene->gist = gist_create(scene->lenses[0]);
}

void scene_deinit(struct scene *scene)
{
	array_deinit(&scene->matches);
	array_deinit(&scene->path.steps);
	array_deinit(&scene->lane_times);
	array_deinit(&scene->rows);
	figures_deinit(&scene->figures);
	ledger_destroy(scene->ledger);
	gist_destroy(scene->gist);
	for (size_t i = 0; i < COUNT_OF(scene->lenses) && scene->lenses[i]; i++)
		lens_destroy(scene->lenses[i]);
}

struct watch {
	int64_t us, longest_us;
	activity_id longest;
};

/*
 * A thread is parked if it has been in one wait for nearly all its time, has been there for much of the
 * run and still is, and is not being held up.  The window plays no part: a stall must not fade from view.
 */
static bool is_parked(struct scene *scene, const struct lane *lane, const struct watch *watch)
{
	const struct figures *figures = &scene->figures;

	return watch->longest_us > 0 && watch->longest_us >= watch->us / 10 * 9 &&
	       watch->us >= (figures->end_us - figures->since_us) / 2 - LAG_US &&
	       lane->end_us >= figures->end_us - LAG_US &&
	       !profile_thread(scene->profile, lane->thread)->flags &&
	       gist_wait(scene->gist, lane->thread, watch->longest) != WAIT_HELD;
}

static void judge_lanes(struct scene *scene)
{
	const struct figures *figures = &scene->figures;
	AUTO_FREE struct watch *watches = xcalloc(figures->lanes.count, sizeof(*watches));

	array_each(total, &figures->whole) {
		struct watch *watch = &watches[scene_lane_of(scene, total->thread)];

		watch->us += total->us;
		if (total->longest_wait_us > watch->longest_us)
			*watch = (struct watch){ watch->us, total->longest_wait_us, total->activity };
	}
	array_each(member, &figures->deadlocks)
		scene->lane_times.items[scene_lane_of(scene, member->thread)].deadlocked = true;
	for (size_t i = 0; i < figures->lanes.count; i++)
		scene->lane_times.items[i].parked = !scene->lane_times.items[i].deadlocked &&
						    is_parked(scene, &figures->lanes.items[i], &watches[i]);
}

/* Leaves in the rows all that the lens keeps of the window. */
static void time_lanes(struct scene *scene)
{
	const total_list *window = scene->settings.recent ? &scene->figures.recent : &scene->figures.whole;

	scene->rows.count = 0;
	array_reserve(&scene->rows, window->count);
	array_each(total, window) {
		struct lane_time *time = &scene->lane_times.items[scene_lane_of(scene, total->thread)];

		if (total->us <= 0 || !lens_keeps(scene->lenses[0], total->thread, total->activity))
			continue;
		time->us += total->us;
		time->tone_us[lens_tone(scene->lenses[0], total->activity)] += total->us;
		if (total->us > time->heaviest.us)
			time->heaviest = *total;
		scene->rows.items[scene->rows.count++] = *total;
	}
}

/* If every thread is parked, that is the news. */
static void hide_parked(struct scene *scene)
{
	bool any_active = false;

	array_each(time, &scene->lane_times)
		any_active |= time->us && !time->parked;
	array_each(time, &scene->lane_times)
		time->hidden = time->us && time->parked && any_active && !scene->settings.parked;
}

bool scene_shows_lane(const struct scene *scene, uint32_t lane)
{
	return scene->settings.narrowed ? lane == scene->settings.lane :
					  !scene->lane_times.items[lane].hidden;
}

static void count_lanes(struct scene *scene)
{
	memset(scene->tone_us, 0, sizeof(scene->tone_us));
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
		for (enum tone tone = 0; tone < TONE_COUNT; tone++)
			scene->tone_us[tone] += time->tone_us[tone];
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

void scene_select(struct scene *scene)
{
	scene->lens = scene->lenses[scene->settings.lines];
	scene->matches.count = scene->lane_times.count = 0;
	array_resize(&scene->lane_times, scene->figures.lanes.count);
	judge_lanes(scene);
	time_lanes(scene);
	hide_parked(scene);
	count_lanes(scene);
	keep_shown_rows(scene);
}

bool scene_is_plumbing(struct scene *scene, frame_id frame)
{
	enum frame_role role = frame ? gist_role(scene->gist, frame) : ROLE_OWN;

	return role == ROLE_SYSTEM || role == ROLE_STARTUP;
}

static bool is_user_frame(const struct scene *scene, const struct step *step)
{
	return step->kind == STEP_FRAME &&
	       !(profile_frame(scene->profile, step->frame)->flags & FRAME_KERNEL);
}

static void append_steps(struct path *path, const struct step *first, const struct step *end)
{
	array_reserve(&path->steps, path->steps.count + (size_t)(end - first) + 1);
	memcpy(path->steps.items + path->steps.count, first, (size_t)(end - first) * sizeof(*first));
	path->steps.count += (size_t)(end - first);
}

/* Appends one thread's part of a path.  A stack that is all plumbing stays whole. */
static void append_trimmed(struct scene *scene, const struct step *start, const struct step *end)
{
	const struct step *outer = start, *inner = end;

	while (outer < end && !is_user_frame(scene, outer))
		outer++;
	while (inner > outer && !is_user_frame(scene, inner - 1))
		inner--;

	const struct step *first = outer, *last = inner;

	while (first < last && scene_is_plumbing(scene, first->frame))
		first++;
	while (last > first && scene_is_plumbing(scene, last[-1].frame))
		last--;
	append_steps(&scene->path, start, outer);
	append_steps(&scene->path, first < last ? first : outer, MIN(last + 1, inner));
	append_steps(&scene->path, inner, end);
}

const struct path *scene_path(struct scene *scene, thread_id thread, activity_id activity)
{
	const struct path *whole = lens_path(scene->lens, thread, activity);
	const struct step *step = whole->steps.items + whole->own_count;
	const struct step *end = whole->steps.items + whole->steps.count;

	if (scene->settings.plumbing)
		return whole;
	scene->path.steps.count = 0;
	scene->path.group_count = whole->group_count;
	append_trimmed(scene, whole->steps.items, step);
	scene->path.own_count = scene->path.steps.count;
	while (step < end) {
		const struct step *start = step++;

		while (step < end && step->kind != STEP_BEHIND)
			step++;
		append_trimmed(scene, start, step);
	}
	return &scene->path;
}

const struct step *scene_own_step(struct scene *scene, const struct path *path)
{
	for (size_t i = path->own_count; !scene->settings.plumbing && i-- > path->group_count;) {
		const struct step *step = &path->steps.items[i];

		if (step->kind == STEP_FRAME && !scene_is_plumbing(scene, step->frame) &&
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
		*match = scene_text_matches(scene, lens_text(scene->lens, label)) ? MATCH_YES : MATCH_NO;
	return *match == MATCH_YES;
}

bool scene_wait_matches(struct scene *scene, activity_id id)
{
	const struct activity *activity = profile_activity(scene->profile, id);
	string_id behind = profile_thread(scene->profile, activity->behind)->name;

	return scene_label_matches(scene, lens_string_label(scene->lens, activity->call)) ||
	       scene_label_matches(scene, lens_string_label(scene->lens, activity->resource)) ||
	       scene_label_matches(scene, lens_string_label(scene->lens, behind));
}

static bool path_matches(struct scene *scene, const struct path *path, activity_id activity)
{
	array_each(step, &path->steps)
		if (scene_label_matches(scene, step->label))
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
	struct tree *tree = tree_create(scene->lens, inverted ? flags | TREE_INVERTED : flags);

	array_each(row, &scene->rows) {
		const struct path *path = scene_path(scene, row->thread, row->activity);

		if (path_matches(scene, path, row->activity))
			tree_add_steps(tree, path->steps.items,
				       inverted ? path->own_count : path->steps.count,
				       lens_tone(scene->lenses[0], row->activity), row->us);
	}
	return tree;
}

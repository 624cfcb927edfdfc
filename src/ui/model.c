/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/model.h"

#include <string.h>

#include "profile/memo.h"

enum { FILTER_UNTRIED, FILTER_MISSES, FILTER_MATCHES };

void model_init(struct model *model, struct profile *profile)
{
	*model = (struct model){ .profile = profile, .history = history_create(profile) };
}

void model_set_query(struct model *model, const struct query_options *options)
{
	struct query_options own = *options;

	model->settings.lines = options->lines;
	if (options->on_cpu != options->off_cpu)
		model->settings.states = options->on_cpu ? SHOW_RUNNING : SHOW_WAITING;
	own.on_cpu = own.off_cpu = own.lines = false;
	own.waits = own.for_people = own.mark_guesses = true;
	model->query = query_create(model->profile, &own);
	own.lines = true;
	model->line_query = query_create(model->profile, &own);
	model->filter_query = options->lines ? model->line_query : model->query;
	model->paths = paths_create(model->query, model->line_query);
}

void model_deinit(struct model *model)
{
	array_deinit(&model->matches);
	array_deinit(&model->thread_stats);
	array_deinit(&model->totals);
	history_data_deinit(&model->data);
	history_destroy(model->history);
	paths_destroy(model->paths);
	conclusions_deinit(&model->conclusions);
	query_destroy(model->line_query);
	query_destroy(model->query);
}

void model_analyse(struct model *model)
{
	conclusions_update(&model->conclusions, model->filter_query, &model->data, model->settings.recent);
}

static void mark_threads(struct model *model)
{
	array_each(member, &model->data.deadlocks)
		model_stats(model, member->thread)->deadlocked = true;
	for (size_t i = 0; i < model->data.threads.count; i++) {
		struct thread_stats *stats = &model->thread_stats.items[i];

		stats->history = &model->data.threads.items[i];
		stats->idle = !stats->deadlocked && i < model->conclusions.idle.count &&
			      model->conclusions.idle.items[i];
	}
}

/* Fills `totals` with what the command line's filters keep of the period shown, and sums it by thread. */
static void sum_threads(struct model *model)
{
	const total_list *period = model->settings.recent ? &model->data.recent : &model->data.whole;

	model->totals.count = 0;
	array_reserve(&model->totals, period->count);
	array_each(total, period) {
		struct thread_stats *stats = model_stats(model, total->thread);

		if (total->us <= 0 || !query_keeps(model->filter_query, total->thread, total->activity))
			continue;
		stats->us += total->us;
		stats->category_us[query_category(model->query, total->activity)] += total->us;
		if (total->us > stats->heaviest.us)
			stats->heaviest = *total;
		model->totals.items[model->totals.count++] = *total;
	}
}

/* If all threads are idle, none is hidden. */
static void hide_idle_threads(struct model *model)
{
	bool any_busy = false;

	array_each(stats, &model->thread_stats)
		any_busy |= stats->us && !stats->idle;
	array_each(stats, &model->thread_stats)
		stats->hidden = stats->us && stats->idle && any_busy && !model->settings.show_idle;
}

const char *model_task_noun(const struct model *model, const struct thread *tasks, const char *so_far)
{
	const char *noun = profile_string(model->profile, tasks->name);

	return so_far && so_far != noun ? "task" : noun;
}

static void count_threads(struct model *model)
{
	memset(model->category_us, 0, sizeof(model->category_us));
	model->shown_threads = model->hidden_threads = 0;
	model->task_noun = NULL;
	for (uint32_t index = 0; index < model->thread_stats.count; index++) {
		struct thread_stats *stats = &model->thread_stats.items[index];
		const struct thread *thread = profile_thread(model->profile, stats->history->id);

		stats->shown =
			model->settings.one_thread ? index == model->settings.thread_index : !stats->hidden;
		model->hidden_threads += stats->hidden;
		if (!stats->us || !stats->shown)
			continue;
		model->shown_threads++;
		if (thread->flags & THREAD_TASKS)
			model->task_noun = model_task_noun(model, thread, model->task_noun);
		for (enum category category = 0; category < CATEGORY_COUNT; category++)
			model->category_us[category] += stats->category_us[category];
	}
}

static void keep_shown_totals(struct model *model)
{
	enum state_filter states = model->settings.states;
	size_t kept = 0;

	model->us = 0;
	array_each(total, &model->totals) {
		bool running = profile_activity(model->profile, total->activity)->state == STATE_RUNNING;

		if (model_stats(model, total->thread)->shown &&
		    states != (running ? SHOW_WAITING : SHOW_RUNNING)) {
			model->us += total->us;
			model->totals.items[kept++] = *total;
		}
	}
	model->totals.count = kept;
}

void model_update(struct model *model)
{
	model->matches.count = model->thread_stats.count = 0;
	array_resize(&model->thread_stats, model->data.threads.count);
	mark_threads(model);
	sum_threads(model);
	hide_idle_threads(model);
	count_threads(model);
	keep_shown_totals(model);
}

const struct path *model_path(struct model *model, thread_id thread, activity_id activity)
{
	return paths_get(model->paths, thread, activity,
			 (model->settings.lines ? PATHS_LINES : 0) |
				 (model->settings.all_frames ? 0 : PATHS_TRIMMED));
}

const struct path_step *model_own_step(struct model *model, const struct path *path)
{
	for (size_t i = path->own_count; !model->settings.all_frames && i-- > path->group_count;) {
		const struct path_step *step = &path->steps.items[i];

		if (step->kind == PATH_FRAME && !paths_is_system_frame(model->paths, step->frame) &&
		    !(profile_frame(model->profile, step->frame)->flags & FRAME_MARKER))
			return step;
	}
	return path_self(path);
}

label_id model_named_caller(struct model *model, const struct path *path, const struct path_step *step)
{
	if (step->kind != PATH_FRAME || query_frame_class(model->query, step->frame) != FRAME_CLASS_UNNAMED)
		return 0;
	while (step-- > path->steps.items + path->group_count)
		if (frame_class_is_named_own(query_frame_class(model->query, step->frame)))
			return step->label;
	return 0;
}

label_id model_awaited(const struct model *model, activity_id id)
{
	string_id pending = profile_activity(model->profile, id)->resource.pending;

	return pending ? query_string_label(model->query, pending) : query_awaited(model->query, id);
}

bool model_text_matches(const struct model *model, const char *text)
{
	return !model_has_filter(model) || strcasestr(text, model->settings.filter.text);
}

bool model_label_matches(struct model *model, label_id label)
{
	uint8_t *match = memo_at(&model->matches, label);

	if (*match == FILTER_UNTRIED)
		*match = model_text_matches(model, query_text(model->query, label)) ? FILTER_MATCHES :
										      FILTER_MISSES;
	return *match == FILTER_MATCHES;
}

bool model_wait_matches(struct model *model, activity_id id)
{
	const struct activity *activity = profile_activity(model->profile, id);
	string_id blocker = query_thread_name(model->query, activity->blocker);

	return model_label_matches(model, query_string_label(model->query, activity->reason)) ||
	       model_label_matches(model, model_awaited(model, id)) ||
	       model_label_matches(model, query_string_label(model->query, blocker));
}

static bool path_matches(struct model *model, const struct path *path, activity_id activity)
{
	for (size_t i = 0; i < path->own_count; i++)
		if (model_label_matches(model, path->steps.items[i].label))
			return true;
	return model_wait_matches(model, activity);
}

bool model_activity_matches(struct model *model, thread_id thread, activity_id activity)
{
	return !model_has_filter(model) || path_matches(model, model_path(model, thread, activity), activity);
}

bool model_rebuild_tree(struct model *model, struct tree **tree, unsigned flags, unsigned *shape)
{
	bool inverted = model->settings.inverted;
	unsigned old_shape = *shape;

	*shape = (unsigned)(inverted | model->settings.lines << 1 | model->settings.all_frames << 2);
	tree_destroy(*tree);
	*tree = tree_create(model->query, inverted ? flags | TREE_INVERTED : flags);
	array_each(total, &model->totals) {
		const struct path *path = model_path(model, total->thread, total->activity);

		if (!model_has_filter(model) || path_matches(model, path, total->activity))
			tree_add_steps(*tree, path->steps.items,
				       inverted ? path->own_count : path->steps.count,
				       query_category(model->query, total->activity), total->us);
	}
	return *shape != old_shape;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/gain/costs.h"

/* A kind may have few samples, so its shares are smoothed towards its thread's, with this weight. */
#define PRIOR_SAMPLES 1.0

#define ALL_COSTS UINT32_MAX

/* The time in a function under a caller.  With a caller of 0, all of its time. */
struct call_time {
	label_id function, caller; /* the key */
	int64_t us;
};

/* The weight of a cost's samples, or of ALL_COSTS, in a kind or in a thread's running or sleep. */
struct cost_weight {
	uint32_t scope, index, cost, unused; /* the key */
	double weight;
};

/* The scopes.  `index` is that of a kind for the first, and that of a thread for the others. */
enum { IN_KIND, IN_RUNNING, IN_SLEEP };

static int64_t *call_us(struct costs *costs, label_id function, label_id caller)
{
	struct call_time *time = table_put(&costs->call_times, &(struct call_time){ function, caller }, NULL);

	return &time->us;
}

static void add_call_times(struct costs *costs, const struct total *total)
{
	key_frames_find(&costs->frames, costs->breakdown->query, total->thread, total->activity);
	for (size_t i = costs->frames.own; i < costs->frames.steps.count; i++) {
		const struct path_step *step = &costs->frames.steps.items[i];

		*call_us(costs, step->label, 0) += total->us;
		if (i + 1 < costs->frames.steps.count)
			*call_us(costs, step->label, step[1].label) += total->us;
	}
}

/*
 * Whether a function's cost is better named after its caller: it takes most of the caller's time, and it is
 * inlined, has other callers or only waits.
 */
static bool is_helper(struct costs *costs, const struct path_step *step)
{
	struct query *query = costs->breakdown->query;
	int64_t us = *call_us(costs, step->label, step[1].label);

	return is_most_of(us, *call_us(costs, step[1].label, 0)) &&
	       (profile_frame(query_profile(query), step->frame)->flags & FRAME_INLINED ||
		!is_most_of(us, *call_us(costs, step->label, 0)) ||
		cue_only_waits(query_cue(query, step->frame)));
}

/* The program's innermost function that is no helper.  No cost moves up to the outermost function. */
static label_id find_function(struct costs *costs, thread_id thread, activity_id activity)
{
	const struct key_frames *frames = &costs->frames;

	key_frames_find(&costs->frames, costs->breakdown->query, thread, activity);

	size_t at = frames->own;

	while (at + 2 < frames->steps.count && is_helper(costs, &frames->steps.items[at]))
		at++;
	return at < frames->steps.count ? frames->steps.items[at].label : 0;
}

/* Whether a wait is for input, which a faster program would get no sooner.  A timer counts as a cost. */
static bool awaits_input(const struct breakdown *breakdown, thread_id thread, activity_id activity)
{
	enum activity_class class = query_class(breakdown->query, activity);

	if (class == CLASS_TIMER)
		return false;
	return class == CLASS_LOCK || class == CLASS_EVENT ||
	       !wait_holds_up_work(idleness_judge(breakdown->idleness, thread, activity));
}

static uint32_t cost_of(struct costs *costs, thread_id thread, activity_id activity)
{
	label_id wait = query_wait_label(costs->breakdown->query, activity);

	if (wait && awaits_input(costs->breakdown, thread, activity))
		return COST_INPUT;

	label_id function =
		find_function(costs, thread, activity) ?: query_label(costs->breakdown->query, MARKER_OTHER);

	return table_intern(&costs->list, &(struct cost){ function, wait });
}

static void add_weight(struct costs *costs, struct cost_weight added)
{
	((struct cost_weight *)table_put(&costs->weights, &added, NULL))->weight += added.weight;
	added.cost = ALL_COSTS;
	((struct cost_weight *)table_put(&costs->weights, &added, NULL))->weight += added.weight;
}

static double weight_of(const struct costs *costs, uint32_t scope, uint32_t index, uint32_t cost)
{
	const struct cost_weight *found =
		table_find(&costs->weights, &(struct cost_weight){ scope, index, cost });

	return found ? found->weight : 0;
}

/* A thread's running is known from the whole run, but which of its waits are sleeps only from the trace. */
static void add_running(struct costs *costs, const struct total *total)
{
	const struct wake_graph *graph = costs->graph;
	const struct graph_thread *thread =
		table_find(&graph->threads, &profile_thread(graph->profile, total->thread)->serial);

	if (thread && profile_activity(graph->profile, total->activity)->state == STATE_RUNNING)
		add_weight(costs, (struct cost_weight){ IN_RUNNING, table_index(&graph->threads, thread),
							cost_of(costs, total->thread, total->activity),
							.weight = (double)total->us });
}

static void add_sample(struct costs *costs, const struct graph_sample *sample)
{
	const struct piece_kind *kind = wake_graph_kind(costs->graph, sample->kind);
	uint32_t cost = cost_of(costs, wake_graph_thread(costs->graph, kind->thread)->id, sample->activity);

	((struct cost *)table_at(&costs->list, cost))->samples += sample->weight;
	add_weight(costs, (struct cost_weight){ IN_KIND, sample->kind, cost, .weight = sample->weight });
	if (kind->type == PIECE_SLEEP)
		add_weight(costs,
			   (struct cost_weight){ IN_SLEEP, kind->thread, cost, .weight = sample->weight });
}

void costs_init(struct costs *costs, const struct breakdown *breakdown, const struct wake_graph *graph)
{
	*costs = (struct costs){ breakdown, graph };
	table_init(&costs->list, offsetof(struct cost, samples), sizeof(struct cost));
	table_init(&costs->call_times, offsetof(struct call_time, us), sizeof(struct call_time));
	table_init(&costs->weights, offsetof(struct cost_weight, weight), sizeof(struct cost_weight));
	table_intern(&costs->list, &(struct cost){ 0 });
	table_each(const struct total, total, &graph->profile->totals)
		add_call_times(costs, total);
	table_each(const struct total, total, &graph->profile->totals)
		add_running(costs, total);
	array_each(sample, &graph->samples)
		add_sample(costs, sample);
}

void costs_deinit(struct costs *costs)
{
	table_deinit(&costs->weights);
	table_deinit(&costs->call_times);
	table_deinit(&costs->list);
	array_deinit(&costs->frames.steps);
}

void costs_get_shares(const struct costs *costs, uint32_t cost, double *shares)
{
	shares[0] = 0;
	for (uint32_t i = 1; i < costs->graph->kinds.count; i++) {
		const struct piece_kind *kind = wake_graph_kind(costs->graph, i);
		uint32_t scope = kind->type == PIECE_SLEEP ? IN_SLEEP : IN_RUNNING;
		double all = weight_of(costs, scope, kind->thread, ALL_COSTS);
		double prior = all > 0 ? weight_of(costs, scope, kind->thread, cost) / all :
					 scope == IN_SLEEP && cost == COST_INPUT;

		shares[i] = (weight_of(costs, IN_KIND, i, cost) + PRIOR_SAMPLES * prior) /
			    (weight_of(costs, IN_KIND, i, ALL_COSTS) + PRIOR_SAMPLES);
	}
}

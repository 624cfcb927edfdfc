/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/gain/gain.h"

#include <math.h>

#include "analysis/gain/costs.h"
#include "analysis/gain/critical_path.h"
#include "base/clock.h"

enum { MAX_PATHS = 32, MAX_CANDIDATES = 64, MAX_GAINS = 12, LINKING_PASSES = 4, MIN_SAMPLES = 20 };

/* The model does not hold past these shares of the critical path. */
#define MAX_INPUT_SHARE 0.2
#define MAX_CPU_WAIT_SHARE 0.4
#define MAX_SPINNING_SHARE 0.2

/* A thread that runs less than this share of the busiest one's time is no measure of progress. */
#define MINOR_THREAD 0.2

/* A thread is linked by this share of the path, or of the wakeups of a thread that measures progress. */
#define LINKED_ON_PATH 0.2
#define LINKED_WAKEUPS 0.1

/* A thread that is runnable for this share of the traced time counts as never waiting. */
#define ALWAYS_RUNNABLE 0.95

/* A cost is listed if it has this share of the critical path, or of all the work. */
#define NOTABLE_ON_PATH 0.02
#define NOTABLE_WORK 0.05

/* Frames that show a scheduler of tasks, and frames that show a thread that spins. */
static const char *const task_schedulers[] = { "runtime.goexit*",	    "runtime.mcall",
					       "*tokio::runtime::*",	    "asyncio.*._run_once",
					       "java.lang.VirtualThread.*", NULL };
static const char *const spin_functions[] = { "*sched_yield", "*pthread_spin_lock", NULL };

struct gain_model {
	const struct breakdown *breakdown;
	struct wording *wording;
	struct wake_graph graph;
	struct costs costs;
	struct critical_path path;
	bool *progress, *linked; /* by thread */
	double *shares;		 /* by kind */
};

#define SAY(...) wording_format(model->wording, __VA_ARGS__)

static int to_percent(double share)
{
	return (int)lround(100 * share);
}

static string_id name_of(const struct gain_model *model, const struct graph_thread *thread)
{
	return query_thread_name(model->breakdown->query, thread->id);
}

static bool matches_progress(const struct gain_model *model, const struct graph_thread *thread)
{
	const struct profile *profile = model->graph.profile;
	const glob_list *globs = &query_options(model->breakdown->query)->progress;

	return !globs->count || glob_list_matches(globs, profile_string(profile, name_of(model, thread))) ||
	       glob_list_matches(globs, profile_string(profile, profile_thread(profile, thread->id)->name));
}

/* The busiest of the threads that --progress names; without it, of those with the busiest one's name. */
static const char *choose_progress(struct gain_model *model)
{
	const struct table *threads = &model->graph.threads;
	bool by_user = query_options(model->breakdown->query)->progress.count, one_name = true;
	const struct graph_thread *busiest = NULL;
	size_t count = 1;

	table_each(const struct graph_thread, thread, threads)
		if (matches_progress(model, thread) &&
		    thread->running_ns > (busiest ? busiest->running_ns : 0))
			busiest = thread;
	if (!busiest)
		return NULL;
	model->progress[table_index(threads, busiest)] = true;
	table_each(const struct graph_thread, thread, threads) {
		bool same_name = name_of(model, thread) == name_of(model, busiest);

		if (thread == busiest || count == MAX_PATHS ||
		    !(by_user ? matches_progress(model, thread) : same_name) ||
		    thread->running_ns < MINOR_THREAD * busiest->running_ns)
			continue;
		model->progress[table_index(threads, thread)] = true;
		one_name &= same_name;
		count++;
	}
	if (count == 1)
		return wording_thread(model->wording, busiest->id);

	const char *name = query_string_text(model->breakdown->query, name_of(model, busiest));

	return one_name ? SAY("%zu %s threads", count, name) : SAY("%zu threads (%s, ...)", count, name);
}

/* Marks the threads that must also get faster for any gain: those on the path, and those they often wake. */
static void link_threads(struct gain_model *model)
{
	const struct wake_graph *graph = &model->graph;
	double least_wakeups = 0;

	for (uint32_t i = 0; i < graph->threads.count; i++) {
		model->linked[i] =
			model->progress[i] || model->path.thread_ns[i] > LINKED_ON_PATH * model->path.ns;
		if (model->progress[i])
			least_wakeups = MAX(least_wakeups,
					    LINKED_WAKEUPS * (double)wake_graph_thread(graph, i)->wakeups);
	}
	for (int pass = 0; pass < LINKING_PASSES; pass++)
		array_each(piece, &graph->pieces)
			if (piece->waker && model->linked[graph->pieces.items[piece->waker].thread] &&
			    (double)wake_graph_thread(graph, piece->thread)->woken > least_wakeups)
				model->linked[piece->thread] = true;
}

static bool has_frame(const struct profile *profile, stack_id id, const char *const *globs)
{
	for (; id; id = profile_stack(profile, id)->caller) {
		string_id function = profile_frame(profile, profile_stack(profile, id)->frame)->function;

		if (glob_any(globs, profile_string(profile, function)))
			return true;
	}
	return false;
}

/* The share of the linked threads' running time that has such a frame. */
static double share_running_in(const struct gain_model *model, const char *const *globs)
{
	const struct wake_graph *graph = &model->graph;
	double all_us = 1, us = 0;

	table_each(const struct total, total, &graph->profile->totals) {
		const struct activity *activity = profile_activity(graph->profile, total->activity);
		const struct graph_thread *thread =
			table_find(&graph->threads, &profile_thread(graph->profile, total->thread)->serial);

		if (activity->state != STATE_RUNNING || !thread ||
		    !model->linked[table_index(&graph->threads, thread)])
			continue;
		all_us += (double)total->us;
		us += has_frame(graph->profile, activity->stack, globs) ? (double)total->us : 0;
	}
	return us / all_us;
}

/* Whether the path runs through a thread that never waits, while another never waits either. */
static bool may_spin(const struct gain_model *model)
{
	const struct wake_graph *graph = &model->graph;
	double on_path_ns = 0;
	size_t count = 0;

	table_each(const struct graph_thread, thread, &graph->threads) {
		if (thread->running_ns + thread->cpu_wait_ns >= ALWAYS_RUNNABLE * graph->traced_ns &&
		    !thread->woken) {
			on_path_ns += model->path.thread_ns[table_index(&graph->threads, thread)];
			count++;
		}
	}
	return count > 1 && on_path_ns > MAX_SPINNING_SHARE * model->path.ns;
}

/* The share of the traced time for which the path waits for input, or has ended in a wait. */
static double share_of_input(const struct gain_model *model)
{
	costs_get_shares(&model->costs, COST_INPUT, model->shares);

	double busy_ns =
		model->path.ns * (1 - critical_path_saving(&model->path, &model->graph, model->shares));

	return 1 - busy_ns / model->graph.traced_ns;
}

static const char *find_refusal(const struct gain_model *model)
{
	double input = share_of_input(model), cpu_wait = model->path.cpu_wait_ns / MAX(model->path.ns, 1);

	if (share_running_in(model, task_schedulers) > 0.5)
		return "The program's tasks hand work over inside their runtime, where no wake shows it.";
	if (input > MAX_INPUT_SHARE)
		return SAY(
			"The critical path spends %d%% of its time waiting for input, or for something "
			"outside the profile, so faster code would not do more work.  Add load, or profile "
			"the other side too.",
			to_percent(input));
	if (may_spin(model) || share_running_in(model, spin_functions) > MAX_SPINNING_SHARE)
		return "Threads spin, or never wait for each other, so no wake shows what depends on what.  "
		       "If they are independent, their running time tells what is worth making faster.";
	if (cpu_wait > MAX_CPU_WAIT_SHARE)
		return SAY(
			"The program is short of CPUs: the critical path spends %d%% of its time waiting for "
			"one.  Then any running time that is saved helps, and shorter waits may not.",
			to_percent(cpu_wait));
	if (model->graph.samples.count < MIN_SAMPLES)
		return "Too few samples fell in the traced time: run for longer, or raise --rate.";
	return NULL;
}

struct gain_candidate {
	uint32_t cost;
	double on_path, work;
};

static struct gain_candidate weigh_cost(const struct gain_model *model, uint32_t cost)
{
	const struct wake_graph *graph = &model->graph;
	double all_ns = 1, ns = 0;

	costs_get_shares(&model->costs, cost, model->shares);
	for (uint32_t i = 1; i < graph->kinds.count; i++) {
		const struct piece_kind *kind = wake_graph_kind(graph, i);

		if (model->linked[kind->thread]) {
			all_ns += kind->ns;
			ns += kind->ns * model->shares[i];
		}
	}
	return (struct gain_candidate){ cost, critical_path_saving(&model->path, graph, model->shares),
					ns / all_ns };
}

static double gain_percent(double saving)
{
	return 100 * saving / (1 - saving);
}

/* The range runs from one estimate to the other, and is widened by the standard error of the samples. */
static struct gain estimate(const struct gain_model *model, const struct gain_candidate *candidate)
{
	const struct cost *cost = table_at(&model->costs.list, candidate->cost);
	double cut = query_options(model->breakdown->query)->gain_percent / 100.0;
	double error = sqrt((1 - candidate->work) / (cost->samples + 1));

	costs_get_shares(&model->costs, candidate->cost, model->shares);
	for (uint32_t i = 0; i < model->graph.kinds.count; i++)
		model->shares[i] *= cut;

	double by_path = candidate->on_path * cut;
	double by_replay = MIN(critical_path_replay(&model->graph, model->linked, model->shares), cut);
	int low = (int)gain_percent(MIN(by_path, by_replay) * (1 - error));
	int high = (int)lround(gain_percent(MIN(MAX(by_path, by_replay) * (1 + error), cut)));

	return (struct gain){ cost->function,
			      cost->wait,
			      low,
			      MAX(high, low + 1),
			      to_percent(candidate->on_path),
			      to_percent(candidate->work) };
}

/* The high end comes first: it is usually the critical path's, which ranks costs better than the replay. */
static int compare_gains(const void *left, const void *right)
{
	const struct gain *a = left, *b = right;

	return COMPARE(b->high_percent, a->high_percent)	 ?:
		       COMPARE(b->low_percent, a->low_percent)	 ?:
		       COMPARE(b->work_percent, a->work_percent) ?:
								   COMPARE(a->function, b->function);
}

static int compare_samples(const void *left, const void *right)
{
	const struct cost *a = *(const struct cost *const *)left, *b = *(const struct cost *const *)right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a, b);
}

/* Lists the best MAX_GAINS costs, and any other that has a notable share of the work. */
static void list_gains(const struct gain_model *model, struct gains *gains)
{
	ARRAY(const struct cost *) costs = { 0 };
	size_t kept = 0;

	table_each(const struct cost, cost, &model->costs.list)
		if (cost->function)
			array_push(&costs, cost);
	array_sort(&costs, compare_samples);
	for (size_t i = 0; i < MIN(costs.count, MAX_CANDIDATES); i++) {
		struct gain_candidate candidate =
			weigh_cost(model, table_index(&model->costs.list, costs.items[i]));

		if (candidate.on_path >= NOTABLE_ON_PATH || candidate.work >= NOTABLE_WORK)
			array_push(&gains->list, estimate(model, &candidate));
	}
	array_deinit(&costs);
	array_sort(&gains->list, compare_gains);
	array_each(gain, &gains->list)
		if (kept < MAX_GAINS || gain->work_percent >= to_percent(NOTABLE_WORK))
			gains->list.items[kept++] = *gain;
	gains->list.count = kept;
}

static void model_gains(struct gain_model *model, struct gains *gains)
{
	gains->progress = choose_progress(model);
	if (!gains->progress) {
		gains->refusal = query_options(model->breakdown->query)->progress.count ?
					 "--progress matches no thread that ran." :
					 "No thread ran, so the program waits for input.";
		return;
	}
	critical_path_init(&model->path, &model->graph, model->progress);
	costs_init(&model->costs, model->breakdown, &model->graph);
	link_threads(model);
	gains->refusal = find_refusal(model);
	if (!gains->refusal)
		list_gains(model, gains);
	if (!gains->refusal && !gains->list.count)
		gains->refusal = "The critical path is spread over so many functions that none has 2% of it.";
	costs_deinit(&model->costs);
	critical_path_deinit(&model->path);
}

void gains_init(struct gains *gains, const struct breakdown *breakdown, struct wording *wording)
{
	struct gain_model model = { breakdown, wording };
	int64_t method = breakdown->profile->summary.waker_method;

	wake_graph_init(&model.graph, breakdown->profile);
	model.progress = xcalloc(model.graph.threads.count, sizeof(*model.progress));
	model.linked = xcalloc(model.graph.threads.count, sizeof(*model.linked));
	model.shares = xcalloc(model.graph.kinds.count, sizeof(*model.shares));
	*gains = (struct gains){ .traced_us = (int64_t)(model.graph.traced_ns / NS_PER_US) };
	if (gains->traced_us)
		model_gains(&model, gains);
	else if (method == WAKERS_BY_WATCHPOINTS || method == WAKERS_FORBIDDEN)
		gains->refusal =
			"It needs the scheduler's tracepoint, which needs root, outside any container.";
	else
		gains->refusal = "No wakes were traced for it: "
				 "that takes a run made with --gain, on Linux 4.17 or later.";
	free(model.shares);
	free(model.linked);
	free(model.progress);
	wake_graph_deinit(&model.graph);
}

void gains_deinit(struct gains *gains)
{
	array_deinit(&gains->list);
}

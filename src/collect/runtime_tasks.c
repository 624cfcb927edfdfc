/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/runtime_tasks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/token_bucket.h"

/* The share of one CPU that the scans of all processes get together. */
#define SCAN_CPU_SHARE 0.1

/* The most CPU time that one scan may take: in a run, and when it is the only one. */
#define MAX_BUDGET_NS (20 * NS_PER_MS)
#define ONCE_BUDGET_NS (10 * NS_PER_S)

/* For how long the last scan's counts are still used once the process has exited. */
#define LAST_SCAN_US (200 * US_PER_MS)

/* The user is told of a scan that visits no more than one task in this many. */
enum { NOTABLE_SCALE = 4 };

struct task_tally {
	activity_id activity;
	double parked;	  /* how many tasks, by the last scan */
	uint32_t found;	  /* by the scan in progress */
	int64_t taken_us; /* from threads' spans, since the last advance */
	uint64_t taken_samples;
};

/* Whether a thread with this stack is running a task. */
struct stack_verdict {
	stack_id stack;
	bool on_thread;
};

struct runtime_tasks {
	struct runtime_tasks_shared *shared;
	const runtime_list *runtimes;  /* all of the process's */
	const struct runtime *runtime; /* the one whose tasks are counted; NULL before the first scan */
	bool told_of_subset;

	thread_id model; /* a thread of the process, for its names */
	thread_id thread;
	int64_t until_us; /* time is accounted for up to here */
	int64_t scan_us;
	struct token_bucket budget;
	struct table tallies, verdicts;
};

struct runtime_tasks *runtime_tasks_create(struct runtime_tasks_shared *shared,
					   struct unwind_process *process, int64_t start_us)
{
	struct runtime_tasks *tasks = xmalloc(sizeof(*tasks));

	*tasks = (struct runtime_tasks){
		.shared = shared,
		.runtimes = unwind_process_runtimes(process),
		.until_us = start_us,
		.budget.capacity_ns = shared->once ? ONCE_BUDGET_NS : MAX_BUDGET_NS,
	};
	table_init(&tasks->tallies, sizeof(activity_id), sizeof(struct task_tally));
	table_init(&tasks->verdicts, sizeof(stack_id), sizeof(struct stack_verdict));
	return tasks;
}

void runtime_tasks_destroy(struct runtime_tasks *tasks)
{
	if (!tasks)
		return;
	if (tasks->thread && !tasks->shared->once)
		profile_set_status(tasks->shared->profile, tasks->thread, 0, false);
	tasks->shared->scanners -= tasks->runtime != NULL;
	table_deinit(&tasks->tallies);
	table_deinit(&tasks->verdicts);
	free(tasks);
}

static bool is_wanted(const struct runtime_tasks *tasks, const struct runtime *runtime)
{
	const struct runtime_task_ops *ops = runtime->ops->tasks;

	return ops && (!tasks->shared->only_goroutines || strcmp(ops->noun, "goroutine") == 0);
}

static const struct runtime *find_runtime(const struct runtime_tasks *tasks)
{
	array_each(runtime, tasks->runtimes)
		if (is_wanted(tasks, runtime) && runtime->ops->tasks->present(runtime->process))
			return runtime;
	return NULL;
}

bool runtime_tasks_active(const struct runtime_tasks *tasks)
{
	return find_runtime(tasks);
}

void runtime_tasks_observe(struct runtime_tasks *tasks, const struct unwind_result *result, stack_id stack,
			   thread_id thread)
{
	bool added;
	struct stack_verdict *verdict = table_put(&tasks->verdicts, &stack, &added);

	array_each(runtime, tasks->runtimes)
		if (added && is_wanted(tasks, runtime))
			verdict->on_thread |= runtime->ops->tasks->is_on_thread(runtime->process, result);
	tasks->model = thread;
}

/* A stack that was never unwound, such as [running] or [lost], has no verdict and counts as a task's. */
void runtime_tasks_take_span(struct runtime_tasks *tasks, const struct span *span)
{
	stack_id stack = profile_activity(tasks->shared->profile, span->activity)->stack;
	const struct stack_verdict *verdict = table_find(&tasks->verdicts, &stack);

	if (verdict && !verdict->on_thread)
		return;
	struct task_tally *tally = table_put(&tasks->tallies, &span->activity, NULL);

	tally->taken_us += span->weight_us;
	tally->taken_samples += span->samples;
}

static struct task_tally *tally_of(struct runtime_tasks *tasks, const struct runtime_task *parked)
{
	struct profile *profile = tasks->shared->profile;
	struct activity activity = {
		.stack = parked->stack ? symbolizer_stack(tasks->shared->symbolizer, parked->stack) : 0,
		.state = parked->reason ? STATE_BLOCKED : STATE_CPU_WAIT,
		.flags = parked->reason ? ACTIVITY_PARKED : 0,
	};

	if (!parked->stack)
		activity.stack = profile_add_marker(profile, 0, MARKER_LOST);
	activity.reason = profile_add_string(profile, parked->reason);
	activity_id id = profile_add_activity(profile, &activity);

	return table_put(&tasks->tallies, &id, NULL);
}

static void count_parked(void *tasks, const struct runtime_task *parked)
{
	tally_of(tasks, parked)->found++;
}

/* Replaces the last scan's counts by the new ones times `scale`, and returns the sum of the old. */
static double replace_counts(struct runtime_tasks *tasks, double scale)
{
	double before = 0;

	table_each(struct task_tally, tally, &tasks->tallies) {
		before += tally->parked;
		tally->parked = scale * tally->found;
		tally->found = 0;
	}
	return before;
}

static bool is_notable(const struct runtime_tasks *tasks, const struct runtime_scan *result)
{
	if (tasks->shared->once)
		return result->visited < result->population;
	return !tasks->told_of_subset && result->population / MAX(result->visited, 1) >= NOTABLE_SCALE;
}

static void tell_of_subset(struct runtime_tasks *tasks)
{
	struct profile *profile = tasks->shared->profile;

	profile_add_notef(profile,
			  "the parked %ss of process %" PRIu32 " were too many to read%s: their figures "
			  "come from a fair subset, and a rare stack may be missing",
			  tasks->runtime->ops->tasks->noun, profile_thread(profile, tasks->model)->pid,
			  tasks->shared->once ? "" : " each time");
	tasks->told_of_subset = true;
}

/* While the budget is overspent, the counts of the last scan are kept. */
static void scan_if_affordable(struct runtime_tasks *tasks, int64_t now_us)
{
	tasks->budget.rate = SCAN_CPU_SHARE / tasks->shared->scanners;

	int64_t budget_ns = token_bucket_left(&tasks->budget, now_us * NS_PER_US);

	if (budget_ns <= 0)
		return;

	const struct runtime *runtime = tasks->runtime;
	struct runtime_scan result =
		runtime->ops->tasks->scan(runtime->process, budget_ns, count_parked, tasks);

	token_bucket_spend(&tasks->budget, result.cpu_ns);
	if (result.outcome == RUNTIME_SCAN_DONE) {
		replace_counts(tasks, (double)result.population / (double)MAX(result.visited, 1));
		tasks->scan_us = now_us;
		if (is_notable(tasks, &result))
			tell_of_subset(tasks);
	} else if (result.outcome == RUNTIME_SCAN_STUCK) {
		double lost = replace_counts(tasks, 0);

		tally_of(tasks, &(struct runtime_task){ .reason = RUNTIME_UNKNOWN_REASON })->parked = lost;
	} else if (now_us - tasks->scan_us > LAST_SCAN_US) {
		replace_counts(tasks, 0);
	}
}

/* The thread entry for all the tasks.  Each advance makes it anew, as the process may have a new name. */
static thread_id add_pseudo_thread(struct runtime_tasks *tasks)
{
	struct profile *profile = tasks->shared->profile;
	struct thread thread = *profile_thread(profile, tasks->model);

	thread.serial = profile_task_serial(thread.process_serial);
	thread.tid = thread.pid;
	thread.name = profile_add_string(profile, tasks->runtime->ops->tasks->noun);
	thread.runtime_name = 0;
	thread.flags = THREAD_TASKS;
	return profile_add_thread(profile, &thread);
}

/* Adds one span like `model` for each activity, and returns the heaviest. */
static activity_id add_spans(struct runtime_tasks *tasks, struct span model)
{
	/* A reader that saw only some of them would count too few tasks. */
	PROFILE_READING(tasks->shared->profile);
	struct span heaviest = { 0 };

	for (uint32_t i = tasks->tallies.count; i--;) {
		struct task_tally *tally = table_at(&tasks->tallies, i);
		double samples = (double)tally->taken_samples + tally->parked * model.samples;
		struct span span = model;

		span.activity = tally->activity;
		span.weight_us = tally->taken_us + llround(tally->parked * (double)model.length_us);
		span.samples = (uint32_t)llround(MIN(samples, UINT32_MAX));
		if (span.weight_us || span.samples)
			profile_add_span(tasks->shared->profile, &span);
		if (span.weight_us >= heaviest.weight_us)
			heaviest = span;
		*tally = (struct task_tally){ .activity = tally->activity, .parked = tally->parked };
		if (tally->parked == 0)
			table_remove(&tasks->tallies, &span.activity);
	}
	return heaviest.activity;
}

static void account(struct runtime_tasks *tasks, int64_t now_us, uint32_t ticks)
{
	struct profile *profile = tasks->shared->profile;
	struct span span = { .start_us = tasks->until_us, .samples = ticks };

	span.length_us = now_us - span.start_us;
	span.thread = add_pseudo_thread(tasks);
	if (tasks->thread)
		profile_set_status(profile, tasks->thread, 0, false);
	tasks->thread = span.thread;
	activity_id now = add_spans(tasks, span);

	profile_set_status(profile, span.thread, now, true);
}

void runtime_tasks_advance(struct runtime_tasks *tasks, int64_t now_us, uint32_t ticks)
{
	/* Until a stack has been observed, there is no thread to take the process's names from. */
	if (!tasks->model)
		return;
	now_us = MAX(now_us, tasks->until_us);
	if (!tasks->runtime) {
		tasks->runtime = find_runtime(tasks);
		tasks->shared->scanners += tasks->runtime != NULL;
	}
	if (tasks->runtime) {
		scan_if_affordable(tasks, now_us);
		account(tasks, now_us, ticks);
	}
	tasks->until_us = now_us;
}

void runtime_tasks_renumber(struct runtime_tasks *tasks, struct copier *copier)
{
	struct table tallies = tasks->tallies, verdicts = tasks->verdicts;

	copier_renumber(copier, ENTRY_THREAD, &tasks->model);
	copier_renumber(copier, ENTRY_THREAD, &tasks->thread);
	table_init(&tasks->tallies, tallies.key_size, tallies.entry_size);
	table_init(&tasks->verdicts, verdicts.key_size, verdicts.entry_size);
	table_each(struct task_tally, old, &tallies) {
		activity_id activity = copier_copy(copier, ENTRY_ACTIVITY, old->activity);
		struct task_tally *tally = table_put(&tasks->tallies, &activity, NULL);

		tally->parked += old->parked;
		tally->taken_us += old->taken_us;
		tally->taken_samples += old->taken_samples;
	}
	table_each(struct stack_verdict, old, &verdicts) {
		stack_id stack = copier_find(copier, ENTRY_STACK, old->stack);

		if (stack)
			((struct stack_verdict *)table_put(&tasks->verdicts, &stack, NULL))->on_thread =
				old->on_thread;
	}
	table_deinit(&tallies);
	table_deinit(&verdicts);
}

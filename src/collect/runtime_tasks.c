/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/runtime_tasks.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "runtimes/go/go_scan.h"

/* The censuses of all processes together get one part in so many of a core. */
enum { CORE_PARTS = 10 };

/* The most that one census may spend, and what a process starts with. */
#define MAX_BUDGET_NS (20 * NS_PER_MS)
#define ONCE_BUDGET_NS (10 * NS_PER_S)

/* For how long the last census stands once the process has gone. */
#define LAST_CENSUS_US (200 * US_PER_MS)

/* A subset is worth a note once each member stands for so many. */
enum { NOTABLE_SCALE = 4 };

#define PSEUDO_SERIAL (UINT32_C(1) << 31)

struct tally {
	activity_id activity;
	double parked;	  /* how many goroutines, by the last census */
	uint32_t found;	  /* by the one under way */
	int64_t taken_us; /* from threads, since the last advance */
	uint64_t taken_samples;
};

/* Whether a thread with this stack has a goroutine on it. */
struct verdict {
	stack_id stack;
	bool on_thread;
};

struct runtime_tasks {
	struct runtime_tasks_shared *shared;
	struct go_census *census;
	bool sharing, told_of_subset;

	thread_id model; /* a thread of the process, for its names */
	thread_id thread;
	int64_t until_us; /* time is accounted for up to here */
	int64_t census_us;
	int64_t budget_ns;
	struct table tallies, verdicts;
};

#undef runtime_tasks_create
struct runtime_tasks *runtime_tasks_create(struct runtime_tasks_shared *shared,
					   struct unwind_process *process, int64_t start_us)
{
	struct runtime_tasks *tasks = xmalloc(sizeof(*tasks));

	*tasks = (struct runtime_tasks){
		.shared = shared,
		.census = go_census_create(process),
		.until_us = start_us,
		.budget_ns = MAX_BUDGET_NS,
	};
	table_init(&tasks->tallies, sizeof(activity_id), sizeof(struct tally));
	table_init(&tasks->verdicts, sizeof(stack_id), sizeof(struct verdict));
	return tasks;
}

struct runtime_tasks *runtime_tasks_create_alone(struct profile *profile, struct symbolizer *symbolizer,
						 struct unwind_process *process, int64_t start_us, bool once)
{
	static struct runtime_tasks_shared shared;

	shared = (struct runtime_tasks_shared){ profile, symbolizer, once, shared.scanners };
	return runtime_tasks_create(&shared, process, start_us);
}

void runtime_tasks_destroy(struct runtime_tasks *tasks)
{
	if (!tasks)
		return;
	if (tasks->thread && !tasks->shared->once)
		profile_set_status(tasks->shared->profile, tasks->thread, 0, false);
	tasks->shared->scanners -= tasks->sharing;
	table_deinit(&tasks->tallies);
	table_deinit(&tasks->verdicts);
	go_census_destroy(tasks->census);
	free(tasks);
}

bool runtime_tasks_active(const struct runtime_tasks *tasks)
{
	return go_census_is_possible(tasks->census);
}

void runtime_tasks_observe(struct runtime_tasks *tasks, const struct unwind_result *result, stack_id stack,
			   thread_id thread)
{
	bool added;
	struct verdict *verdict = table_put(&tasks->verdicts, &stack, &added);

	if (added)
		verdict->on_thread = go_census_is_on_thread(tasks->census, result);
	tasks->model = thread;
}

/* A stack that was never unwound, such as [running] or [lost], may well be a goroutine's. */
void runtime_tasks_take_span(struct runtime_tasks *tasks, const struct span *span)
{
	stack_id stack = profile_activity(tasks->shared->profile, span->activity)->stack;
	const struct verdict *verdict = table_find(&tasks->verdicts, &stack);

	if (verdict && !verdict->on_thread)
		return;
	struct tally *tally = table_put(&tasks->tallies, &span->activity, NULL);

	tally->taken_us += span->weight_us;
	tally->taken_samples += span->samples;
}

static struct tally *tally_of(struct runtime_tasks *tasks, const struct go_parked *parked)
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

static void count_parked(void *tasks, const struct go_parked *parked)
{
	tally_of(tasks, parked)->found++;
}

/* Puts the new census in place of the old, and returns how many goroutines the old one had. */
static double replace_census(struct runtime_tasks *tasks, double scale)
{
	double before = 0;

	table_each(struct tally, tally, &tasks->tallies) {
		before += tally->parked;
		tally->parked = scale * tally->found;
		tally->found = 0;
	}
	return before;
}

static bool is_notable(const struct runtime_tasks *tasks, const struct go_census_result *result)
{
	if (tasks->shared->once)
		return result->visited < result->population;
	return !tasks->told_of_subset && result->population / result->visited >= NOTABLE_SCALE;
}

static void tell_of_subset(struct runtime_tasks *tasks)
{
	struct profile *profile = tasks->shared->profile;

	AUTO_FREE char *note = xasprintf(
		"the parked goroutines of process %" PRIu32 " were too many to read%s: their figures "
		"come from a fair subset, and a rare stack may be missing",
		profile_thread(profile, tasks->model)->pid, tasks->shared->once ? "" : " each time");

	profile_add_note(profile, note);
	tasks->told_of_subset = true;
}

static void take_census(struct runtime_tasks *tasks, int64_t now_us)
{
	int64_t budget_ns = tasks->shared->once ? ONCE_BUDGET_NS : tasks->budget_ns;
	struct go_census_result result = go_census_take(tasks->census, budget_ns, count_parked, tasks);

	tasks->budget_ns -= result.cpu_ns;
	if (result.outcome == GO_CENSUS_TAKEN) {
		replace_census(tasks, (double)result.population / (double)result.visited);
		tasks->census_us = now_us;
		if (is_notable(tasks, &result))
			tell_of_subset(tasks);
	} else if (result.outcome == GO_CENSUS_STUCK) {
		double lost = replace_census(tasks, 0);

		tally_of(tasks, &(struct go_parked){ .reason = GO_UNKNOWN_REASON })->parked = lost;
	} else if (now_us - tasks->census_us > LAST_CENSUS_US) {
		replace_census(tasks, 0);
	}
}

/* While the budget is overspent, the last census stands. */
static void update_census(struct runtime_tasks *tasks, int64_t now_us)
{
	int64_t earned_ns = (now_us - tasks->until_us) * NS_PER_US / CORE_PARTS;

	tasks->shared->scanners += !tasks->sharing;
	tasks->sharing = true;
	tasks->budget_ns = MIN(tasks->budget_ns + earned_ns / tasks->shared->scanners, MAX_BUDGET_NS);
	if (tasks->budget_ns > 0)
		take_census(tasks, now_us);
}

/* It follows the process's names. */
static thread_id add_pseudo_thread(struct runtime_tasks *tasks)
{
	struct profile *profile = tasks->shared->profile;
	struct thread thread = *profile_thread(profile, tasks->model);

	thread.serial = PSEUDO_SERIAL | thread.process_serial;
	thread.tid = thread.pid;
	thread.name = profile_add_string(profile, "goroutine");
	thread.flags = THREAD_GOROUTINES;
	return profile_add_thread(profile, &thread);
}

/* Adds one span like `model` for each activity, and returns the heaviest. */
static activity_id add_spans(struct runtime_tasks *tasks, struct span model)
{
	struct span heaviest = { 0 };

	for (uint32_t i = tasks->tallies.count; i--;) {
		struct tally *tally = table_at(&tasks->tallies, i);
		double samples = (double)tally->taken_samples + tally->parked * model.samples;
		struct span span = model;

		span.activity = tally->activity;
		span.weight_us = tally->taken_us + llround(tally->parked * (double)model.length_us);
		span.samples = (uint32_t)llround(MIN(samples, UINT32_MAX));
		if (span.weight_us || span.samples)
			profile_add_span(tasks->shared->profile, &span);
		if (span.weight_us >= heaviest.weight_us)
			heaviest = span;
		*tally = (struct tally){ .activity = tally->activity, .parked = tally->parked };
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
	/* Until a first stack has been seen, it is not known whose the time is. */
	if (!tasks->model)
		return;
	now_us = MAX(now_us, tasks->until_us);
	if (tasks->sharing || runtime_tasks_active(tasks)) {
		update_census(tasks, now_us);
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
	table_each(struct tally, old, &tallies) {
		activity_id activity = copier_copy(copier, ENTRY_ACTIVITY, old->activity);
		struct tally *tally = table_put(&tasks->tallies, &activity, NULL);

		tally->parked += old->parked;
		tally->taken_us += old->taken_us;
		tally->taken_samples += old->taken_samples;
	}
	table_each(struct verdict, old, &verdicts) {
		stack_id stack = old->on_thread ? 0 : copier_copy(copier, ENTRY_STACK, old->stack);

		if (stack)
			table_put(&tasks->verdicts, &stack, NULL);
	}
	table_deinit(&tallies);
	table_deinit(&verdicts);
}

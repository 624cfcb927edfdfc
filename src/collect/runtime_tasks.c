/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/runtime_tasks.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "runtimes/go/go_census.h"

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
	struct profile *profile;
	struct symbolizer *symbolizer;
	struct go_census *census;
	bool once;
	bool sharing, told_of_subset;

	thread_id model; /* a thread of the process, for its names */
	thread_id thread;
	int64_t until_us; /* time is accounted for up to here */
	int64_t census_us;
	int64_t budget_ns;
	struct table tallies, verdicts;
};

/* How many processes take censuses. */
static int64_t sharers;

struct runtime_tasks *runtime_tasks_create(struct profile *profile, struct symbolizer *symbolizer,
					   struct unwind_process *process, int64_t start_us, bool once)
{
	struct runtime_tasks *goroutines = xmalloc(sizeof(*goroutines));

	*goroutines = (struct runtime_tasks){
		.profile = profile,
		.symbolizer = symbolizer,
		.census = go_census_create(process),
		.once = once,
		.until_us = start_us,
		.budget_ns = MAX_BUDGET_NS,
	};
	table_init(&goroutines->tallies, sizeof(activity_id), sizeof(struct tally));
	table_init(&goroutines->verdicts, sizeof(stack_id), sizeof(struct verdict));
	return goroutines;
}

void runtime_tasks_destroy(struct runtime_tasks *goroutines)
{
	if (!goroutines)
		return;
	if (goroutines->thread && !goroutines->once)
		profile_set_status(goroutines->profile, goroutines->thread, 0, false);
	sharers -= goroutines->sharing;
	table_deinit(&goroutines->tallies);
	table_deinit(&goroutines->verdicts);
	go_census_destroy(goroutines->census);
	free(goroutines);
}

bool runtime_tasks_active(const struct runtime_tasks *goroutines)
{
	return go_census_is_possible(goroutines->census);
}

void runtime_tasks_observe(struct runtime_tasks *goroutines, const struct unwind_result *result,
			   stack_id stack, thread_id thread)
{
	bool added;
	struct verdict *verdict = table_put(&goroutines->verdicts, &stack, &added);

	if (added)
		verdict->on_thread = go_census_is_on_thread(goroutines->census, result);
	goroutines->model = thread;
}

/* A stack that was never unwound, such as [running] or [lost], may well be a goroutine's. */
void runtime_tasks_take_span(struct runtime_tasks *goroutines, const struct span *span)
{
	stack_id stack = profile_activity(goroutines->profile, span->activity)->stack;
	const struct verdict *verdict = table_find(&goroutines->verdicts, &stack);

	if (verdict && !verdict->on_thread)
		return;
	struct tally *tally = table_put(&goroutines->tallies, &span->activity, NULL);

	tally->taken_us += span->weight_us;
	tally->taken_samples += span->samples;
}

static struct tally *tally_of(struct runtime_tasks *goroutines, const struct go_parked *parked)
{
	struct profile *profile = goroutines->profile;
	struct activity activity = {
		.stack = parked->stack ? symbolizer_stack(goroutines->symbolizer, parked->stack) : 0,
		.state = parked->reason ? STATE_BLOCKED : STATE_CPU_WAIT,
		.flags = parked->reason ? ACTIVITY_PARKED : 0,
	};

	if (!parked->stack)
		activity.stack = profile_add_marker(profile, 0, MARKER_LOST);
	activity.reason = profile_add_string(profile, parked->reason);
	activity_id id = profile_add_activity(profile, &activity);

	return table_put(&goroutines->tallies, &id, NULL);
}

static void count_parked(void *goroutines, const struct go_parked *parked)
{
	tally_of(goroutines, parked)->found++;
}

/* Puts the new census in place of the old, and returns how many goroutines the old one had. */
static double replace_census(struct runtime_tasks *goroutines, double scale)
{
	double before = 0;

	table_each(struct tally, tally, &goroutines->tallies) {
		before += tally->parked;
		tally->parked = scale * tally->found;
		tally->found = 0;
	}
	return before;
}

static bool is_notable(const struct runtime_tasks *goroutines, const struct go_census_result *result)
{
	if (goroutines->once)
		return result->visited < result->population;
	return !goroutines->told_of_subset && result->population / result->visited >= NOTABLE_SCALE;
}

static void tell_of_subset(struct runtime_tasks *goroutines)
{
	struct profile *profile = goroutines->profile;

	AUTO_FREE char *note = xasprintf(
		"the parked goroutines of process %" PRIu32 " were too many to read%s: their figures "
		"come from a fair subset, and a rare stack may be missing",
		profile_thread(profile, goroutines->model)->pid, goroutines->once ? "" : " each time");

	profile_add_note(profile, note);
	goroutines->told_of_subset = true;
}

static void take_census(struct runtime_tasks *goroutines, int64_t now_us)
{
	int64_t budget_ns = goroutines->once ? ONCE_BUDGET_NS : goroutines->budget_ns;
	struct go_census_result result =
		go_census_take(goroutines->census, budget_ns, count_parked, goroutines);

	goroutines->budget_ns -= result.cpu_ns;
	if (result.outcome == GO_CENSUS_TAKEN) {
		replace_census(goroutines, (double)result.population / (double)result.visited);
		goroutines->census_us = now_us;
		if (is_notable(goroutines, &result))
			tell_of_subset(goroutines);
	} else if (result.outcome == GO_CENSUS_STUCK) {
		double lost = replace_census(goroutines, 0);

		tally_of(goroutines, &(struct go_parked){ .reason = GO_UNKNOWN_REASON })->parked = lost;
	} else if (now_us - goroutines->census_us > LAST_CENSUS_US) {
		replace_census(goroutines, 0);
	}
}

/* While the budget is overspent, the last census stands. */
static void update_census(struct runtime_tasks *goroutines, int64_t now_us)
{
	int64_t earned_ns = (now_us - goroutines->until_us) * NS_PER_US / CORE_PARTS;

	sharers += !goroutines->sharing;
	goroutines->sharing = true;
	goroutines->budget_ns = MIN(goroutines->budget_ns + earned_ns / sharers, MAX_BUDGET_NS);
	if (goroutines->budget_ns > 0)
		take_census(goroutines, now_us);
}

/* It follows the process's names. */
static thread_id add_pseudo_thread(struct runtime_tasks *goroutines)
{
	struct profile *profile = goroutines->profile;
	struct thread thread = *profile_thread(profile, goroutines->model);

	thread.serial = PSEUDO_SERIAL | thread.process_serial;
	thread.tid = thread.pid;
	thread.name = profile_add_string(profile, "goroutine");
	thread.flags = THREAD_GOROUTINES;
	return profile_add_thread(profile, &thread);
}

/* Adds one span like `model` for each activity, and returns the heaviest. */
static activity_id add_spans(struct runtime_tasks *goroutines, struct span model)
{
	struct span heaviest = { 0 };

	for (uint32_t i = goroutines->tallies.count; i--;) {
		struct tally *tally = table_at(&goroutines->tallies, i);
		double samples = (double)tally->taken_samples + tally->parked * model.samples;
		struct span span = model;

		span.activity = tally->activity;
		span.weight_us = tally->taken_us + llround(tally->parked * (double)model.length_us);
		span.samples = (uint32_t)llround(MIN(samples, UINT32_MAX));
		if (span.weight_us || span.samples)
			profile_add_span(goroutines->profile, &span);
		if (span.weight_us >= heaviest.weight_us)
			heaviest = span;
		*tally = (struct tally){ .activity = tally->activity, .parked = tally->parked };
		if (tally->parked == 0)
			table_remove(&goroutines->tallies, &span.activity);
	}
	return heaviest.activity;
}

static void account(struct runtime_tasks *goroutines, int64_t now_us, uint32_t ticks)
{
	struct profile *profile = goroutines->profile;
	struct span span = { .start_us = goroutines->until_us, .samples = ticks };

	span.length_us = now_us - span.start_us;
	span.thread = add_pseudo_thread(goroutines);
	if (goroutines->thread)
		profile_set_status(profile, goroutines->thread, 0, false);
	goroutines->thread = span.thread;
	activity_id now = add_spans(goroutines, span);

	profile_set_status(profile, span.thread, now, true);
}

void runtime_tasks_advance(struct runtime_tasks *goroutines, int64_t now_us, uint32_t ticks)
{
	/* Until a first stack has been seen, it is not known whose the time is. */
	if (!goroutines->model)
		return;
	now_us = MAX(now_us, goroutines->until_us);
	if (goroutines->sharing || runtime_tasks_active(goroutines)) {
		update_census(goroutines, now_us);
		account(goroutines, now_us, ticks);
	}
	goroutines->until_us = now_us;
}

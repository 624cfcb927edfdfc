/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/keeper.h"

#include "analysis/incidents.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "profile/window.h"

/* wprof(1) documents this limit. */
enum { MAX_HELD_PERIODS = 256 };

/* A window needs this much time to show what is usual for a thread. */
#define SHORTEST_WINDOW_US (2 * US_PER_S)

/* A stall that goes on keeps its window for at most this much longer. */
#define MAX_EXTENSION_US (60 * US_PER_S)

/*
 * Two windows reach up to the present, and the older one is judged.  The newer takes its place once it is as
 * long as a stall has to be, so the older always has all of a stall that has just become long enough.
 */
struct keeper {
	struct keeper_options options;
	struct profile *run;
	int64_t window_us;
	struct period *older, *newer;
	struct summary shared;	     /* the run's figures, as far as the windows have had their shares */
	ARRAY(struct period *) held; /* those that have not been kept, oldest first */
};

static void on_span(void *context, const struct span *span)
{
	struct keeper *keeper = context;

	window_add_span(keeper->older->window, span, false);
	window_add_span(keeper->newer->window, span, false);
}

static void on_compact(void *context)
{
	struct keeper *keeper = context;

	window_forget_ids(keeper->older->window);
	window_forget_ids(keeper->newer->window);
}

struct keeper *keeper_create(struct profile *run, const struct keeper_options *options)
{
	struct keeper *keeper = xmalloc(sizeof(*keeper));

	*keeper = (struct keeper){ *options, run, MAX(options->conditions.stall_us, SHORTEST_WINDOW_US) };
	keeper->older = period_create(run, 0, INT64_MAX);
	keeper->newer = period_create(run, keeper->window_us, INT64_MAX);
	profile_listen(run, (struct profile_listener){
				    .on_span = on_span, .on_compact = on_compact, .context = keeper });
	return keeper;
}

void keeper_destroy(struct keeper *keeper)
{
	if (!keeper)
		return;
	profile_unlisten(keeper->run, keeper);
	array_each(period, &keeper->held)
		period_release(*period);
	array_deinit(&keeper->held);
	period_release(keeper->newer);
	period_release(keeper->older);
	free(keeper);
}

/* Lets go of the held periods that overlap a range of the run's time.  With a `finding`, they are kept. */
static void release(struct keeper *keeper, int64_t from_us, int64_t to_us, const char *finding)
{
	size_t left = 0;

	array_each(period, &keeper->held) {
		if ((*period)->end_us <= from_us || (*period)->start_us >= to_us) {
			keeper->held.items[left++] = *period;
			continue;
		}
		if (finding)
			keeper->options.keep(keeper->options.context, *period, finding);
		period_release(*period);
	}
	keeper->held.count = left;
}

/* True if an incident goes on past `end_us`. */
static bool judge_window(struct keeper *keeper, int64_t end_us)
{
	const struct period *window = keeper->older;
	incident_list incidents =
		incidents_find(&keeper->options.conditions, window->profile, keeper->options.query);
	bool goes_on = false;

	array_each(incident, &incidents) {
		int64_t from_us = window->start_us + incident->start_us;
		int64_t to_us = incident->ongoing ? INT64_MAX : from_us + incident->length_us;

		/* Where one ended that began before the window is not known here.  The window before had it.
		 */
		if (window->start_us && !incident->start_us && !incident->ongoing)
			continue;
		release(keeper, from_us, to_us, incident->text);
		goes_on |= to_us > end_us;
	}
	incidents_deinit(&incidents);
	return goes_on;
}

/* A window lists only the longest few stalls of each site, which may all be in other periods. */
static void judge_alone(struct keeper *keeper, const struct period *period)
{
	incident_list incidents =
		incidents_find(&keeper->options.conditions, period->profile, keeper->options.query);

	if (incidents.count)
		release(keeper, period->start_us, period->end_us, incidents.items->text);
	incidents_deinit(&incidents);
}

static void replace_older(struct keeper *keeper)
{
	period_release(keeper->older);
	keeper->older = keeper->newer;
	keeper->newer = period_create(keeper->run, keeper->run->summary.duration_us, INT64_MAX);
	while (keeper->held.count && keeper->held.items[0]->end_us <= keeper->older->start_us)
		release(keeper, 0, keeper->held.items[0]->end_us, NULL);
}

void keeper_add(struct keeper *keeper, struct period *period)
{
	int64_t spare_us = period->end_us - keeper->newer->start_us - keeper->window_us;

	if (keeper->held.count == MAX_HELD_PERIODS)
		release(keeper, 0, keeper->held.items[0]->end_us, NULL);
	array_push(&keeper->held, period_hold(period));
	window_update(keeper->older->window, &keeper->shared);
	window_update(keeper->newer->window, &keeper->shared);
	keeper->shared = keeper->run->summary;

	bool goes_on = judge_window(keeper, period->end_us);

	if (keeper->held.count && *array_last(&keeper->held) == period)
		judge_alone(keeper, period);
	if (spare_us >= (goes_on ? MAX_EXTENSION_US : 0))
		replace_older(keeper);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waits in the text report: the heaviest, the longest, and those of idle threads. */
#include "analysis/stalls.h"
#include "formats/report/sections.h"

enum {
	MOST_WAITS = 8,
	FEW_WAITS = 3,
	LATE_WAIT_ONE_IN = 10,	 /* after FEW_WAITS rows, a wait needs 10% of the first one's rank */
	SECOND_CAUSE_ONE_IN = 4, /* a second cause is named if it has 25% of the wait */
	OUTLIER_FACTOR = 10,	 /* a stall stands out at 10 times the mean wait at its site */
	MOST_STALLS = 6,
	MOST_ALIKE = 3, /* stalls of one kind */
	MOST_IDLE_STALLS = 2,
	MOST_IDLE_STACKS = 12,
	MOST_LINKS = 6,	    /* of a chain of causes */
	IDLE_DISCOUNT = 20, /* an idle wait ranks by 1/20 of its time per thread */
};

/* The resource's label, or 0 for a nameless futex or semaphore, which is probably one thread's alone. */
static string_id shared_resource(const struct breakdown *breakdown, const struct activity *activity)
{
	return classify_resource_is_private(breakdown->profile, &activity->resource) ?
		       0 :
		       activity->resource.label;
}

/* Waits for one lock make one row, whatever their callers.  Other waits are grouped by their stack. */
static uint64_t by_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct activity *activity = breakdown_activity(breakdown, row);
	label_id wait = query_wait_label(breakdown->query, row->activity);

	if (row->verdict == WAIT_NONE || row->thread_time->idle_stack)
		return 0;
	if (query_class(breakdown->query, row->activity) == CLASS_LOCK &&
	    shared_resource(breakdown, activity))
		return ROWSET_KEY(wait, row->function, query_awaited(breakdown->query, row->activity));
	return ROWSET_KEY(wait, row->short_stack);
}

static uint64_t by_idle_stack(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->thread_time->idle_stack == by_stack(breakdown, row) ? row->thread_time->idle_stack : 0;
}

static uint64_t by_resource(const struct breakdown *breakdown, const struct time_row *row)
{
	return query_awaited(breakdown->query, row->activity);
}

static uint64_t by_cause(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct activity *activity = breakdown_activity(breakdown, row);

	if (!activity->blocker)
		return 0;

	const struct key_frames *stack = breakdown_frames(breakdown, activity->blocker, activity->cause);

	return ROWSET_KEY(profile_thread(breakdown->profile, activity->blocker)->name,
			  query_wait_label(breakdown->query, activity->cause), key_frames_function(stack));
}

static const char *blank(struct printer *printer, const char *prefix)
{
	return printer_cell(printer, "", text_width(prefix));
}

/* Whether to name the blocker.  In a poll of several descriptors, an idle peer is seldom the cause. */
static bool has_cause(const struct breakdown *breakdown, const struct activity *activity)
{
	return activity->blocker &&
	       !(activity->resource.kind == RESOURCE_SET &&
		 wait_is_idle(idleness_judge(breakdown->idleness, activity->blocker, activity->cause)));
}

/* `extent` says for how much of the wait this was the cause. */
static void print_causes(struct printer *printer, const char *prefix, activity_id id, const char *extent)
{
	const struct activity *activity = profile_activity(printer->profile, id);

	for (int links = 0; has_cause(&printer->breakdown, activity) && links < MOST_LINKS; links++) {
		const char *text =
			printer_format(printer, "behind %s%s", phrase_thread(printer, activity->blocker),
				       links ? "" : extent);

		if (activity->cause)
			text = printer_format(printer, "%s: %s in %s", text,
					      phrase_doing(printer, activity->cause),
					      phrase_own_stack(printer, activity->blocker, activity->cause));
		activity = profile_activity(printer->profile, activity->cause);
		printer_wrap(printer, prefix, 2, text);
	}
}

static void print_main_causes(struct printer *printer, const char *prefix, const struct rowset *wait)
{
	AUTO_ROWSETS causes = rowset_split(&printer->breakdown, wait, by_cause);

	for (size_t i = 0; i < MIN(causes.count, 2) &&
			   causes.items[i].us >= wait->us / (i ? SECOND_CAUSE_ONE_IN : MENTION_ONE_IN);
	     i++) {
		const struct rowset *cause = &causes.items[i];
		bool partly = !is_most_of(cause->us, wait->us);

		print_causes(printer, prefix, cause->heaviest->activity,
			     partly ? printer_format(printer, " for %s", text_duration(cause->us).text) : "");
	}
}

static const char *describe_wait(struct printer *printer, const struct rowset *wait)
{
	AUTO_ROWSETS resources = rowset_split(&printer->breakdown, wait, by_resource);
	const struct rowset *known = resources.count ? resources.items : wait;
	const char *text = printer_format(printer, "%s: %s", phrase_who(printer, wait),
					  phrase_doing(printer, known->heaviest->activity));

	if (resources.count < 2 || is_most_of(known->us, wait->us))
		return text;
	return printer_format(printer, "%s (and on %s)", text,
			      printer_count(printer, resources.count - 1, "other"));
}

static void print_wait(struct printer *printer, const struct rowset *wait)
{
	const char *prefix =
		printer_format(printer, "  %6s %8s %8s  ",
			       text_percent(wait->us, rowset_threads_us(&printer->breakdown, wait)).text,
			       text_duration(wait->us).text,
			       wait->longest_us > 0 ? text_duration(wait->longest_us).text : "-");

	printer_wrap(printer, prefix, 2, describe_wait(printer, wait));
	prefix = blank(printer, prefix);
	printer_wrap(printer, printer_format(printer, "%sin ", prefix), wait->delay_us ? 2 : 1,
		     phrase_shared_stack(printer, wait, true));
	if (wait->heaviest->verdict != WAIT_FOR_CHILD)
		print_main_causes(printer, prefix, wait);
}

static int64_t rank_wait(const struct breakdown *breakdown, const struct rowset *wait)
{
	int64_t idle_us = (wait->us - wait->delay_us) / (int64_t)rowset_threads(breakdown, wait);

	if (breakdown->task_noun)
		idle_us = MIN(idle_us, breakdown->profile->summary.duration_us);
	if (wait->heaviest->verdict == WAIT_FOR_CHILD || wait->heaviest->system_only)
		idle_us /= IDLE_DISCOUNT;
	return wait->delay_us + idle_us / IDLE_DISCOUNT;
}

void section_waits(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS waits = rowset_split(breakdown, &breakdown->all, by_wait);
	size_t shown = 0;

	array_each(wait, &waits)
		wait->rank = rank_wait(breakdown, wait);
	rowsets_sort(&waits);
	array_each(wait, &waits) {
		if (shown == MOST_WAITS ||
		    wait->rank < waits.items[0].rank / (shown < FEW_WAITS || breakdown->task_noun ?
								ROW_ONE_IN :
								LATE_WAIT_ONE_IN))
			break;
		if (wait->us < MIN(breakdown->profile->summary.duration_us, breakdown->all.us) / ROW_ONE_IN)
			continue;
		if (!shown++) {
			printer_heading(printer, "TOP WAITS",
					printer_format(printer, "shares of %s %ss' time; idle waits rank low",
						       breakdown->task_noun ? "all" : "those",
						       breakdown->task_noun ?: "thread"));
			fprintf(printer->out, "  %6s %8s %8s\n", "share", "time", "longest");
		}
		print_wait(printer, wait);
	}
}

void section_idle(struct printer *printer)
{
	AUTO_ROWSETS stacks = rowset_split(&printer->breakdown, &printer->breakdown.all, by_idle_stack);
	/* A build has many brief processes that only wait: they are summed up in the last row. */
	int64_t least_us = printer->profile->summary.duration_us / MENTION_ONE_IN;
	size_t shown = rowsets_count_top(&stacks, MOST_IDLE_STACKS, least_us);

	if (stacks.count)
		printer_heading(printer, "IDLE", "threads that sat in one wait throughout, or nearly so");
	for (size_t i = 0; i < shown; i++) {
		const struct rowset *stack = &stacks.items[i];
		const char *prefix = printer_format(printer, "  %8s  ", text_duration(stack->us).text);

		printer_wrapf(printer, prefix, 2, "%s in %s", describe_wait(printer, stack),
			      phrase_stack(printer, stack->heaviest->thread, stack->heaviest->activity));
		if (stack->heaviest->verdict != WAIT_FOR_CHILD)
			print_main_causes(printer, blank(printer, prefix), stack);
	}

	size_t others = rowsets_fold(&stacks, shown);

	if (others)
		fprintf(printer->out, "  %8s  in %s\n", text_duration(stacks.items[shown].us).text,
			printer_count(printer, others, "other stack"));
}

static uint64_t stall_key(const struct breakdown *breakdown, const struct stall *stall)
{
	struct time_row row = { .thread = stall->thread, .activity = stall->activity };
	const struct activity *activity = breakdown_activity(breakdown, &row);

	return ROWSET_KEY(breakdown_short_stack(breakdown, stall->thread, stall->activity), activity->reason,
			  shared_resource(breakdown, activity), by_cause(breakdown, &row));
}

/* `previous` may be NULL. */
static void print_stall(struct printer *printer, const struct stall *stall, const struct stall *previous)
{
	const char *prefix = printer_format(printer, "  %8s%c %8s  ", text_duration(stall->length_us).text,
					    stall->ongoing ? '+' : ' ', text_duration(stall->start_us).text);
	const char *thread = phrase_thread(printer, stall->thread);

	if (previous && stall_key(&printer->breakdown, previous) == stall_key(&printer->breakdown, stall)) {
		printer_wrapf(printer, prefix, 1, "%s: likewise", thread);
		return;
	}
	printer_wrapf(printer, prefix, 2, "%s: %s%s", thread, phrase_doing(printer, stall->activity),
		      stall->idle ? " (perhaps idle)" : "");
	prefix = blank(printer, prefix);
	printer_wrap(printer, printer_format(printer, "%sin ", prefix), 2,
		     phrase_stack(printer, stall->thread, stall->activity));
	print_causes(printer, prefix, stall->activity, "");
}

/* Whether the wait is far longer than the mean of the others at its site. */
static bool stands_out(const struct stall *stall)
{
	return stall->site_waits > 1 && stall->length_us / OUTLIER_FACTOR >
						(stall->site_us - stall->length_us) / (stall->site_waits - 1);
}

/*
 * Whether to list a wait that was judged idle: only if it stands out, is rare, or passed --min-wait.  An
 * idle thread's is listed only if it lies well within the run: that thread may have come for one job.
 */
static bool is_notable(const struct breakdown *breakdown, const struct stall *stall)
{
	int64_t duration_us = breakdown->profile->summary.duration_us;
	int64_t margin_us = MIN(stall->start_us, duration_us - stall->start_us - stall->length_us);
	bool rare = stall->site_waits <= MOST_ALIKE;

	if (breakdown_is_idle(breakdown, stall->thread))
		return rare && margin_us > duration_us / MENTION_ONE_IN;
	return stands_out(stall) || (!stall->ongoing && (rare || profile_min_wait_us(breakdown->profile)));
}

/* Limits the stalls of one kind, to leave room for others.  A regular wait is listed once. */
static bool has_room(const struct breakdown *breakdown, const stall_list *chosen, const struct stall *stall)
{
	uint64_t key = stall_key(breakdown, stall);
	size_t alike = 0;

	array_each(other, chosen)
		alike += stall_key(breakdown, other) == key;
	return alike < (stands_out(stall) || stall->site_waits <= MOST_ALIKE ? MOST_ALIKE : 1);
}

/* Waits shorter than the precision of sampling are left out. */
static void choose_stalls(const struct breakdown *breakdown, stall_list *all, stall_list *chosen)
{
	int64_t least_us = stalls_precision_us(breakdown->profile);
	size_t idle = 0;

	array_each(stall, all) {
		bool full = chosen->count >= MOST_STALLS;

		stall->ongoing &= stall->start_us + stall->length_us + least_us >=
				  breakdown->profile->summary.duration_us;
		if (idle == MOST_IDLE_STALLS)
			break;
		/* Idle waits come last in `all`, so a long one is admitted even to a full list. */
		if (full && (!stall->idle || stall->length_us < chosen->items[0].length_us / 2))
			continue;
		if (stall->length_us < least_us ||
		    idleness_judge(breakdown->idleness, stall->thread, stall->activity) == WAIT_FOR_CHILD)
			continue;
		if ((!stall->idle || is_notable(breakdown, stall)) && has_room(breakdown, chosen, stall)) {
			array_push(chosen, *stall);
			idle += stall->idle;
		}
	}
}

void section_stalls(struct printer *printer)
{
	stall_list all = { 0 }, chosen = { 0 };

	stalls_find(printer->query, printer->breakdown.idleness, 0, SIZE_MAX, &all);
	choose_stalls(&printer->breakdown, &all, &chosen);
	if (chosen.count) {
		printer_heading(printer, "LONGEST STALLS",
				"single waits, and when they began; \"+\" was still going on");
		fprintf(printer->out, "  %8s  %8s\n", "length", "at");
	}
	array_each(stall, &chosen)
		print_stall(printer, stall, stall > chosen.items ? stall - 1 : NULL);
	array_deinit(&chosen);
	array_deinit(&all);
}

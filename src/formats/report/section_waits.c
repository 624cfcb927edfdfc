/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waits in the text report: the heaviest, the longest, and those of idle threads. */
#include "formats/report/sections.h"

enum {
	MOST_WAITS = 8,
	FEW_WAITS = 3,
	LATE_WAIT_ONE_IN = 20,	 /* after FEW_WAITS rows, a wait needs 5% of the first one's time */
	SECOND_CAUSE_ONE_IN = 4, /* a second cause is named if it has 25% of the wait */
	MOST_WAKERS = 3,
	MOST_STALLS = 6,
	MOST_ALIKE = 3, /* stalls of one kind */
	MOST_IDLE_STACKS = 12,
	MOST_LINKS = 6, /* of a chain of causes */
};

static uint64_t by_busy_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	return wait_holds_up_work(row->verdict) ? ROWSET_KEY(by_wait(breakdown, row), row->function) : 0;
}

static uint64_t by_idle_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	return wait_is_idle(row->verdict) ? by_wait(breakdown, row) : 0;
}

static uint64_t by_resource(const struct breakdown *breakdown, const struct time_row *row)
{
	return query_awaited(breakdown->query, row->activity);
}

static const char *blank(struct printer *printer, const char *prefix)
{
	return printer_cell(printer, "", text_width(prefix));
}

/* `extent` says for how much of the wait this was the cause. */
static void print_causes(struct printer *printer, const char *prefix, activity_id id, const char *extent)
{
	const struct activity *activity = profile_activity(printer->profile, id);

	for (int links = 0; finding_has_cause(&printer->breakdown, activity) && links < MOST_LINKS; links++) {
		const char *text = printer_format(printer, "%s %s%s", wording_behind(activity),
						  wording_thread(printer->wording, activity->blocker),
						  links ? "" : extent);

		if (activity->cause)
			text = printer_format(printer, "%s: %s in %s", text,
					      wording_doing(printer->wording, activity->cause),
					      phrase_own_stack(printer, activity->blocker, activity->cause));
		activity = profile_activity(printer->profile, activity->cause);
		printer_wrap(printer, prefix, 2, text);
	}
}

static const char *describe_extent(struct printer *printer, const struct rowset *part,
				   const struct rowset *wait)
{
	return is_most_of(part->us, wait->us) ?
		       "" :
		       printer_format(printer, " for %s", text_duration(part->us).text);
}

static void print_main_causes(struct printer *printer, const char *prefix, const struct rowset *wait)
{
	AUTO_ROWSETS causes = rowset_split(&printer->breakdown, wait, by_cause);

	for (size_t i = 0; i < MIN(causes.count, 2) &&
			   causes.items[i].us >= wait->us / (i ? SECOND_CAUSE_ONE_IN : MENTION_ONE_IN);
	     i++)
		print_causes(printer, prefix, causes.items[i].heaviest->activity,
			     describe_extent(printer, &causes.items[i], wait));
}

static void print_waker(struct printer *printer, const char *prefix, activity_id id, const char *extent)
{
	const struct activity *activity = profile_activity(printer->profile, id);

	if (activity->wake)
		printer_wrapf(printer, prefix, 2, "%swoken by %s%s: in %s",
			      activity->link == LINK_INFERRED ? "probably " : "",
			      wording_thread(printer->wording, activity->blocker), extent,
			      phrase_own_stack(printer, activity->blocker, activity->wake));
}

static void print_main_wakers(struct printer *printer, const char *prefix, const struct rowset *wait)
{
	AUTO_ROWSETS wakers = rowset_split(&printer->breakdown, wait, by_waker);

	for (size_t i = 0; i < MIN(wakers.count, MOST_WAKERS) &&
			   wakers.items[i].us >= wakers.items[0].us / SECOND_CAUSE_ONE_IN;
	     i++)
		print_waker(printer, prefix, wakers.items[i].heaviest->activity,
			    describe_extent(printer, &wakers.items[i], wait));
}

/* Only a wait that ends has a waker, and only one that another thread can end, not a server elsewhere. */
static void suggest_wakers(struct printer *printer, const char *prefix, const struct rowset *wait)
{
	const struct breakdown *breakdown = &printer->breakdown;
	const struct summary *summary = &printer->profile->summary;
	enum activity_class class = query_class(printer->query, wait->heaviest->activity);
	AUTO_ROWSETS causes = rowset_split(breakdown, wait, by_cause);

	if (printer->suggested_wakers || summary->waker_method || summary->threads < 2 ||
	    breakdown->task_noun || wait->heaviest->peer || !wait->longest_us ||
	    is_most_of(wait->longest_us, breakdown->duration_us) ||
	    (class != CLASS_EVENT && class != CLASS_LOCK && class != CLASS_INPUT) ||
	    (causes.count && causes.items[0].us >= wait->us / MENTION_ONE_IN))
		return;
	printer->suggested_wakers = true;
	printer_wrap(printer, prefix, 2, "cause unknown: --wakers finds the thread that ends this wait");
}

static const char *describe_wait(struct printer *printer, const struct rowset *wait)
{
	AUTO_ROWSETS resources = rowset_split(&printer->breakdown, wait, by_resource);
	const struct rowset *known = resources.count ? resources.items : wait;
	const char *text = printer_format(printer, "%s: %s", phrase_who(printer, wait),
					  wording_doing(printer->wording, known->heaviest->activity));

	if (resources.count < 2 || is_most_of(known->us, wait->us))
		return text;
	return printer_format(printer, "%s (and on %s)", text,
			      wording_count(printer->wording, resources.count - 1, "other"));
}

static void print_wait(struct printer *printer, const struct rowset *wait)
{
	const char *prefix = printer_format(
		printer, "  %6s %8s %8s  ", text_percent(wait->us, printer->breakdown.all.us).text,
		text_duration(wait->us).text,
		wait->longest_us > 0 ? text_duration(wait->longest_us).text : "-");

	printer_wrap(printer, prefix, 2, describe_wait(printer, wait));
	prefix = blank(printer, prefix);
	printer_wrap(printer, printer_format(printer, "%sin ", prefix), 2,
		     phrase_shared_stack(printer, wait, true));
	print_main_wakers(printer, prefix, wait);
	print_main_causes(printer, prefix, wait);
	suggest_wakers(printer, prefix, wait);
}

static void print_waits(struct printer *printer, rowset_key *key, const char *title, const char *legend)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS waits = rowset_split(breakdown, &breakdown->all, key);
	int64_t least_us = MIN(breakdown->duration_us ?: INT64_MAX, breakdown->all.us) / ROW_ONE_IN;

	for (size_t i = 0; i < MIN(waits.count, MOST_WAITS) && waits.items[i].us >= least_us; i++) {
		if (i >= FEW_WAITS && waits.items[i].us < waits.items[0].us / LATE_WAIT_ONE_IN)
			break;
		if (!i) {
			printer_heading(printer, title,
					printer_format(printer, "%s; shares of all %s", legend,
						       text_duration(breakdown->all.us).text));
			fprintf(printer->out, "  %6s %8s %8s\n", "share", "time", "longest");
		}
		print_wait(printer, &waits.items[i]);
	}
}

void section_waits(struct printer *printer)
{
	print_waits(printer, by_busy_wait, "TOP WAITS", "those that hold up work");
}

void section_unclear(struct printer *printer)
{
	print_waits(printer, by_unclear_wait, "OTHER WAITS", "nothing shows whether these are idle");
}

void section_idle(struct printer *printer)
{
	AUTO_ROWSETS waits = rowset_split(&printer->breakdown, &printer->breakdown.all, by_idle_wait);
	/* A build has many brief processes that only wait: they are summed up in the last row. */
	size_t shown =
		rowsets_count_top(&waits, MOST_IDLE_STACKS, printer->breakdown.duration_us / MENTION_ONE_IN);

	if (waits.count)
		printer_heading(printer, "IDLE", "waits for work, or for a child or a thread to end");
	for (size_t i = 0; i < shown; i++) {
		const struct rowset *wait = &waits.items[i];
		const char *prefix = printer_format(printer, "  %8s  ", text_duration(wait->us).text);

		printer_wrapf(printer, prefix, 2, "%s in %s", describe_wait(printer, wait),
			      phrase_shared_stack(printer, wait, true));
		print_main_wakers(printer, blank(printer, prefix), wait);
	}

	size_t others = rowsets_fold(&waits, shown);

	if (others)
		fprintf(printer->out, "  %8s  in %s\n", text_duration(waits.items[shown].us).text,
			wording_count(printer->wording, others, "other stack"));
}

static uint64_t stall_key(const struct breakdown *breakdown, const struct stall *stall)
{
	struct time_row row = { .thread = stall->thread, .activity = stall->activity };

	return ROWSET_KEY(breakdown_short_stack(breakdown, stall->thread, stall->activity),
			  breakdown_activity(breakdown, &row)->reason, stall->turn,
			  by_cause(breakdown, &row));
}

/* `previous` may be NULL. */
static void print_stall(struct printer *printer, const struct stall *stall, const struct stall *previous)
{
	const char *prefix =
		printer_format(printer, "  %8s%c %8s  %12s  ", text_duration(stall->length_us).text,
			       stall->ongoing ? '+' : ' ', text_duration(stall->start_us).text,
			       wording_clock(printer->profile, stall->start_us).text);
	const char *thread = wording_thread(printer->wording, stall->thread);

	if (previous && stall_key(&printer->breakdown, previous) == stall_key(&printer->breakdown, stall)) {
		printer_wrapf(printer, prefix, 1, "%s: likewise", thread);
		return;
	}
	printer_wrapf(printer, prefix, 2, "%s: %s%s", thread, stall->turn ? "mostly " : "",
		      wording_doing(printer->wording, stall->activity));
	prefix = blank(printer, prefix);
	printer_wrap(printer, printer_format(printer, "%sin ", prefix), 2,
		     phrase_stack(printer, stall->thread, stall->activity));
	print_waker(printer, prefix, stall->activity, "");
	print_causes(printer, prefix, stall->activity, "");
}

/* Limits the stalls of one kind, to leave room for others.  A regular wait is listed once. */
static bool has_room(const struct breakdown *breakdown, const stall_list *chosen, const struct stall *stall)
{
	uint64_t key = stall_key(breakdown, stall);
	size_t alike = 0;

	array_each(other, chosen)
		alike += stall_key(breakdown, other) == key;
	return chosen->count < MOST_STALLS && alike < (stall->unusual ? MOST_ALIKE : 1);
}

void section_stalls(struct printer *printer)
{
	stall_list chosen = { 0 };

	array_each(stall, &printer->findings.stalls)
		if (has_room(&printer->breakdown, &chosen, stall))
			array_push(&chosen, *stall);
	if (chosen.count) {
		printer_heading(printer, "LONGEST STALLS",
				"single waits or stretches of running; \"+\" was still going on");
		fprintf(printer->out, "  %8s  %8s  %12s\n", "length", "began at", "clock");
	}
	array_each(stall, &chosen)
		print_stall(printer, stall, stall > chosen.items ? stall - 1 : NULL);
	array_deinit(&chosen);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waits in the text report: the heaviest, the longest, and those of parked threads. */
#include "analysis/stalls.h"
#include "formats/report_sections.h"

enum {
	MOST_WAITS = 8,
	FEW_WAITS = 3, /* beyond so many, a wait must be of a size with the first */
	MOST_STALLS = 6,
	MOST_ALIKE = 3,
	MOST_IDLE_STALLS = 2,
	MOST_PARKED = 12,
	MOST_LINKS = 6,	    /* of a chain of causes */
	IDLE_DISCOUNT = 20, /* an idle wait ranks as a real one of this part of its time per thread */
};

/* 0 for a kind of which each thread often has its own to sleep on. */
static string_id shared_resource(const struct digest *digest, const struct activity *activity)
{
	static const char *const private[] = { "semaphore 0x*", "futex 0x*", NULL };

	return glob_any(private, profile_string(digest->profile, activity->resource.label)) ?
		       0 :
		       activity->resource.label;
}

/* Those who want one lock belong together, whoever called them.  Files and peers are too many for that. */
static uint64_t by_wait(const struct digest *digest, const struct entry *entry)
{
	const struct activity *activity = digest_activity(digest, entry);
	label_id wait = query_wait_label(digest->query, entry->activity);

	if (entry->kind == WAIT_NONE || entry->member->parked)
		return 0;
	if (query_category(digest->query, entry->activity) == CATEGORY_LOCK &&
	    shared_resource(digest, activity))
		return BUNCH_KEY(wait, entry->site, query_awaited(digest->query, entry->activity));
	return BUNCH_KEY(wait, entry->place);
}

static uint64_t by_parked_stack(const struct digest *digest, const struct entry *entry)
{
	return entry->member->parked == by_stack(digest, entry) ? entry->member->parked : 0;
}

static uint64_t by_resource(const struct digest *digest, const struct entry *entry)
{
	return query_awaited(digest->query, entry->activity);
}

static uint64_t by_cause(const struct digest *digest, const struct entry *entry)
{
	const struct activity *activity = digest_activity(digest, entry);

	if (!activity->blocker)
		return 0;

	const struct key_frames *stack = digest_frames(digest, activity->blocker, activity->cause);

	return BUNCH_KEY(profile_thread(digest->profile, activity->blocker)->name,
			 query_wait_label(digest->query, activity->cause), key_frames_function(stack));
}

static const char *blank(struct page *page, const char *lead)
{
	return page_cell(page, "", text_width(lead));
}

/* Of several things that are polled, one with an idle peer is seldom what the poller is after. */
static bool has_cause(const struct digest *digest, const struct activity *activity)
{
	return activity->blocker &&
	       !(text_glob("any of *", profile_string(digest->profile, activity->resource.label)) &&
		 wait_is_idle(idleness_judge(digest->idleness, activity->blocker, activity->cause)));
}

/* `extent` says for how much of the wait this was the cause. */
static void print_causes(struct page *page, const char *lead, activity_id id, const char *extent)
{
	const struct activity *activity = profile_activity(page->digest.profile, id);

	for (int links = 0; has_cause(&page->digest, activity) && links < MOST_LINKS; links++) {
		const char *text = page_format(page, "behind %s%s", page_thread(page, activity->blocker),
					       links ? "" : extent);

		if (activity->cause)
			text = page_format(page, "%s: %s in %s", text, page_doing(page, activity->cause),
					   page_own_stack(page, activity->blocker, activity->cause));
		activity = profile_activity(page->digest.profile, activity->cause);
		page_print(page, lead, 2, text);
	}
}

static void print_main_causes(struct page *page, const char *lead, const struct bunch *wait)
{
	AUTO_BUNCHES causes = bunch_split(&page->digest, wait, by_cause);

	for (size_t i = 0; i < MIN(causes.count, 2) && causes.items[i].us >= wait->us / (i ? 4 : 20); i++) {
		const struct bunch *cause = &causes.items[i];
		bool partly = cause->us < wait->us - wait->us / 10;

		print_causes(page, lead, cause->heaviest->activity,
			     partly ? page_format(page, " for %s", text_duration(cause->us).text) : "");
	}
}

static const char *describe_wait(struct page *page, const struct bunch *wait)
{
	AUTO_BUNCHES resources = bunch_split(&page->digest, wait, by_resource);
	const struct bunch *known = resources.count ? resources.items : wait;
	const char *text = page_format(page, "%s: %s", page_who(page, wait),
				       page_doing(page, known->heaviest->activity));

	if (resources.count < 2 || known->us >= wait->us - wait->us / 10)
		return text;
	return page_format(page, "%s (and on %s)", text, page_count(page, resources.count - 1, "other"));
}

static const char *length_or_dash(struct page *page, int64_t us)
{
	return us > 0 ? page_format(page, "%s", text_duration(us).text) : "-";
}

static void print_wait(struct page *page, const struct bunch *wait)
{
	const char *lead = page_format(page, "  %6s %8s %8s  ",
				       text_percent(wait->us, bunch_threads_us(&page->digest, wait)).text,
				       text_duration(wait->us).text, length_or_dash(page, wait->longest_us));

	page_print(page, lead, 2, describe_wait(page, wait));
	lead = blank(page, lead);
	page_print(page, page_format(page, "%sin ", lead), wait->stalled_us ? 2 : 1,
		   page_shared_stack(page, wait, true));
	if (wait->heaviest->kind != WAIT_FOR_CHILD)
		print_main_causes(page, lead, wait);
}

static int64_t rank_wait(const struct digest *digest, const struct bunch *wait)
{
	int64_t idle_us = (wait->us - wait->stalled_us) / (int64_t)bunch_threads(digest, wait);

	if (digest->goroutines)
		idle_us = MIN(idle_us, digest->profile->summary.duration_us);
	if (wait->heaviest->kind == WAIT_FOR_CHILD || wait->heaviest->foreign)
		idle_us /= IDLE_DISCOUNT;
	return wait->stalled_us + idle_us / IDLE_DISCOUNT;
}

void section_waits(struct page *page)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES waits = bunch_split(digest, &digest->all, by_wait);
	size_t shown = 0;

	array_each(wait, &waits)
		wait->rank = rank_wait(digest, wait);
	bunches_sort(&waits);
	array_each(wait, &waits) {
		if (shown == MOST_WAITS ||
		    wait->rank < waits.items[0].rank / (shown < FEW_WAITS || digest->goroutines ? 200 : 10))
			break;
		if (wait->us < MIN(digest->profile->summary.duration_us, digest->all.us) / 200)
			continue;
		if (!shown++) {
			page_heading(page, "TOP WAITS",
				     digest->goroutines ?
					     "shares of all goroutines' time; idle waits rank low" :
					     "shares of those threads' time; idle waits rank low");
			fprintf(page->out, "  %6s %8s %8s\n", "share", "time", "longest");
		}
		print_wait(page, wait);
	}
}

void section_parked(struct page *page)
{
	AUTO_BUNCHES stacks = bunch_split(&page->digest, &page->digest.all, by_parked_stack);
	/* A build has hosts of brief ones. */
	int64_t least_us = page->digest.profile->summary.duration_us / 20;
	size_t shown = 0;

	if (stacks.count)
		page_heading(page, "PARKED", "threads that sat in one wait throughout, or nearly so");
	for (; shown < MIN(stacks.count, MOST_PARKED) && (!shown || stacks.items[shown].us >= least_us);
	     shown++) {
		const struct bunch *stack = &stacks.items[shown];
		const char *lead = page_format(page, "  %8s  ", text_duration(stack->us).text);

		page_print(page, lead, 2,
			   page_format(page, "%s in %s", describe_wait(page, stack),
				       page_stack(page, stack->heaviest->thread, stack->heaviest->activity)));
		if (stack->heaviest->kind != WAIT_FOR_CHILD)
			print_main_causes(page, blank(page, lead), stack);
	}

	size_t others = bunches_fold(&stacks, shown);

	if (others)
		fprintf(page->out, "  %8s  in %s\n", text_duration(stacks.items[shown].us).text,
			page_count(page, others, "other stack"));
}

static uint64_t stall_key(const struct digest *digest, const struct stall *stall)
{
	struct entry entry = { .thread = stall->thread, .activity = stall->activity };
	const struct activity *activity = digest_activity(digest, &entry);

	return BUNCH_KEY(digest_place(digest, stall->thread, stall->activity), activity->reason,
			 shared_resource(digest, activity), by_cause(digest, &entry));
}

/* `previous` may be NULL. */
static void print_stall(struct page *page, const struct stall *stall, const struct stall *previous)
{
	const char *lead = page_format(page, "  %8s%c %8s  ", text_duration(stall->length_us).text,
				       stall->ongoing ? '+' : ' ', text_duration(stall->start_us).text);
	const char *thread = page_thread(page, stall->thread);

	if (previous && stall_key(&page->digest, previous) == stall_key(&page->digest, stall)) {
		page_print(page, lead, 1, page_format(page, "%s: likewise", thread));
		return;
	}
	page_print(page, lead, 2,
		   page_format(page, "%s: %s%s", thread, page_doing(page, stall->activity),
			       stall->routine ? " (perhaps idle)" : ""));
	lead = blank(page, lead);
	page_print(page, page_format(page, "%sin ", lead), 2,
		   page_stack(page, stall->thread, stall->activity));
	print_causes(page, lead, stall->activity, "");
}

/* Where a thread always waits, only an instance that stands out is a stall. */
static bool stands_out(const struct stall *stall)
{
	return stall->site_waits > 1 &&
	       stall->length_us / 10 > (stall->site_us - stall->length_us) / (stall->site_waits - 1);
}

/*
 * A wait that looks like one for work is listed only if it is no routine, or was asked for by its length.
 * A thread that came for one job and waited through it counts as parked, but may be what others waited for.
 */
static bool is_notable(const struct digest *digest, const struct stall *stall)
{
	int64_t duration_us = digest->profile->summary.duration_us;
	int64_t margin_us = MIN(stall->start_us, duration_us - stall->start_us - stall->length_us);
	bool rare = stall->site_waits <= MOST_ALIKE;

	if (digest_is_parked(digest, stall->thread))
		return rare && margin_us > duration_us / 20;
	return stands_out(stall) || (!stall->ongoing && (rare || profile_min_wait_us(digest->profile)));
}

/* One kind of stall must leave room for others, and a regular one is told by a single instance. */
static bool has_room(const struct digest *digest, const stall_list *chosen, const struct stall *stall)
{
	uint64_t key = stall_key(digest, stall);
	size_t alike = 0;

	array_each(other, chosen)
		alike += stall_key(digest, other) == key;
	return alike < (stands_out(stall) || stall->site_waits <= MOST_ALIKE ? MOST_ALIKE : 1);
}

/* A wait of a tick or two has no length to speak of. */
static void choose_stalls(const struct digest *digest, stall_list *all, stall_list *chosen)
{
	int64_t least_us = stalls_precision_us(digest->profile);
	size_t idle = 0;

	array_each(stall, all) {
		bool full = chosen->count >= MOST_STALLS;

		stall->ongoing &=
			stall->start_us + stall->length_us + least_us >= digest->profile->summary.duration_us;
		if (idle == MOST_IDLE_STALLS)
			break;
		/* One that is perhaps idle comes last, and must not lose its place to shorter ones. */
		if (full && (!stall->routine || stall->length_us < chosen->items[0].length_us / 2))
			continue;
		if (stall->length_us < least_us ||
		    idleness_judge(digest->idleness, stall->thread, stall->activity) == WAIT_FOR_CHILD)
			continue;
		if ((!stall->routine || is_notable(digest, stall)) && has_room(digest, chosen, stall)) {
			array_push(chosen, *stall);
			idle += stall->routine;
		}
	}
}

void section_stalls(struct page *page)
{
	stall_list all = { 0 }, chosen = { 0 };

	stalls_find(page->digest.query, page->digest.idleness, 0, SIZE_MAX, &all);
	choose_stalls(&page->digest, &all, &chosen);
	if (chosen.count) {
		page_heading(page, "LONGEST STALLS",
			     "single waits, and when they began; \"+\" was still going on");
		fprintf(page->out, "  %8s  %8s\n", "length", "at");
	}
	array_each(stall, &chosen)
		print_stall(page, stall, stall > chosen.items ? stall - 1 : NULL);
	array_deinit(&chosen);
	array_deinit(&all);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The groups of threads in the text report: a table of them, and then each in detail. */
#include <string.h>

#include "formats/report_sections.h"

enum {
	FIGURES_WIDTH = 68, /* what a row of the table needs beside its name */
	WIDE_PAGE = 100,    /* on a narrower one, a row has room for a function alone */
	MOST_ROWS = 8,
	MOST_DETAILED = 8,
	MOST_FUNCTIONS = 8,
	MOST_STACKS = 5,
	LONE_GROUP_FACTOR = 2, /* a single group gets so many times the rows */
};

static uint64_t by_working_group(const struct digest *digest, const struct entry *entry)
{
	return entry->member->parked ? 0 : by_group(digest, entry);
}

static uint64_t by_working_pool(const struct digest *digest, const struct entry *entry)
{
	return entry->member->parked ? 0 : by_pool(digest, entry);
}

static uint64_t if_parked(const struct digest *digest UNUSED, const struct entry *entry)
{
	return entry->member->parked != 0;
}

static uint64_t by_state_and_place(const struct digest *digest, const struct entry *entry)
{
	return BUNCH_KEY(entry->place, by_wait_label(digest, entry));
}

/* Those that ran most come first.  Those that hardly ran follow, by how long they were held up. */
static bunch_list find_groups(const struct digest *digest, bunch_key *key)
{
	bunch_list groups = bunch_split(digest, &digest->all, key);

	array_each(group, &groups) {
		int64_t busy_us = group->running_us + group->queued_us;

		if (busy_us > group->us / 20 &&
		    busy_us > (digest->all.running_us + digest->all.queued_us) / 100)
			group->rank = group->running_us + group->queued_us / 10;
		else
			group->rank = busy_us + group->stalled_us - digest->all.us;
	}
	bunches_sort(&groups);
	return groups;
}

static const char *head_count(struct page *page, const struct bunch *bunch)
{
	const struct digest *digest = &page->digest;
	size_t count = digest->goroutines ? bunch_average(digest, bunch) : bunch_threads(digest, bunch);

	return digest->countable ? page_format(page, "%s", text_count((int64_t)count).text) : "-";
}

static int64_t waiting_us(const struct bunch *bunch)
{
	return bunch->us - bunch->running_us - bunch->queued_us;
}

static void print_row(struct page *page, const char *name, const struct bunch *bunch, const char *remark)
{
	page_print(page,
		   page_format(page, "  %s %7s %8s %8s %7s %8s  ", name, head_count(page, bunch),
			       text_duration(bunch->us).text, text_percent(bunch->running_us, bunch->us).text,
			       text_percent(bunch->queued_us, bunch->us).text,
			       text_percent(waiting_us(bunch), bunch->us).text),
		   1, remark);
}

static const char *main_activity(struct page *page, const struct bunch *group)
{
	AUTO_BUNCHES sites = bunch_split(&page->digest, group, by_state_and_place);
	const struct entry *entry = sites.items[0].heaviest;
	const char *site = page_shared_stack(page, sites.items, false);

	if (page->width < WIDE_PAGE)
		site = page_label(page, entry->site);
	else if (entry->kind != WAIT_NONE)
		site = page_format(page, "%s in %s", page_state(page, entry->activity), site);
	return page_format(page, "%s %s", text_percent(sites.items[0].us, group->us).text, site);
}

static void print_throttling(struct page *page)
{
	int64_t throttled_us = page->digest.profile->summary.throttled_us;

	if (throttled_us <= 0)
		return;
	page_print(page, "  ", PAGE_ANY_LINES,
		   page_format(page,
			       "The cgroup was throttled for %s by its CPU limit; "
			       "the threads had no CPU ([wait:cpu]) for %s.",
			       text_duration(throttled_us).text,
			       text_duration(page->digest.all.queued_us).text));
}

static void print_table(struct page *page, bunch_list *groups, bunch_key *key, const bunch_list *parked)
{
	size_t others = groups->count > MOST_ROWS ? bunches_fold(groups, MOST_ROWS - 1) : 0;
	size_t width = strlen(parked->count ? "(parked)" : "name");
	const char *names[MOST_ROWS];

	for (size_t i = 0; i < groups->count; i++) {
		names[i] = page_label(page, (label_id)key(&page->digest, groups->items[i].heaviest));
		if (others && i == MOST_ROWS - 1)
			names[i] = page_format(page, "(%s more)", text_count((int64_t)others).text);
		width = CLAMP(text_width(names[i]), width, page->width - FIGURES_WIDTH);
	}
	fprintf(page->out, "  %s %7s %8s %8s %7s %8s  %s\n", page_cell(page, "name", width),
		page->digest.goroutines ? "average" : "threads", "time", "running", "no CPU", "waiting",
		"largest part");
	for (size_t i = 0; i < groups->count; i++)
		print_row(page, page_cell(page, names[i], width), &groups->items[i],
			  main_activity(page, &groups->items[i]));
	if (parked->count)
		print_row(page, page_cell(page, "(parked)", width), parked->items, "idle; listed below");
}

/* A build's steps are listed one by one, since which of them is slow is the question. */
void section_threads(struct page *page)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES groups = find_groups(digest, by_working_group);
	AUTO_BUNCHES pools = find_groups(digest, by_working_pool);
	AUTO_BUNCHES parked = bunch_split(digest, &digest->all, if_parked);

	if (digest->stateless)
		return;
	page_heading(page, digest->goroutines ? "GOROUTINES" : "THREADS",
		     "shares of each row's time; \"no CPU\" is waiting for a processor");
	if (groups.count > MOST_ROWS && query_options(digest->query)->group != GROUP_TREE)
		print_table(page, &pools, by_pool, &parked);
	else
		print_table(page, &groups, by_group, &parked);
	print_throttling(page);
}

static const char *describe_state(struct page *page, const struct bunch *stack)
{
	if (MIN(stack->running_us, stack->queued_us) > stack->us / 10)
		return "running or no CPU";
	if (stack->heaviest->kind == WAIT_NONE)
		return stack->running_us > stack->queued_us ? "running" : "no CPU";
	return page_state(page, stack->heaviest->activity);
}

static void print_stacks(struct page *page, const struct bunch *group, size_t most)
{
	AUTO_BUNCHES stacks = bunch_split(&page->digest, group, by_stack);
	size_t shown = 0;

	fprintf(page->out, "  %6s %8s  %s\n", "share", "time", "heaviest stacks");
	for (; shown < MIN(stacks.count, most) && (!shown || stacks.items[shown].us >= group->us / 200);
	     shown++) {
		const struct bunch *stack = &stacks.items[shown];
		const char *frames = page_stack(page, stack->heaviest->thread, stack->heaviest->activity);

		if (!page->digest.stateless)
			frames = page_format(page, "%s in %s", describe_state(page, stack), frames);
		page_print(page,
			   page_format(page, "  %6s %8s  ", text_percent(stack->us, group->us).text,
				       text_duration(stack->us).text),
			   3, frames);
	}

	size_t others = bunches_fold(&stacks, shown);

	if (others)
		fprintf(page->out, "  %6s %8s  in %s\n", text_percent(stacks.items[shown].us, group->us).text,
			text_duration(stacks.items[shown].us).text, page_count(page, others, "other stack"));
}

static void print_details(struct page *page, const struct bunch *group, size_t factor)
{
	const char *legend = page_format(page, "shares of its %s", text_duration(group->us).text);

	if (!page->digest.stateless)
		legend = page_format(page, "%s: %s running, %s no CPU, %s waiting", legend,
				     text_percent(group->running_us, group->us).text,
				     text_percent(group->queued_us, group->us).text,
				     text_percent(waiting_us(group), group->us).text);
	page_heading(page, page_format(page, "== %s", page_who(page, group)), legend);
	section_functions(page, group, MOST_FUNCTIONS * factor);
	print_stacks(page, group, MOST_STACKS * factor);
}

static bool is_negligible(const struct digest *digest, const struct bunch *group)
{
	return group->us < MIN(digest->profile->summary.duration_us / 20, digest->all.us / 100);
}

void section_details(struct page *page)
{
	AUTO_BUNCHES groups = find_groups(&page->digest, by_working_pool);
	size_t shown = 0;

	if (!groups.count)
		return;
	page_heading(page, "DETAILS", "self includes calls to system libraries; total includes all calls");
	array_each(group, &groups) {
		if (shown == MOST_DETAILED || (shown && is_negligible(&page->digest, group)))
			continue;
		print_details(page, group, groups.count == 1 ? LONE_GROUP_FACTOR : 1);
		shown++;
	}
	if (groups.count > shown)
		fprintf(page->out,
			"\nNot shown: %s.  Pick with --thread GLOB, or see all with -o FILE.html.\n",
			page_count(page, groups.count - shown, "more group"));
}

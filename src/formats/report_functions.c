/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions in the text report: those that ran most, and a group's self and total times. */
#include "formats/report_sections.h"
#include "profile/memo.h"

enum {
	MOST_RUNNING = 5,
	MOST_CALLEES = 4,
	MOST_CALLERS = 4, /* functions that are listed for their total time alone */
};

static uint64_t if_running(const struct digest *digest, const struct entry *entry)
{
	return digest_activity(digest, entry)->state == STATE_RUNNING;
}

static uint64_t by_callee(const struct digest *digest UNUSED, const struct entry *entry)
{
	return entry->callee;
}

/* A system function that is called from everywhere would otherwise go unnoticed. */
static void print_callees(struct page *page, const struct bunch *running)
{
	AUTO_BUNCHES callees = bunch_split(&page->digest, running, by_callee);
	const char *list = "";

	for (size_t i = 0; i < MIN(callees.count, MOST_CALLEES) && callees.items[i].us >= running->us / 20;
	     i++)
		list = page_format(page, "%s%s%s %s", list, i ? ", " : "",
				   page_label(page, callees.items[i].heaviest->callee),
				   text_percent(callees.items[i].us, running->us).text);
	if (*list)
		page_print(page, "  Counted under their callers: ", 2, list);
}

static void print_running_site(struct page *page, const struct bunch *site, int64_t whole_us, bool say_who)
{
	const char *text = page_shared_stack(page, site, false);

	if (say_who)
		text = page_format(page, "%s: %s", page_who(page, site), text);
	page_print(page,
		   page_format(page, "  %6s %8s  ", text_percent(site->us, whole_us).text,
			       text_duration(site->us).text),
		   1, text);
}

void section_running(struct page *page)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES running = bunch_split(digest, &digest->all, if_running);

	if (!running.count ||
	    running.items->us < MIN(digest->profile->summary.duration_us, digest->all.us) / 50)
		return;

	AUTO_BUNCHES sites = bunch_split(digest, running.items, by_site);
	AUTO_BUNCHES groups = bunch_split(digest, running.items, by_group);
	int64_t whole_us = running.items->us;

	page_heading(page, digest->stateless ? "TOP FUNCTIONS" : "RUNNING",
		     page_format(page, "shares of all %s%s", text_duration(whole_us).text,
				 digest->stateless ? "" : " on a processor"));
	for (size_t i = 0; i < MIN(sites.count, MOST_RUNNING) && (!i || sites.items[i].us >= whole_us / 200);
	     i++)
		print_running_site(page, &sites.items[i], whole_us, groups.count > 1);
	print_callees(page, running.items);
}

void section_list_functions(const struct digest *digest, const struct bunch *bunch, function_list *list)
{
	struct functions *functions = functions_create(digest->query);
	ARRAY(int64_t) self_us = { 0 }, group_us = { 0 }; /* by label */
	size_t count;

	array_each(entry, &bunch->entries) {
		functions_add(functions, (*entry)->thread, (*entry)->activity, (*entry)->us);
		*memo_at(&self_us, (*entry)->site) += (*entry)->us;
		*memo_at(&group_us, (*entry)->member->group) += (*entry)->us;
	}

	struct function *all = functions_list(functions, &count);

	for (size_t i = 0; i < count; i++) {
		all[i].self_us = *memo_at(&self_us, all[i].label);
		/* The root of a folded line, which stands as a group. */
		if (!all[i].frame)
			all[i].total_us = MAX(all[i].total_us, *memo_at(&group_us, all[i].label));
		if (all[i].self_us ||
		    (all[i].frame && query_frame_class(digest->query, all[i].frame) == FRAME_CLASS_OWN))
			array_push(list, all[i]);
	}
	array_deinit(&group_us);
	array_deinit(&self_us);
	functions_destroy(functions);
}

static int compare_self(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->self_us != b->self_us)
		return a->self_us > b->self_us ? -1 : 1;
	if (a->total_us != b->total_us)
		return a->total_us > b->total_us ? -1 : 1;
	return (a->label > b->label) - (a->label < b->label);
}

/* A caller whose total is already in the table, or is the whole, only passes time on. */
static bool adds_a_total(const function_list *chosen, const struct function *caller, int64_t whole_us)
{
	int64_t slack_us = whole_us / 50;

	array_each(function, chosen)
		if (llabs(function->total_us - caller->total_us) <= slack_us)
			return false;
	return caller->total_us > 2 * slack_us && caller->total_us < whole_us - slack_us;
}

static void choose_functions(function_list *all, int64_t whole_us, size_t most, function_list *chosen)
{
	size_t next = 0;

	array_sort(all, compare_self);
	while (next < MIN(all->count, most) && (!next || all->items[next].self_us > whole_us / 200))
		array_push(chosen, all->items[next++]);
	for (int callers = 0; callers < MOST_CALLERS; callers++) {
		const struct function *best = NULL;

		for (size_t i = next; i < all->count; i++)
			if ((!best || all->items[i].total_us > best->total_us) &&
			    adds_a_total(chosen, &all->items[i], whole_us))
				best = &all->items[i];
		if (best)
			array_push(chosen, *best);
	}
}

label_id section_main_wait(struct query *query, const struct function *function)
{
	bool queued = function->main_wait == query_label(query, "[wait:cpu]");

	return !queued && function->main_wait_us > function->total_us / 2 ? function->main_wait : 0;
}

static const char *describe_function(struct page *page, const struct function *function)
{
	const char *name = page_label(page, function->label);

	if (!section_main_wait(page->digest.query, function))
		return name;
	return page_format(page, "%s  %smostly %s", name,
			   function->self_us < function->total_us / 2 ? "in total " : "",
			   page_label(page, function->main_wait));
}

void section_functions(struct page *page, const struct bunch *group, size_t most)
{
	function_list all = { 0 }, chosen = { 0 };

	section_list_functions(&page->digest, group, &all);
	choose_functions(&all, group->us, most, &chosen);
	fprintf(page->out, "  %6s %8s  %s\n", "self", "total", "top functions");
	array_each(function, &chosen)
		page_print(page,
			   page_format(page, "  %6s %8s  ", text_percent(function->self_us, group->us).text,
				       text_percent(function->total_us, group->us).text),
			   1, describe_function(page, function));
	array_deinit(&chosen);
	array_deinit(&all);
}

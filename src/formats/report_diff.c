/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text report under --diff: what grew and what shrank. */
#include "formats/report_sections.h"

enum { MOST_CHANGES = 15, MOST_GROUPS = 8, MOST_STACKS = 8 };
enum side { BEFORE, AFTER };

struct change {
	uint64_t key;  /* a label of the page's query, or a hash of a stack's */
	label_id wait; /* where a function spends most of its time, if it does not run */
	int64_t self_us[2], total_us[2];
	const struct entry *examples[2]; /* of a stack */
};

struct comparison {
	struct page *page, *base;
	double scales[2];
	struct table functions, groups, stacks; /* of changes */
	struct change all, running, queued, waiting;
};

/* A scale comes from a file's figures, and can be anything. */
static int64_t scaled(const struct comparison *comparison, enum side side, int64_t us)
{
	return (int64_t)MIN((double)us * comparison->scales[side] + 0.5, 0x1p61);
}

static label_id translate(const struct comparison *comparison, const struct digest *digest, label_id label)
{
	return query_label(comparison->page->digest.query, query_text(digest->query, label));
}

static void add_functions(struct comparison *comparison, const struct digest *digest, enum side side)
{
	function_list functions = { 0 };

	section_list_functions(digest, &digest->all, &functions);
	array_each(function, &functions) {
		uint64_t label = translate(comparison, digest, function->label);
		struct change *change = table_put(&comparison->functions, &label, NULL);

		change->self_us[side] = scaled(comparison, side, function->self_us);
		change->total_us[side] = scaled(comparison, side, function->total_us);
		if (change->total_us[side] >= change->total_us[BEFORE])
			change->wait =
				translate(comparison, digest, section_main_wait(digest->query, function));
	}
	array_deinit(&functions);
}

static void add_stacks(struct comparison *comparison, const struct digest *digest, enum side side)
{
	AUTO_BUNCHES stacks = bunch_split(digest, &digest->all, by_stack);

	array_each(stack, &stacks) {
		const struct entry *entry = stack->heaviest;
		const struct key_frames *frames = digest_frames(digest, entry->thread, entry->activity);
		uint64_t key = translate(comparison, digest, (label_id)by_wait_label(digest, entry));

		array_each(step, &frames->steps)
			key = BUNCH_KEY(key, translate(comparison, digest, step->label));

		struct change *change = table_put(&comparison->stacks, &key, NULL);

		change->self_us[side] = scaled(comparison, side, stack->us);
		change->examples[side] = entry;
	}
}

static void add_side(struct comparison *comparison, const struct digest *digest, enum side side)
{
	const struct bunch *all = &digest->all;
	AUTO_BUNCHES groups = bunch_split(digest, all, by_group);

	comparison->all.self_us[side] = scaled(comparison, side, all->us);
	comparison->running.self_us[side] = scaled(comparison, side, all->running_us);
	comparison->queued.self_us[side] = scaled(comparison, side, all->queued_us);
	comparison->waiting.self_us[side] =
		scaled(comparison, side, all->us - all->running_us - all->queued_us);
	array_each(group, &groups) {
		uint64_t label = translate(comparison, digest, group->heaviest->member->group);
		struct change *change = table_put(&comparison->groups, &label, NULL);

		change->self_us[side] = scaled(comparison, side, group->us);
	}
	add_functions(comparison, digest, side);
	add_stacks(comparison, digest, side);
}

static int64_t growth_us(const int64_t us[2])
{
	return us[AFTER] - us[BEFORE];
}

static const char *signed_duration(struct page *page, int64_t us)
{
	return page_format(page, "%s%s", us > 0 ? "+" : "", text_duration(us).text);
}

static const char *relative_growth(struct page *page, const int64_t us[2])
{
	int64_t growth = growth_us(us);

	if (!growth)
		return "0%";
	if (!us[BEFORE] || !us[AFTER])
		return growth > 0 ? "new" : "gone";
	return page_format(page, "%c%s", growth > 0 ? '+' : '-',
			   text_percent(llabs(growth), us[BEFORE]).text);
}

static const char *figures(struct page *page, const int64_t us[2])
{
	return page_format(page, "  %8s %8s %9s %8s  ", text_duration(us[BEFORE]).text,
			   text_duration(us[AFTER]).text, signed_duration(page, growth_us(us)),
			   relative_growth(page, us));
}

static void print_columns(struct page *page, const char *last)
{
	fprintf(page->out, "  %8s %8s %9s %8s  %s\n", "before", "after", "change", "", last);
}

static int compare_growth(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left,
			    *b = *(const struct change *const *)right;
	int64_t a_us = llabs(growth_us(a->self_us)), b_us = llabs(growth_us(b->self_us));

	if (a_us != b_us)
		return a_us > b_us ? -1 : 1;
	return (a > b) - (a < b);
}

typedef ARRAY(const struct change *) change_list;

/* Those that moved in the direction of `sign`, or with 0 in either, the largest first. */
static change_list select_changes(const struct table *changes, int sign)
{
	change_list list = { 0 };

	table_each(const struct change, change, changes)
		if (growth_us(change->self_us) && growth_us(change->self_us) * sign >= 0)
			array_push(&list, change);
	array_sort(&list, compare_growth);
	return list;
}

static void print_functions(struct comparison *comparison, const char *title, int sign)
{
	struct page *page = comparison->page;
	change_list list = select_changes(&comparison->functions, sign);

	if (list.count) {
		page_heading(page, title, "with calls to system libraries; \"in total\" with all calls");
		print_columns(page, " in total  function");
	}
	for (size_t i = 0; i < MIN(list.count, MOST_CHANGES); i++) {
		const struct change *change = list.items[i];

		page_print(page,
			   page_format(page, "%s%9s  ", figures(page, change->self_us),
				       signed_duration(page, growth_us(change->total_us))),
			   1,
			   page_format(page, "%s%s%s", page_label(page, (label_id)change->key),
				       change->wait ? "  mostly " : "", page_label(page, change->wait)));
	}
	if (list.count > MOST_CHANGES)
		fprintf(page->out, "  and %s\n",
			page_count(page, list.count - MOST_CHANGES, "smaller change"));
	array_deinit(&list);
}

/* A function that waits for many callers does not say for which of them it now waits longer. */
static void print_stacks(struct comparison *comparison)
{
	struct page *page = comparison->page;
	change_list list = select_changes(&comparison->stacks, 0);

	if (list.count) {
		page_heading(page, "STACKS", "those that changed most; \"f < g\" is f, called from g");
		print_columns(page, "stack");
	}
	for (size_t i = 0; i < MIN(list.count, MOST_STACKS); i++) {
		const struct change *change = list.items[i];
		struct page *source = change->examples[AFTER] ? page : comparison->base;
		const struct entry *entry = change->examples[AFTER] ?: change->examples[BEFORE];
		const char *text = page_stack(source, entry->thread, entry->activity);
		const char *state =
			entry->kind == WAIT_NONE ? "running or no CPU" : page_state(source, entry->activity);

		if (!source->digest.stateless)
			text = page_format(page, "%s in %s", state, text);
		page_print(page, figures(page, change->self_us), 3, text);
	}
	array_deinit(&list);
}

static void print_sums(struct comparison *comparison, bool states)
{
	struct page *page = comparison->page;
	change_list groups = select_changes(&comparison->groups, 0);

	page_heading(page, "OVERALL", "every percentage is a share of the time before");
	print_columns(page, "time");
	page_print(page, figures(page, comparison->all.self_us), 1, "in all");
	if (states) {
		page_print(page, figures(page, comparison->running.self_us), 1, "running");
		page_print(page, figures(page, comparison->queued.self_us), 1, "waiting for a processor");
		page_print(page, figures(page, comparison->waiting.self_us), 1, "in other waits");
	}
	for (size_t i = 0; comparison->groups.count > 1 && i < MIN(groups.count, MOST_GROUPS); i++)
		page_print(page, figures(page, groups.items[i]->self_us), 1,
			   page_format(page, "of %s", page_label(page, (label_id)groups.items[i]->key)));
	array_deinit(&groups);
}

static void print_title(struct page *page, const char *lead, const struct profile *profile)
{
	const char *title = profile_string(profile, profile->summary.title);

	title = *title ? title : "an untitled profile";
	if (profile->summary.duration_us > 0)
		title = page_format(page, "%s of %s", text_duration(profile->summary.duration_us).text,
				    title);
	page_print(page, lead, 1, title);
}

void section_diff(struct page *page, struct query *base_query, double base_scale)
{
	CLEANUP(page_deinit) struct page base;
	struct comparison comparison = { .page = page, .base = &base, .scales = { base_scale, 1 } };

	page_init(&base, page->out, base_query);
	table_init(&comparison.functions, sizeof(uint64_t), sizeof(struct change));
	table_init(&comparison.groups, sizeof(uint64_t), sizeof(struct change));
	table_init(&comparison.stacks, sizeof(uint64_t), sizeof(struct change));
	add_side(&comparison, &base.digest, BEFORE);
	add_side(&comparison, &page->digest, AFTER);

	print_title(page, "Before: ", base.digest.profile);
	print_title(page, "After:  ", page->digest.profile);
	if (base_scale != 1)
		fprintf(page->out, "The times before are multiplied by %.4g.\n", base_scale);
	section_notes(page, NOTES_EARLY);
	print_sums(&comparison, !base.digest.stateless || !page->digest.stateless);
	print_functions(&comparison, "GREW", 1);
	print_functions(&comparison, "SHRANK", -1);
	print_stacks(&comparison);
	section_notes(page, NOTES_LATE);
	table_deinit(&comparison.stacks);
	table_deinit(&comparison.groups);
	table_deinit(&comparison.functions);
}

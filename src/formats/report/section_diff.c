/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text report under --diff: what grew and what shrank. */
#include "formats/report/sections.h"

enum { MOST_CHANGES = 15, MOST_GROUPS = 8, MOST_CHANGED_STACKS = 8 };
enum diff_side { BEFORE, AFTER };

struct diff_change {
	uint64_t key;  /* a label of the later profile's query, or a hash of a stack's labels */
	label_id wait; /* where a function spends most of its time, if it does not run */
	int64_t self_us[2], total_us[2];
	const struct time_row *examples[2]; /* of a stack */
};

struct comparison {
	struct printer *printer, *base;
	double scales[2];
	struct table functions, groups, stacks; /* of changes */
	int64_t all_us[2], running_us[2], cpu_wait_us[2], waiting_us[2];
};

/* The result is capped, since the scale comes from a file's figures and can be anything. */
static int64_t scaled(const struct comparison *comparison, enum diff_side side, int64_t us)
{
	return (int64_t)MIN((double)us * comparison->scales[side] + 0.5, 0x1p61);
}

static label_id translate(const struct comparison *comparison, const struct breakdown *breakdown,
			  label_id label)
{
	return query_import_label(comparison->printer->query, breakdown->query, label);
}

static void add_functions(struct comparison *comparison, const struct breakdown *breakdown,
			  enum diff_side side)
{
	function_list functions = { 0 };

	section_list_functions(breakdown, &breakdown->all, &functions);
	array_each(function, &functions) {
		uint64_t label = translate(comparison, breakdown, function->label);
		struct diff_change *change = table_put(&comparison->functions, &label, NULL);

		change->self_us[side] = scaled(comparison, side, function->self_us);
		change->total_us[side] = scaled(comparison, side, function->total_us);
		if (change->total_us[side] >= change->total_us[BEFORE])
			change->wait = translate(comparison, breakdown,
						 section_main_wait(breakdown->query, function));
	}
	array_deinit(&functions);
}

static void add_stacks(struct comparison *comparison, const struct breakdown *breakdown, enum diff_side side)
{
	AUTO_ROWSETS stacks = rowset_split(breakdown, &breakdown->all, by_stack);

	array_each(stack, &stacks) {
		const struct time_row *row = stack->heaviest;
		const struct key_frames *frames = breakdown_frames(breakdown, row->thread, row->activity);
		uint64_t key = translate(comparison, breakdown, (label_id)by_wait_label(breakdown, row));

		array_each(step, &frames->steps)
			key = ROWSET_KEY(key, translate(comparison, breakdown, step->label));

		struct diff_change *change = table_put(&comparison->stacks, &key, NULL);

		change->self_us[side] = scaled(comparison, side, stack->us);
		change->examples[side] = row;
	}
}

static void add_side(struct comparison *comparison, const struct breakdown *breakdown, enum diff_side side)
{
	const struct rowset *all = &breakdown->all;
	AUTO_ROWSETS groups = rowset_split(breakdown, all, by_group);

	comparison->all_us[side] = scaled(comparison, side, all->us);
	comparison->running_us[side] = scaled(comparison, side, all->running_us);
	comparison->cpu_wait_us[side] = scaled(comparison, side, all->cpu_wait_us);
	comparison->waiting_us[side] = scaled(comparison, side, all->waiting_us);
	array_each(group, &groups) {
		uint64_t label = translate(comparison, breakdown, group->heaviest->thread_time->group);
		struct diff_change *change = table_put(&comparison->groups, &label, NULL);

		change->self_us[side] = scaled(comparison, side, group->us);
	}
	add_functions(comparison, breakdown, side);
	add_stacks(comparison, breakdown, side);
}

static int64_t growth_us(const int64_t us[2])
{
	return us[AFTER] - us[BEFORE];
}

static const char *signed_duration(struct printer *printer, int64_t us)
{
	return printer_format(printer, "%s%s", us > 0 ? "+" : "", text_duration(us).text);
}

static const char *relative_growth(struct printer *printer, const int64_t us[2])
{
	int64_t growth = growth_us(us);

	if (!growth)
		return "0%";
	if (!us[BEFORE] || !us[AFTER])
		return growth > 0 ? "new" : "gone";
	return printer_format(printer, "%c%s", growth > 0 ? '+' : '-',
			      text_percent(llabs(growth), us[BEFORE]).text);
}

static const char *figures(struct printer *printer, const int64_t us[2])
{
	return printer_format(printer, "  %8s %8s %9s %8s  ", text_duration(us[BEFORE]).text,
			      text_duration(us[AFTER]).text, signed_duration(printer, growth_us(us)),
			      relative_growth(printer, us));
}

static void print_columns(struct printer *printer, const char *last)
{
	fprintf(printer->out, "  %8s %8s %9s %8s  %s\n", "before", "after", "change", "", last);
}

static int compare_growth(const void *left, const void *right)
{
	const struct diff_change *a = *(const struct diff_change *const *)left,
				 *b = *(const struct diff_change *const *)right;
	int64_t a_us = llabs(growth_us(a->self_us)), b_us = llabs(growth_us(b->self_us));

	return COMPARE(b_us, a_us) ?: COMPARE(a, b);
}

typedef ARRAY(const struct diff_change *) change_list;

/* The changes in the direction of `sign`, or in either if it is 0, the largest first. */
static change_list select_changes(const struct table *changes, int sign)
{
	change_list list = { 0 };

	table_each(const struct diff_change, change, changes)
		if (growth_us(change->self_us) && growth_us(change->self_us) * sign >= 0)
			array_push(&list, change);
	array_sort(&list, compare_growth);
	return list;
}

static void print_functions(struct comparison *comparison, const char *title, int sign)
{
	struct printer *printer = comparison->printer;
	change_list list = select_changes(&comparison->functions, sign);

	if (list.count) {
		printer_heading(printer, title,
				"with calls to system libraries; \"in total\" with all calls");
		print_columns(printer, " in total  function");
	}
	for (size_t i = 0; i < MIN(list.count, MOST_CHANGES); i++) {
		const struct diff_change *change = list.items[i];

		printer_wrapf(printer,
			      printer_format(printer, "%s%9s  ", figures(printer, change->self_us),
					     signed_duration(printer, growth_us(change->total_us))),
			      1, "%s%s%s", query_text(printer->query, (label_id)change->key),
			      change->wait ? "  mostly " : "", query_text(printer->query, change->wait));
	}
	if (list.count > MOST_CHANGES)
		fprintf(printer->out, "  and %s\n",
			wording_count(printer->wording, list.count - MOST_CHANGES, "smaller change"));
	array_deinit(&list);
}

/* Stacks are listed too, since a function's row does not say which of its callers the change is under. */
static void print_stacks(struct comparison *comparison)
{
	struct printer *printer = comparison->printer;
	change_list list = select_changes(&comparison->stacks, 0);

	if (list.count) {
		printer_heading(printer, "STACKS", "those that changed most; \"f < g\" is f, called from g");
		print_columns(printer, "stack");
	}
	for (size_t i = 0; i < MIN(list.count, MOST_CHANGED_STACKS); i++) {
		const struct diff_change *change = list.items[i];
		struct printer *source = change->examples[AFTER] ? printer : comparison->base;
		const struct time_row *row = change->examples[AFTER] ?: change->examples[BEFORE];
		const char *text = phrase_stack(source, row->thread, row->activity);
		const char *state = row->verdict == WAIT_NONE ? "running or CPU wait" :
								wording_state(source->wording, row->activity);

		if (!source->breakdown.stateless)
			text = printer_format(printer, "%s in %s", state, text);
		printer_wrap(printer, figures(printer, change->self_us), 3, text);
	}
	array_deinit(&list);
}

static void print_sums(struct comparison *comparison, bool states)
{
	struct printer *printer = comparison->printer;
	change_list groups = select_changes(&comparison->groups, 0);

	printer_heading(printer, "OVERALL", "every percentage is a share of the time before");
	print_columns(printer, "time");
	printer_wrap(printer, figures(printer, comparison->all_us), 1, "in all");
	if (states) {
		printer_wrap(printer, figures(printer, comparison->running_us), 1, "running");
		printer_wrap(printer, figures(printer, comparison->cpu_wait_us), 1, "CPU wait");
		printer_wrap(printer, figures(printer, comparison->waiting_us), 1, "in other waits");
	}
	for (size_t i = 0; comparison->groups.count > 1 && i < MIN(groups.count, MOST_GROUPS); i++)
		printer_wrapf(printer, figures(printer, groups.items[i]->self_us), 1, "of %s",
			      query_text(printer->query, (label_id)groups.items[i]->key));
	array_deinit(&groups);
}

static void print_title(struct printer *printer, const char *prefix, const struct profile *profile)
{
	const char *title = profile_string(profile, profile->summary.title);

	title = *title ? title : "an untitled profile";
	if (profile->summary.duration_us > 0)
		title = printer_format(printer, "%s of %s", text_duration(profile->summary.duration_us).text,
				       title);
	printer_wrap(printer, prefix, 1, title);
}

void section_diff(struct printer *printer, struct query *base_query, double base_scale)
{
	CLEANUP(printer_deinit) struct printer base;
	struct comparison comparison = { .printer = printer, .base = &base, .scales = { base_scale, 1 } };
	int64_t before_us = query_profile(base_query)->summary.duration_us;
	int64_t after_us = printer->profile->summary.duration_us;

	printer_init(&base, printer->out, base_query);
	table_init(&comparison.functions, sizeof(uint64_t), sizeof(struct diff_change));
	table_init(&comparison.groups, sizeof(uint64_t), sizeof(struct diff_change));
	table_init(&comparison.stacks, sizeof(uint64_t), sizeof(struct diff_change));
	add_side(&comparison, &base.breakdown, BEFORE);
	add_side(&comparison, &printer->breakdown, AFTER);

	print_title(printer, "Before: ", base.breakdown.profile);
	print_title(printer, "After:  ", printer->profile);
	if (base_scale != 1)
		fprintf(printer->out, "The times before are multiplied by %.4g.\n", base_scale);
	else if (!is_most_of(MIN(before_us, after_us), MAX(before_us, after_us)) && before_us > 0 &&
		 after_us > 0)
		fputs("The runs differ in length: to compare like with like, add --diff-scale duration.\n",
		      printer->out);
	section_notes(printer, NOTES_EARLY);
	print_sums(&comparison, !base.breakdown.stateless || !printer->breakdown.stateless);
	print_functions(&comparison, "GREW", 1);
	print_functions(&comparison, "SHRANK", -1);
	print_stacks(&comparison);
	section_notes(printer, NOTES_LATE);
	table_deinit(&comparison.stacks);
	table_deinit(&comparison.groups);
	table_deinit(&comparison.functions);
}

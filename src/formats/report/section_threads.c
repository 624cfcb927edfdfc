/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The groups of threads in the text report: a table of them, and then each in detail. */
#include <ctype.h>
#include <string.h>

#include "formats/report/sections.h"

enum {
	FIGURES_WIDTH = 70, /* what a row of the table needs beside its name */
	WIDE_REPORT = 100,  /* in a narrower report, a row has no whole time, and a function but no stack */
	GROUP_ONE_IN = 100, /* a group matters from 1% of all groups' time */
	MIXED_ONE_IN = 10,  /* a stack names both running and CPU wait if each has 10% */
	MOST_ROWS = 8,
	MOST_DETAILED = 8,
	MOST_FUNCTIONS = 8,
	MOST_STACKS = 5,
	LONE_GROUP_FACTOR = 2, /* the details of a single group get twice the rows */
};

static uint64_t by_working_group(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->thread_time->idle_stack ? 0 : by_group(breakdown, row);
}

static uint64_t by_working_pool(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->thread_time->idle_stack ? 0 : by_pool(breakdown, row);
}

static uint64_t if_idle(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->thread_time->idle_stack != 0;
}

static uint64_t by_state_and_short_stack(const struct breakdown *breakdown, const struct time_row *row)
{
	return ROWSET_KEY(row->short_stack, by_wait_label(breakdown, row));
}

static uint64_t by_busy_part(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->verdict < WAIT_UNCLEAR ? by_state_and_short_stack(breakdown, row) : 0;
}

static int64_t busy_us(const struct rowset *rowset)
{
	return rowset->running_us + rowset->cpu_wait_us + rowset->delay_us;
}

static rowset_list find_groups(const struct breakdown *breakdown, rowset_key *key)
{
	rowset_list groups = rowset_split(breakdown, &breakdown->all, key);

	array_each(group, &groups)
		group->rank = busy_us(group);
	rowsets_sort(&groups);
	return groups;
}

static const char *time_cell(struct printer *printer, const char *text)
{
	return printer->width < WIDE_REPORT ? "" : printer_format(printer, " %8s", text);
}

static const char *count_cell(struct printer *printer, const struct rowset *rowset)
{
	const struct breakdown *breakdown = &printer->breakdown;
	size_t count = breakdown->task_noun ? rowset_mean_count(breakdown, rowset) :
					      rowset_threads(breakdown, rowset);

	return breakdown->has_ids ? printer_format(printer, "%s", text_count((int64_t)count).text) : "-";
}

static void print_row(struct printer *printer, const char *name, const struct rowset *rowset,
		      const char *remark)
{
	printer_wrap(printer,
		     printer_format(printer, "  %s %7s %8s%s %8s %9s %8s  ", name,
				    count_cell(printer, rowset), text_duration(busy_us(rowset)).text,
				    time_cell(printer, text_duration(rowset->us).text),
				    text_percent(rowset->running_us, rowset->us).text,
				    text_percent(rowset->cpu_wait_us, rowset->us).text,
				    text_percent(rowset->waiting_us, rowset->us).text),
		     1, remark);
}

static const char *main_activity(struct printer *printer, const struct rowset *group)
{
	AUTO_ROWSETS parts = rowset_split(
		&printer->breakdown, group,
		busy_us(group) > group->us / GROUP_ONE_IN ? by_busy_part : by_state_and_short_stack);
	const struct time_row *row = parts.items[0].heaviest;
	const char *where = phrase_shared_stack(printer, parts.items, false);

	if (printer->width < WIDE_REPORT)
		where = query_text(printer->query, row->function);
	else if (row->verdict != WAIT_NONE)
		where = printer_format(printer, "%s in %s", wording_state(printer->wording, row->activity),
				       where);
	return printer_format(printer, "%s %s", text_percent(parts.items[0].us, group->us).text, where);
}

static void print_throttling(struct printer *printer)
{
	int64_t throttled_us = printer->profile->summary.throttled_us;

	if (throttled_us <= 0)
		return;
	printer_wrapf(printer, "  ", PRINTER_ANY_LINES,
		      "The cgroup was throttled for %s by its CPU limit; "
		      "the threads were in CPU wait ([wait:cpu]) for %s.",
		      text_duration(throttled_us).text,
		      text_duration(printer->breakdown.all.cpu_wait_us).text);
}

static void print_table(struct printer *printer, rowset_list *groups, rowset_key *key,
			const rowset_list *idle)
{
	size_t others = groups->count > MOST_ROWS ? rowsets_fold(groups, MOST_ROWS - 1) : 0;
	size_t width = strlen(idle->count ? "(idle)" : "name");
	const char *names[MOST_ROWS];

	for (size_t i = 0; i < groups->count; i++) {
		names[i] = query_text(printer->query,
				      (label_id)key(&printer->breakdown, groups->items[i].heaviest));
		if (others && i == MOST_ROWS - 1)
			names[i] = printer_format(printer, "(%s more)", text_count((int64_t)others).text);
		width = CLAMP(text_width(names[i]), width,
			      printer->width - FIGURES_WIDTH - strlen(time_cell(printer, "")));
	}
	fprintf(printer->out, "  %s %7s %8s%s %8s %9s %8s  %s\n", printer_cell(printer, "name", width),
		printer->breakdown.task_noun ? "average" : "threads", "busy", time_cell(printer, "time"),
		"running", "CPU wait", "waiting", "largest part");
	for (size_t i = 0; i < groups->count; i++)
		print_row(printer, printer_cell(printer, names[i], width), &groups->items[i],
			  main_activity(printer, &groups->items[i]));
	if (idle->count)
		print_row(printer, printer_cell(printer, "(idle)", width), idle->items, "listed below");
}

/* Many groups are merged into pools, except under --group tree, where the reader wants each step. */
void section_threads(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS groups = find_groups(breakdown, by_working_group);
	AUTO_ROWSETS pools = find_groups(breakdown, by_working_pool);
	AUTO_ROWSETS idle = rowset_split(breakdown, &breakdown->all, if_idle);
	AUTO_FREE char *title = xasprintf("%ss", breakdown->task_noun ?: "thread");

	if (breakdown->stateless)
		return;
	for (char *at = title; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	printer_heading(printer, title,
			"busy is running, CPU wait and work held up; shares of each row's time");
	if (groups.count > MOST_ROWS && query_options(breakdown->query)->group != GROUP_TREE)
		print_table(printer, &pools, by_pool, &idle);
	else
		print_table(printer, &groups, by_group, &idle);
	print_throttling(printer);
}

static const char *describe_state(struct printer *printer, const struct rowset *stack)
{
	if (MIN(stack->running_us, stack->cpu_wait_us) > stack->us / MIXED_ONE_IN)
		return "running or CPU wait";
	if (stack->heaviest->verdict == WAIT_NONE)
		return stack->running_us > stack->cpu_wait_us ? "running" : "CPU wait";
	return wording_state(printer->wording, stack->heaviest->activity);
}

static void print_stacks(struct printer *printer, const struct rowset *group, size_t most)
{
	AUTO_ROWSETS stacks = rowset_split(&printer->breakdown, group, by_stack);
	size_t shown = rowsets_count_top(&stacks, most, group->us / ROW_ONE_IN);

	fprintf(printer->out, "  %6s %8s  %s\n", "share", "time", "heaviest stacks");
	for (size_t i = 0; i < shown; i++) {
		const struct rowset *stack = &stacks.items[i];
		const char *frames =
			phrase_stack(printer, stack->heaviest->thread, stack->heaviest->activity);

		if (!printer->breakdown.stateless)
			frames = printer_format(printer, "%s in %s", describe_state(printer, stack), frames);
		printer_share_row(printer, stack->us, group->us, 3, frames);
	}

	size_t others = rowsets_fold(&stacks, shown);

	if (others)
		printer_share_row(printer, stacks.items[shown].us, group->us, 1,
				  printer_format(printer, "in %s",
						 wording_count(printer->wording, others, "other stack")));
}

static void print_details(struct printer *printer, const struct rowset *group, size_t factor)
{
	const char *legend = printer_format(printer, "shares of its %s", text_duration(group->us).text);

	if (!printer->breakdown.stateless)
		legend = printer_format(printer, "%s: %s running, %s CPU wait, %s in other waits", legend,
					text_percent(group->running_us, group->us).text,
					text_percent(group->cpu_wait_us, group->us).text,
					text_percent(group->waiting_us, group->us).text);
	printer_heading(printer, printer_format(printer, "== %s", phrase_who(printer, group)), legend);
	section_functions(printer, group, MOST_FUNCTIONS * factor);
	print_stacks(printer, group, MOST_STACKS * factor);
}

static bool is_negligible(const struct breakdown *breakdown, const struct rowset *group)
{
	return group->us < MIN(breakdown->profile->summary.duration_us / MENTION_ONE_IN,
			       breakdown->all.us / GROUP_ONE_IN);
}

void section_details(struct printer *printer)
{
	AUTO_ROWSETS groups = find_groups(&printer->breakdown, by_working_pool);
	size_t shown = 0;

	if (!groups.count)
		return;
	printer_heading(printer, "DETAILS",
			"self includes calls to system libraries; total includes all calls");
	array_each(group, &groups) {
		if (shown == MOST_DETAILED || (shown && is_negligible(&printer->breakdown, group)))
			continue;
		print_details(printer, group, groups.count == 1 ? LONE_GROUP_FACTOR : 1);
		shown++;
	}
	if (groups.count > shown)
		fprintf(printer->out,
			"\nNot shown: %s.  Pick with --thread GLOB, or see all with -o FILE.html.\n",
			wording_count(printer->wording, groups.count - shown, "more group"));
}

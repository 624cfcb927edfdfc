/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions in the text report: those that ran most, and a group's self and total times. */
#include "formats/report/sections.h"
#include "profile/memo.h"

enum {
	RUNNING_ONE_IN = 50,	/* with under 2% of running time, its section is left out */
	SAME_TOTAL_ONE_IN = 50, /* totals within 2% of the whole count as equal */
	MOST_RUNNING = 5,
	MOST_CALLEES = 4,
	MOST_CALLERS = 4, /* functions that are listed for their total time alone */
};

static uint64_t if_running(const struct breakdown *breakdown, const struct time_row *row)
{
	return breakdown_activity(breakdown, row)->state == STATE_RUNNING;
}

static uint64_t by_callee(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->callee;
}

/* Lists the heaviest system functions.  One that is called from everywhere would otherwise go unnoticed. */
static void print_callees(struct printer *printer, const struct rowset *running)
{
	AUTO_ROWSETS callees = rowset_split(&printer->breakdown, running, by_callee);
	const char *list = "";

	for (size_t i = 0;
	     i < MIN(callees.count, MOST_CALLEES) && callees.items[i].us >= running->us / MENTION_ONE_IN; i++)
		list = printer_format(printer, "%s%s%s %s", list, i ? ", " : "",
				      query_text(printer->query, callees.items[i].heaviest->callee),
				      text_percent(callees.items[i].us, running->us).text);
	if (*list)
		printer_wrap(printer, "  Counted under their callers: ", 2, list);
}

static void print_running_function(struct printer *printer, const struct rowset *function, int64_t whole_us,
				   bool say_who)
{
	const char *text = phrase_shared_stack(printer, function, false);

	if (say_who)
		text = printer_format(printer, "%s: %s", phrase_who(printer, function), text);
	printer_share_row(printer, function->us, whole_us, 2, text);
}

void section_running(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS running = rowset_split(breakdown, &breakdown->all, if_running);

	if (!running.count ||
	    running.items->us <
		    MIN(breakdown->profile->summary.duration_us, breakdown->all.us) / RUNNING_ONE_IN)
		return;

	AUTO_ROWSETS functions = rowset_split(breakdown, running.items, by_function);
	AUTO_ROWSETS groups = rowset_split(breakdown, running.items, by_group);
	int64_t whole_us = running.items->us;

	printer_heading(printer, breakdown->stateless ? "TOP FUNCTIONS" : "RUNNING",
			printer_format(printer, "shares of all %s%s", text_duration(whole_us).text,
				       breakdown->stateless ? "" : " on a CPU"));
	for (size_t i = 0; i < rowsets_count_top(&functions, MOST_RUNNING, whole_us / ROW_ONE_IN); i++)
		print_running_function(printer, &functions.items[i], whole_us, groups.count > 1);
	print_callees(printer, running.items);
}

void section_list_functions(const struct breakdown *breakdown, const struct rowset *rowset,
			    function_list *list)
{
	struct functions *functions = functions_create(breakdown->query);
	ARRAY(int64_t) self_us = { 0 }, group_us = { 0 }; /* by label */

	array_each(row, &rowset->rows) {
		functions_add(functions, (*row)->thread, (*row)->activity, (*row)->us);
		*memo_at(&self_us, (*row)->function) += (*row)->us;
		*memo_at(&group_us, (*row)->thread_time->group) += (*row)->us;
	}

	const function_list *all = functions_list(functions);

	array_each(each, all) {
		struct function function = *each;

		function.self_us = *memo_at(&self_us, each->label);
		/* A folded line's root was read as a thread's name, but may be a function. */
		if (!each->frame)
			function.total_us = MAX(each->total_us, *memo_at(&group_us, each->label));
		if (function.self_us || (each->frame && frame_class_is_named_own(query_frame_class(
								breakdown->query, each->frame))))
			array_push(list, function);
	}
	array_deinit(&group_us);
	array_deinit(&self_us);
	functions_destroy(functions);
}

static int compare_self(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return COMPARE(b->self_us, a->self_us)		 ?:
		       COMPARE(b->total_us, a->total_us) ?:
							   COMPARE(a->label, b->label);
}

/* A caller is not worth a row if its total is tiny, is the whole, or is that of a listed function. */
static bool adds_a_total(const function_list *chosen, const struct function *caller, int64_t whole_us)
{
	int64_t slack_us = whole_us / SAME_TOTAL_ONE_IN;

	array_each(function, chosen)
		if (llabs(function->total_us - caller->total_us) <= slack_us)
			return false;
	return caller->total_us > 2 * slack_us && caller->total_us < whole_us - slack_us;
}

static void choose_functions(function_list *all, int64_t whole_us, size_t most, function_list *chosen)
{
	size_t next = 0;

	array_sort(all, compare_self);
	while (next < MIN(all->count, most) && (!next || all->items[next].self_us > whole_us / ROW_ONE_IN))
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
	array_sort(chosen, compare_self);
}

label_id section_main_wait(struct query *query, const struct function *function)
{
	bool cpu_wait = function->main_wait == query_label(query, "[wait:cpu]");

	return !cpu_wait && function->main_wait_us > function->total_us / 2 ? function->main_wait : 0;
}

static const char *describe_function(struct printer *printer, const struct function *function)
{
	const char *name = query_text(printer->query, function->label);

	if (!section_main_wait(printer->query, function))
		return name;
	return printer_format(printer, "%s  %smostly %s", name,
			      function->self_us < function->total_us / 2 ? "in total " : "",
			      query_text(printer->query, function->main_wait));
}

void section_functions(struct printer *printer, const struct rowset *group, size_t most)
{
	function_list all = { 0 }, chosen = { 0 };

	section_list_functions(&printer->breakdown, group, &all);
	choose_functions(&all, group->us, most, &chosen);
	fprintf(printer->out, "  %6s %8s  %s\n", "self", "total", "top functions");
	array_each(function, &chosen)
		printer_wrap(printer,
			     printer_format(printer, "  %6s %8s  ",
					    text_percent(function->self_us, group->us).text,
					    text_percent(function->total_us, group->us).text),
			     1, describe_function(printer, function));
	array_deinit(&chosen);
	array_deinit(&all);
}

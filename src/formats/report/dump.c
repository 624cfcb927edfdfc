/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The listing of --dump: every thread's whole stack, with equal stacks merged. */
#include "formats/format.h"
#include "formats/report/sections.h"

/* Leaves out the threads of a deadlock, which section_deadlocks has printed. */
static uint64_t by_whole_stack(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct activity *activity = breakdown_activity(breakdown, row);
	uint64_t key = ROWSET_KEY(activity->resource.label, activity->blocker);

	array_each(member, &breakdown->profile->deadlocks)
		if (member->thread == row->thread && !member->until_us)
			return 0;

	const struct path *path = query_path(breakdown->query, row->thread, row->activity);

	for (size_t i = path->group_count; i < path->own_count; i++)
		key = ROWSET_KEY(key, path->steps.items[i].label);
	return key;
}

static uint64_t by_process_and_name(const struct breakdown *breakdown, const struct time_row *row)
{
	return ROWSET_KEY(row->entry->pid, query_thread_name(breakdown->query, row->thread));
}

static void print_thread_ids(struct printer *printer, const struct rowset *same_name)
{
	const struct thread *first = same_name->rows.items[0]->entry;
	const char *name = query_string_text(printer->query,
					     query_thread_name(printer->query, same_name->heaviest->thread));
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *words = open_memstream(&text, &size);

	if (!words)
		abort();
	if (first->flags & THREAD_TASKS) {
		fputs(wording_count(printer->wording, same_name->heaviest->samples, name), words);
	} else {
		fprintf(words, "%s (thread%s", name, text_plural((int64_t)same_name->rows.count));
		array_each(row, &same_name->rows)
			fprintf(words, " %u", (*row)->entry->tid);
		fputc(')', words);
	}
	fprintf(words, " of process %u", first->pid);
	fclose(words);
	printer_wrap(printer, "", PRINTER_ANY_LINES, text);
}

static const char *describe_state(struct printer *printer, activity_id id)
{
	const struct activity *activity = profile_activity(printer->profile, id);
	const char *text = wording_doing(printer->wording, id);

	if (activity->state == STATE_FAULT || (activity->state == STATE_BLOCKED && activity->reason))
		text = printer_format(printer, "blocked in %s", text);
	return activity->blocker ? printer_format(printer, "%s, %s %s", text, wording_behind(activity),
						  wording_thread(printer->wording, activity->blocker)) :
				   text;
}

static void print_stack_group(struct printer *printer, const struct rowset *group)
{
	AUTO_ROWSETS names = rowset_split(&printer->breakdown, group, by_process_and_name);
	const struct time_row *row = group->heaviest;

	fputc('\n', printer->out);
	if (group->rows.count > 1 && !printer->breakdown.task_noun)
		fprintf(printer->out, "%s with the same stack:\n",
			wording_count(printer->wording, group->rows.count, "thread"));
	array_each(same_name, &names)
		print_thread_ids(printer, same_name);
	fprintf(printer->out, "  %s\n", describe_state(printer, row->activity));
	phrase_print_frames(printer, row->thread, row->activity);
}

/* Threads that are held up come first, then running ones, and last the idle ones, by the size of their pools.
 */
static void print_stack_groups(struct printer *printer)
{
	AUTO_ROWSETS groups = rowset_split(&printer->breakdown, &printer->breakdown.all, by_whole_stack);

	array_each(group, &groups) {
		int64_t threads = (int64_t)group->rows.count;
		enum wait_verdict verdict = group->heaviest->verdict;

		if (wait_holds_up_work(verdict))
			group->rank = 1 + threads;
		else
			group->rank = wait_is_idle(verdict) ? -threads : verdict == WAIT_NONE;
	}
	rowsets_sort(&groups);
	array_each(group, &groups)
		print_stack_group(printer, group);
}

static void print_opening(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	size_t running = 0, count = 0;

	array_each(row, &breakdown->rows) {
		size_t weight = row->entry->flags & THREAD_TASKS ? row->samples : 1;

		count += weight;
		running += row->verdict == WAIT_NONE ? weight : 0;
	}
	if (breakdown->profile->summary.title)
		printer_wrap(printer, "Dump of ", 1,
			     profile_string(breakdown->profile, breakdown->profile->summary.title));
	section_findings(printer);
	fprintf(printer->out,
		"\n%s: %zu running or in CPU wait, %zu waiting.  Stacks begin with the innermost frame.\n",
		wording_count(printer->wording, count, breakdown->task_noun ?: "thread"), running,
		count - running);
	section_notes(printer, NOTES_EARLY);
}

static bool write_dump(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	struct query_options options = *query_options(input->query);
	struct printer printer;

	options.lines = true;

	struct query *query = query_create(query_profile(input->query), &options);

	printer_init(&printer, out, query);
	print_opening(&printer);
	section_deadlocks(&printer, true);
	print_stack_groups(&printer);
	section_notes(&printer, NOTES_LATE);
	printer_deinit(&printer);
	query_destroy(query);
	return true;
}

const struct format format_dump = {
	.name = "dump", .for_people = true, .shows_waits = true, .write = write_dump
};

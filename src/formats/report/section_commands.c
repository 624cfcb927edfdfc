/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table of commands in the text report, for a build or a script. */
#include "analysis/command_name.h"
#include "formats/report/sections.h"

enum { MOST_COMMANDS = 10, MOST_SLOWEST = 6, PROGRAM_WIDTH = 16 };

struct command_runs {
	size_t count;
	int64_t wall_us, longest_us;
	string_id longest_cmdline;
};

static uint64_t by_program(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->entry->process_name;
}

static uint64_t by_cmdline(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->entry->cmdline;
}

/* A run is one process under one program.  A subshell, or a child before its exec, is not a run. */
static uint64_t by_run(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct thread *thread = row->entry;
	const struct stack *parent = profile_stack(breakdown->profile, thread->ancestors);

	if (thread->ancestors &&
	    profile_frame(breakdown->profile, parent->frame)->function == thread->cmdline)
		return 0;
	return ROWSET_KEY(thread->process_serial, thread->process_name);
}

/* A process lasts as long as its longest thread. */
static int64_t run_wall_us(const struct breakdown *breakdown, const struct rowset *run)
{
	AUTO_ROWSETS threads = rowset_split(breakdown, run, by_thread);

	return threads.items[0].us;
}

static struct command_runs count_runs(const struct breakdown *breakdown, const struct rowset *program)
{
	AUTO_ROWSETS runs = rowset_split(breakdown, program, by_run);
	struct command_runs sum = { 0 };

	array_each(run, &runs) {
		int64_t wall_us = run_wall_us(breakdown, run);

		sum.count++;
		sum.wall_us += wall_us;
		if (wall_us > sum.longest_us) {
			sum.longest_us = wall_us;
			sum.longest_cmdline = run->heaviest->entry->cmdline;
		}
	}
	return sum;
}

bool section_commands_go_first(const struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS runs = rowset_split(breakdown, &breakdown->all, by_run);
	AUTO_ROWSETS programs = rowset_split(breakdown, &breakdown->all, by_program);
	int64_t duration_us = breakdown->profile->summary.duration_us, brief_us = 0;
	size_t brief = 0;

	array_each(run, &runs) {
		int64_t wall_us = run_wall_us(breakdown, run);

		brief += wall_us < duration_us / 2;
		brief_us += wall_us < duration_us / 2 ? wall_us : 0;
	}
	/* In a build most runs are brief, yet they fill much of the time.  In a wrapper script they do not.
	 */
	return query_options(breakdown->query)->group == GROUP_TREE ||
	       (programs.count > 2 && 2 * brief >= runs.count && brief_us >= duration_us / 4);
}

/* A program's time without its waits for other commands, which would put make and the shells on top. */
static int64_t own_time_us(const struct breakdown *breakdown, const struct rowset *program)
{
	struct command_runs runs = count_runs(breakdown, program);
	int64_t own_us = program->us;

	array_each(row, &program->rows)
		if (query_class(breakdown->query, (*row)->activity) == CLASS_CHILD ||
		    ((*row)->verdict != WAIT_CONTENDED && breakdown_activity(breakdown, *row)->blocker))
			own_us -= (*row)->us;
	return MAX(MIN(own_us, runs.wall_us), program->running_us);
}

static void print_row(struct printer *printer, const char *name, const struct rowset *program)
{
	struct command_runs runs = count_runs(&printer->breakdown, program);
	AUTO_FREE char *command =
		command_name_shorten(profile_string(printer->profile, runs.longest_cmdline));
	const char *prefix = printer_format(
		printer, "  %s %6s %9s %9s %8s %8s  ", printer_cell(printer, name, PROGRAM_WIDTH),
		text_count((int64_t)runs.count).text,
		text_duration(own_time_us(&printer->breakdown, program)).text,
		text_duration(runs.wall_us).text, text_duration(program->running_us).text,
		text_duration(runs.longest_us).text);

	printer_wrap(printer, prefix, 1, *command ? command : "-");
}

static void print_rows(struct printer *printer, rowset_list *programs)
{
	size_t others = programs->count > MOST_COMMANDS ? rowsets_fold(programs, MOST_COMMANDS - 1) : 0;

	array_each(program, programs) {
		const char *name = query_string_text(printer->query, program->heaviest->entry->process_name);

		if (others && program == array_last(programs))
			name = printer_format(printer, "(%zu more)", others);
		print_row(printer, name, program);
	}
}

static void print_slowest(struct printer *printer, rowset_list *runs)
{
	const char *list = "";

	array_each(run, runs)
		run->rank = own_time_us(&printer->breakdown, run);
	rowsets_sort(runs);
	for (size_t i = 0; i < MIN(runs->count, MOST_SLOWEST); i++) {
		const struct thread *thread = runs->items[i].heaviest->entry;
		AUTO_FREE char *command = command_name_shorten(profile_string(
			printer->profile, thread->cmdline ? thread->cmdline : thread->process_name));

		list = printer_format(printer, "%s%s%s (%s)", list, i ? ", " : "", command,
				      text_duration(runs->items[i].rank).text);
	}
	printer_wrap(printer, "  Slowest runs, by own time: ", 2, list);
}

static void print_unseen(struct printer *printer)
{
	const struct summary *summary = &printer->profile->summary;

	if (summary->kernel_cpu_us - summary->sampled_cpu_us <= summary->kernel_cpu_us / MENTION_ONE_IN)
		return;
	printer_wrapf(printer, "  ", PRINTER_ANY_LINES,
		      "The kernel counted %s of running, and %s was sampled: "
		      "a run between two ticks is not seen.",
		      text_duration(summary->kernel_cpu_us).text,
		      text_duration(summary->sampled_cpu_us).text);
}

void section_commands(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS runs = rowset_split(breakdown, &breakdown->all, by_run);
	AUTO_ROWSETS programs = rowset_split(breakdown, &breakdown->all, by_program);
	AUTO_ROWSETS commands = rowset_split(breakdown, &breakdown->all, by_cmdline);
	AUTO_ROWSETS processes = rowset_split(breakdown, &breakdown->all, by_process);

	if (!breakdown->has_ids || breakdown->task_noun || !programs.count)
		return;
	if (query_options(breakdown->query)->group != GROUP_TREE &&
	    (processes.count < 2 || commands.count < 2 || programs.count < 2))
		return;
	array_each(program, &programs)
		program->rank = own_time_us(breakdown, program);
	rowsets_sort(&programs);
	printer_heading(printer, "COMMANDS",
			"sums over the runs seen; own time leaves out waiting for other commands");
	fprintf(printer->out, "  %s %6s %9s %9s %8s %8s\n", printer_cell(printer, "program", PROGRAM_WIDTH),
		"runs", "own time", "wall time", "running", "longest");
	print_rows(printer, &programs);
	if (runs.count > MOST_COMMANDS)
		print_slowest(printer, &runs);
	print_unseen(printer);
}

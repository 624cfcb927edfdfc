/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table of commands in the text report, for a build or a script. */
#include "analysis/command_name.h"
#include "formats/report_sections.h"

enum { MOST_COMMANDS = 10, MOST_SLOWEST = 6, PROGRAM_WIDTH = 16 };

struct runs {
	size_t count;
	int64_t wall_us, longest_us;
	string_id longest_cmdline;
};

static const struct thread *thread_of(const struct digest *digest, const struct entry *entry)
{
	return profile_thread(digest->profile, entry->thread);
}

static uint64_t by_program(const struct digest *digest, const struct entry *entry)
{
	return thread_of(digest, entry)->process_name;
}

static uint64_t by_cmdline(const struct digest *digest, const struct entry *entry)
{
	return thread_of(digest, entry)->cmdline;
}

/* A subshell, or a child on its way to exec, is a part of its parent's run. */
static uint64_t by_run(const struct digest *digest, const struct entry *entry)
{
	const struct thread *thread = thread_of(digest, entry);
	const struct stack *parent = profile_stack(digest->profile, thread->ancestors);

	if (thread->ancestors && profile_frame(digest->profile, parent->frame)->function == thread->cmdline)
		return 0;
	return BUNCH_KEY(thread->process_serial, thread->process_name);
}

static uint64_t by_thread(const struct digest *digest, const struct entry *entry)
{
	return thread_of(digest, entry)->serial + UINT64_C(1);
}

/* A process lasts as long as its longest thread. */
static int64_t run_wall_us(const struct digest *digest, const struct bunch *run)
{
	AUTO_BUNCHES threads = bunch_split(digest, run, by_thread);

	return threads.items[0].us;
}

static struct runs count_runs(const struct digest *digest, const struct bunch *program)
{
	AUTO_BUNCHES runs = bunch_split(digest, program, by_run);
	struct runs sum = { 0 };

	array_each(run, &runs) {
		int64_t wall_us = run_wall_us(digest, run);

		sum.count++;
		sum.wall_us += wall_us;
		if (wall_us > sum.longest_us) {
			sum.longest_us = wall_us;
			sum.longest_cmdline = thread_of(digest, run->heaviest)->cmdline;
		}
	}
	return sum;
}

bool section_commands_lead(const struct page *page)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES runs = bunch_split(digest, &digest->all, by_run);
	AUTO_BUNCHES programs = bunch_split(digest, &digest->all, by_program);
	int64_t duration_us = digest->profile->summary.duration_us, brief_us = 0;
	size_t brief = 0;

	array_each(run, &runs) {
		int64_t wall_us = run_wall_us(digest, run);

		brief += wall_us < duration_us / 2;
		brief_us += wall_us < duration_us / 2 ? wall_us : 0;
	}
	/* A wrapper script runs many commands too, but they are soon over. */
	return query_options(digest->query)->group == GROUP_TREE ||
	       (programs.count > 2 && 2 * brief >= runs.count && brief_us >= duration_us / 4);
}

/* make and the shells last longest of all, but only by waiting for the others. */
static int64_t own_time_us(const struct digest *digest, const struct bunch *program)
{
	struct runs runs = count_runs(digest, program);
	int64_t own_us = program->us;

	array_each(entry, &program->entries)
		if ((*entry)->kind == WAIT_FOR_CHILD ||
		    ((*entry)->kind == WAIT_IDLE && digest_activity(digest, *entry)->blocker))
			own_us -= (*entry)->us;
	return MAX(MIN(own_us, runs.wall_us), program->running_us);
}

static void print_row(struct page *page, const char *name, const struct bunch *program)
{
	struct runs runs = count_runs(&page->digest, program);
	AUTO_FREE char *command =
		command_name_shorten(profile_string(page->digest.profile, runs.longest_cmdline));
	const char *lead =
		page_format(page, "  %s %6s %9s %8s %8s  ", page_cell(page, name, PROGRAM_WIDTH),
			    text_count((int64_t)runs.count).text, text_duration(runs.wall_us).text,
			    text_duration(program->running_us).text, text_duration(runs.longest_us).text);

	page_print(page, lead, 1, *command ? command : "-");
}

static void print_rows(struct page *page, bunch_list *programs)
{
	size_t others = programs->count > MOST_COMMANDS ? bunches_fold(programs, MOST_COMMANDS - 1) : 0;

	array_each(program, programs) {
		const char *name =
			page_string(page, thread_of(&page->digest, program->heaviest)->process_name);

		if (others && program == array_last(programs))
			name = page_format(page, "(%zu more)", others);
		print_row(page, name, program);
	}
}

static void print_slowest(struct page *page, bunch_list *runs)
{
	const char *list = "";

	array_each(run, runs)
		run->rank = own_time_us(&page->digest, run);
	bunches_sort(runs);
	for (size_t i = 0; i < MIN(runs->count, MOST_SLOWEST); i++) {
		const struct thread *thread = thread_of(&page->digest, runs->items[i].heaviest);
		AUTO_FREE char *command = command_name_shorten(profile_string(
			page->digest.profile, thread->cmdline ? thread->cmdline : thread->process_name));

		list = page_format(page, "%s%s%s (%s)", list, i ? ", " : "", command,
				   text_duration(run_wall_us(&page->digest, &runs->items[i])).text);
	}
	page_print(page, "  Slowest runs: ", 2, list);
}

static void print_unseen(struct page *page)
{
	const struct summary *summary = &page->digest.profile->summary;

	if (summary->kernel_cpu_us - summary->sampled_cpu_us <= summary->kernel_cpu_us / 20)
		return;
	page_print(page, "  ", PAGE_ANY_LINES,
		   page_format(page,
			       "The kernel counted %s of running, and %s was sampled: "
			       "a run between two ticks is not seen.",
			       text_duration(summary->kernel_cpu_us).text,
			       text_duration(summary->sampled_cpu_us).text));
}

void section_commands(struct page *page)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES runs = bunch_split(digest, &digest->all, by_run);
	AUTO_BUNCHES programs = bunch_split(digest, &digest->all, by_program);
	AUTO_BUNCHES commands = bunch_split(digest, &digest->all, by_cmdline);
	AUTO_BUNCHES processes = bunch_split(digest, &digest->all, by_process);

	if (!digest->countable || digest->goroutines || !programs.count)
		return;
	if (query_options(digest->query)->group != GROUP_TREE &&
	    (processes.count < 2 || commands.count < 2 || programs.count < 2))
		return;
	array_each(program, &programs)
		program->rank = own_time_us(digest, program);
	bunches_sort(&programs);
	page_heading(page, "COMMANDS", "sums over the runs seen; waiting for other commands ranks low");
	fprintf(page->out, "  %s %6s %9s %8s %8s\n", page_cell(page, "program", PROGRAM_WIDTH), "runs",
		"wall time", "running", "longest");
	print_rows(page, &programs);
	if (runs.count > MOST_COMMANDS)
		print_slowest(page, &runs);
	print_unseen(page);
}

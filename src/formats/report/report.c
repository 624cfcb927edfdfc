/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text report: its opening lines, and the order of its sections. */
#include "formats/format.h"
#include "formats/report/sections.h"

static const char *const nothing_kept =
	"The filters keep none of the profile's time.  A GLOB has to match a whole name: try '*NAME*'.";

static const char *describe_extent(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	int64_t duration_us = breakdown->profile->summary.duration_us;
	const char *sum = printer_format(printer, "%s", text_duration(breakdown->all.us).text);
	AUTO_ROWSETS processes = rowset_split(breakdown, &breakdown->all, by_process);

	if (!breakdown->has_ids || duration_us <= 0)
		return printer_format(printer, "The stacks add up to %s.", sum);
	if (breakdown->task_noun)
		return printer_format(printer, "Watched for %s.  The %ss' wall-clock times add up to %s.",
				      text_duration(duration_us).text, breakdown->task_noun, sum);

	size_t threads = rowset_threads(breakdown, &breakdown->all);

	if (threads == 1)
		return printer_format(printer, "Watched 1 thread for %s of wall-clock time.",
				      text_duration(duration_us).text);
	return printer_format(printer, "Watched %s in %s for %s: %s of wall-clock time in all.",
			      wording_count(printer->wording, threads, "thread"),
			      wording_count(printer->wording, processes.count, "process"),
			      text_duration(duration_us).text, sum);
}

static void print_title(struct printer *printer)
{
	const struct summary *summary = &printer->profile->summary;
	struct text_figure date = wording_date(printer->profile, 0);
	const char *when = *date.text ? printer_format(printer, ", from %s", date.text) : "";
	size_t room = printer->width - strlen("Profile of ") - strlen(when);

	if (summary->title)
		fprintf(printer->out, "Profile of %s%s\n",
			wording_shorten(printer->wording, profile_string(printer->profile, summary->title),
					room, TEXT_CUT_END),
			when);
}

/* What the findings are about, if that is not all of the profile. */
static void print_filters(struct printer *printer)
{
	const struct breakdown *breakdown = &printer->breakdown;
	int64_t whole_us = profile_total_us(breakdown->profile);

	if (profile_min_wait_us(breakdown->profile))
		fprintf(printer->out, "Only waits of at least %s are kept; all below is about those.\n",
			text_duration(profile_min_wait_us(breakdown->profile)).text);
	if (!breakdown->all.us)
		printer_wrap(printer, "", PRINTER_ANY_LINES,
			     whole_us ? nothing_kept : "The profile holds no time.");
	else if (breakdown->all.us < whole_us)
		fprintf(printer->out, "Filters keep %s of the profile's %s; all below is about that part.\n",
			text_duration(breakdown->all.us).text, text_duration(whole_us).text);
}

static void print_opening(struct printer *printer)
{
	print_title(printer);
	print_filters(printer);
	if (!printer->breakdown.all.us)
		return;
	section_findings(printer);
	fputc('\n', printer->out);
	printer_wrap(printer, "", PRINTER_ANY_LINES, describe_extent(printer));
	fputs("In a stack, \"f < g\" is f, called from g.\n", printer->out);
}

/* Whichever took more time, running or being held up, is printed first. */
static void print_overview(struct printer *printer)
{
	const struct rowset *all = &printer->breakdown.all;
	bool commands_first = section_commands_go_first(printer),
	     waits_first = all->delay_us > all->running_us;

	if (commands_first)
		section_commands(printer);
	section_threads(printer);
	if (!waits_first)
		section_running(printer);
	section_waits(printer);
	section_stalls(printer);
	if (waits_first)
		section_running(printer);
	if (!commands_first)
		section_commands(printer);
}

static bool write_text(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	CLEANUP(printer_deinit) struct printer printer;

	printer_init(&printer, out, input->query);
	if (input->base) {
		section_diff(&printer, input->base, input->base_scale);
		return true;
	}
	print_opening(&printer);
	section_notes(&printer, NOTES_EARLY);
	section_deadlocks(&printer, false);
	section_gains(&printer);
	if (printer.breakdown.all.us) {
		print_overview(&printer);
		section_unclear(&printer);
		section_idle(&printer);
		section_details(&printer);
	}
	section_notes(&printer, NOTES_LATE);
	return true;
}

const struct format format_text = {
	.name = "text",
	.for_people = true,
	.endings = { ".txt" },
	.shows_waits = true,
	.shows_gains = true,
	.compares = true,
	.write = write_text,
};

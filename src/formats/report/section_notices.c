/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the report and the dump must say before anything else: notes on the run, and deadlocks. */
#include "formats/report/sections.h"

enum { MOST_EARLY_NOTES = 2, MOST_DEADLOCKS = 3 };

/* Many notes would push the tables off the first screen, so then they go to the end. */
void section_notes(struct printer *printer, enum notes_position position)
{
	const struct profile *profile = printer->breakdown.profile;
	bool late = profile->summary.notes.count > MOST_EARLY_NOTES;

	if (late && position == NOTES_EARLY)
		fprintf(printer->out, "See the %zu notes at the end.\n", profile->summary.notes.count);
	if (late != (position == NOTES_LATE))
		return;
	if (late)
		fputc('\n', printer->out);
	array_each(note, &profile->summary.notes) {
		AUTO_FREE char *text = xstrdup(profile_string(profile, *note));

		text_make_safe(text);
		printer_wrap(printer, "Note: ", PRINTER_ANY_LINES, text);
	}
}

/* Whole stacks with lines, or in the report their gist. */
static void print_cycle(struct printer *printer, const struct deadlock_member *members, size_t count,
			bool whole)
{
	int64_t since_us = 0;

	for (size_t i = 0; i < count; i++)
		since_us = MAX(since_us, members[i].since_us);
	printer_heading(
		printer, "DEADLOCK",
		printer_format(printer, "%s%s",
			       count == 1 ? "a thread waits for itself" :
					    printer_format(printer, "%zu threads wait for each other", count),
			       whole ? "" :
				       printer_format(printer, ", seen from %s into the run",
						      text_duration(since_us).text)));
	for (size_t i = 0; i < count; i++) {
		const struct deadlock_member *member = &members[i];
		string_id lock =
			profile_activity(printer->breakdown.profile, member->activity)->resource.label;

		printer_wrap(printer, "  ", PRINTER_ANY_LINES,
			     printer_format(printer, "%s waits for %s, %s %s",
					    phrase_thread(printer, member->thread),
					    lock ? printer_string(printer, lock) : "a lock",
					    query_class(printer->breakdown.query, member->activity) ==
							    CLASS_CHILD ?
						    "which is" :
						    "held by",
					    phrase_thread(printer, members[(i + 1) % count].thread)));
		if (whole)
			phrase_print_frames(printer, member->thread, member->activity);
		else
			printer_wrap(printer, "    in ", 3,
				     phrase_stack(printer, member->thread, member->activity));
	}
}

void section_deadlocks(struct printer *printer, bool whole)
{
	size_t most = whole ? SIZE_MAX : MOST_DEADLOCKS;
	const struct deadlock_member *members = printer->breakdown.profile->deadlocks.items;
	size_t count = printer->breakdown.profile->deadlocks.count, cycles = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && members[end].cycle == members[first].cycle)
			end++;
		if (cycles++ < most)
			print_cycle(printer, members + first, end - first, whole);
	}
	if (cycles > most)
		fprintf(printer->out, "\nNot shown: %s.  --dump lists them all.\n",
			printer_count(printer, cycles - most, "more deadlock"));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the report and the dump must say before anything else: notes on the run, and deadlocks. */
#include "formats/report/sections.h"

enum { MOST_EARLY_NOTES = 2, MOST_DEADLOCKS = 3 };

/* Many notes would push the tables off the first screen, so then they go to the end. */
void section_notes(struct printer *printer, enum notes_position position)
{
	const struct profile *profile = printer->profile;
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

static const char *describe_cycle(struct printer *printer, const struct deadlock_member *members,
				  size_t count, bool whole)
{
	const char *who = count == 1 ? "a thread" : wording_count(printer->wording, count, "thread");
	const char *whom = count == 1 ? "itself" : "each other";
	int64_t since_us = 0;

	for (size_t i = 0; i < count; i++)
		since_us = MAX(since_us, members[i].since_us);
	if (members->until_us)
		return printer_format(printer, "ended %s into the run; from %s on, %s waited for %s",
				      text_duration(members->until_us).text, text_duration(since_us).text,
				      who, whom);

	const char *text = printer_format(printer, "%s %s for %s", who, count == 1 ? "waits" : "wait", whom);

	return whole ? text :
		       printer_format(printer, "%s, seen from %s into the run", text,
				      text_duration(since_us).text);
}

static void print_cycle(struct printer *printer, const struct deadlock_member *members, size_t count,
			bool whole)
{
	printer_heading(printer, "DEADLOCK", describe_cycle(printer, members, count, whole));
	for (size_t i = 0; i < count; i++) {
		const struct deadlock_member *member = &members[i];
		string_id lock = profile_activity(printer->profile, member->activity)->resource.label;
		bool joins = query_class(printer->query, member->activity) == CLASS_CHILD;
		const char *text = printer_format(
			printer, "%s %s for %s, %s %s", wording_thread(printer->wording, member->thread),
			member->until_us ? "waited" : "waits",
			lock ? query_string_text(printer->query, lock) : "a lock",
			joins ? "which is" : "held by",
			wording_thread(printer->wording, members[(i + 1) % count].thread));

		printer_wrap(printer, "  ", PRINTER_ANY_LINES, text);
		if (whole)
			phrase_print_frames(printer, member->thread, member->activity);
		else
			printer_wrap(printer, "    in ", 3,
				     phrase_stack(printer, member->thread, member->activity));
	}
}

/* Deadlocks that have not ended come first, so that ended ones cannot use up the room. */
void section_deadlocks(struct printer *printer, bool whole)
{
	const struct deadlock_member *members = printer->profile->deadlocks.items;
	size_t count = printer->profile->deadlocks.count;
	size_t most = whole ? SIZE_MAX : MOST_DEADLOCKS, cycles = 0;

	for (int ended = 0; ended <= 1; ended++) {
		for (size_t first = 0, end = 0; first < count; first = end) {
			while (end < count && members[end].cycle == members[first].cycle)
				end++;
			if ((members[first].until_us != 0) == ended && cycles++ < most)
				print_cycle(printer, members + first, end - first, whole);
		}
	}
	if (cycles > most)
		fprintf(printer->out, "\nNot shown: %s.  -o FILE.html lists them all.\n",
			wording_count(printer->wording, cycles - most, "more deadlock"));
}

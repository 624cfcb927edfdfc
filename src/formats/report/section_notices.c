/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What follows the findings in the report and the dump: notes on the run, and deadlocks. */
#include "formats/report/sections.h"

enum { MOST_EARLY_NOTES = 2, MOST_DEADLOCKS = 3 };

typedef ARRAY(const char *) note_list;

/* Notes that give the same advice on missing names become one. */
static void list_notes(struct printer *printer, note_list *notes)
{
	static const char missing[] = "names are missing for ";
	const char *last_advice = NULL;

	array_each(id, &printer->profile->summary.notes) {
		const char *note = wording_shorten(printer->wording, profile_string(printer->profile, *id),
						   SIZE_MAX, TEXT_CUT_END);
		const char *advice = text_starts_with(note, missing) ? strstr(note, ": ") : NULL;

		if (advice && last_advice && !strcmp(advice, last_advice)) {
			const char **last = array_last(notes);

			*last = printer_format(printer, "%.*s and %s", (int)(strlen(*last) - strlen(advice)),
					       *last, note + strlen(missing));
		} else {
			array_push(notes, note);
		}
		last_advice = advice;
	}
}

/* Many notes would push the tables off the first screen, so then they go to the end. */
void section_notes(struct printer *printer, enum notes_position position)
{
	note_list notes = { 0 };

	list_notes(printer, &notes);

	bool late = notes.count > MOST_EARLY_NOTES;

	if (late && position == NOTES_EARLY)
		fprintf(printer->out, "See the %zu notes at the end.\n", notes.count);
	if (late && position == NOTES_LATE)
		fputc('\n', printer->out);
	for (size_t i = 0; late == (position == NOTES_LATE) && i < notes.count; i++)
		printer_wrap(printer, "Note: ", PRINTER_ANY_LINES, notes.items[i]);
	array_deinit(&notes);
}

static const char *describe_deadlock(struct printer *printer, const struct deadlock *deadlock, bool whole)
{
	size_t count = deadlock->count;
	const char *who = count == 1 ? "a thread" : wording_count(printer->wording, count, "thread");
	const char *whom = count == 1 ? "itself" : "each other";

	if (deadlock->until_us)
		return printer_format(printer, "ended %s into the run; from %s on, %s waited for %s",
				      text_duration(deadlock->until_us).text,
				      text_duration(deadlock->since_us).text, who, whom);

	const char *text = printer_format(printer, "%s %s for %s", who, count == 1 ? "waits" : "wait", whom);

	return whole ? text :
		       printer_format(printer, "%s, seen from %s into the run", text,
				      text_duration(deadlock->since_us).text);
}

static void print_deadlock(struct printer *printer, const struct deadlock *deadlock, bool whole)
{
	printer_heading(printer, "DEADLOCK", describe_deadlock(printer, deadlock, whole));
	for (size_t i = 0; i < deadlock->count; i++) {
		const struct deadlock_member *member = &deadlock->members[i];
		string_id lock = profile_activity(printer->profile, member->activity)->resource.label;
		bool joins = query_class(printer->query, member->activity) == CLASS_CHILD;
		const char *text = printer_format(
			printer, "%s %s for %s, %s %s", wording_thread(printer->wording, member->thread),
			member->until_us ? "waited" : "waits",
			lock ? query_string_text(printer->query, lock) : "a lock",
			joins ? "which is" : "held by",
			wording_thread(printer->wording,
				       deadlock->members[(i + 1) % deadlock->count].thread));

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
	size_t most = whole ? SIZE_MAX : MOST_DEADLOCKS, cycles = 0;

	for (int ended = 0; ended <= 1; ended++)
		for (struct deadlock deadlock = { 0 }; profile_next_deadlock(printer->profile, &deadlock);)
			if ((deadlock.until_us != 0) == ended && cycles++ < most)
				print_deadlock(printer, &deadlock, whole);
	if (cycles > most)
		fprintf(printer->out, "\nNot shown: %s.  -o FILE.html lists them all.\n",
			wording_count(printer->wording, cycles - most, "more deadlock"));
}

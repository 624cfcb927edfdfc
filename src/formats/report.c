/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text report: its opening lines, and the order of its sections. */
#include "formats/format.h"
#include "formats/report_sections.h"

enum { MOST_EARLY_NOTES = 2 };

static const char *const nothing_kept =
	"The filters keep none of the profile's time.  A GLOB has to match a whole name: try '*NAME*'.";

static const char *describe_extent(struct page *page)
{
	const struct digest *digest = &page->digest;
	int64_t duration_us = digest->profile->summary.duration_us;
	const char *sum = page_format(page, "%s", text_duration(digest->all.us).text);
	AUTO_BUNCHES processes = bunch_split(digest, &digest->all, by_process);

	if (!digest->countable || duration_us <= 0)
		return page_format(page, "The stacks add up to %s.", sum);
	if (digest->goroutines)
		return page_format(page, "Watched for %s.  The goroutines' wall-clock times add up to %s.",
				   text_duration(duration_us).text, sum);

	size_t threads = bunch_threads(digest, &digest->all);

	if (threads == 1)
		return page_format(page, "Watched 1 thread for %s of wall-clock time.",
				   text_duration(duration_us).text);
	return page_format(page, "Watched %s in %s for %s: %s of wall-clock time in all.",
			   page_count(page, threads, "thread"), page_count(page, processes.count, "process"),
			   text_duration(duration_us).text, sum);
}

static void print_opening(struct page *page)
{
	const struct digest *digest = &page->digest;
	string_id title = digest->profile->summary.title;
	int64_t whole_us = profile_total_us(digest->profile);

	if (title)
		page_print(page, "Profile of ", 1, profile_string(digest->profile, title));
	if (profile_min_wait_us(digest->profile))
		fprintf(page->out, "Only waits of at least %s are kept; all below is about those.\n",
			text_duration(profile_min_wait_us(digest->profile)).text);
	if (digest->all.us)
		page_print(page, "", PAGE_ANY_LINES, describe_extent(page));
	else
		page_print(page, "", PAGE_ANY_LINES, whole_us ? nothing_kept : "The profile holds no time.");
	if (digest->all.us && digest->all.us < whole_us)
		fprintf(page->out, "Filters keep %s of the profile's %s; all below is about that part.\n",
			text_duration(digest->all.us).text, text_duration(whole_us).text);
	if (digest->all.us)
		fputs("In a stack, \"f < g\" is f, called from g.\n", page->out);
}

/* Many notes would push the findings off the first screen. */
void section_notes(struct page *page, enum notes_place place)
{
	const struct profile *profile = page->digest.profile;
	bool late = profile->summary.notes.count > MOST_EARLY_NOTES;

	if (late && place == NOTES_EARLY)
		fprintf(page->out, "See the %zu notes at the end.\n", profile->summary.notes.count);
	if (late != (place == NOTES_LATE))
		return;
	if (late)
		fputc('\n', page->out);
	array_each(note, &profile->summary.notes) {
		AUTO_FREE char *text = xstrdup(profile_string(profile, *note));

		text_make_safe(text);
		page_print(page, "Note: ", PAGE_ANY_LINES, text);
	}
}

/* Whichever took more time, running or being held up, is what the reader came for. */
static void print_overview(struct page *page)
{
	const struct bunch *all = &page->digest.all;
	bool commands_lead = section_commands_lead(page), waits_lead = all->stalled_us > all->running_us;

	if (commands_lead)
		section_commands(page);
	section_threads(page);
	if (!waits_lead)
		section_running(page);
	section_waits(page);
	section_stalls(page);
	if (waits_lead)
		section_running(page);
	if (!commands_lead)
		section_commands(page);
}

static bool write_text(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	CLEANUP(page_deinit) struct page page;

	page_init(&page, out, input->query);
	if (input->base) {
		section_diff(&page, input->base, input->base_scale);
		return true;
	}
	print_opening(&page);
	section_notes(&page, NOTES_EARLY);
	section_deadlocks(&page);
	if (page.digest.all.us) {
		print_overview(&page);
		section_parked(&page);
		section_details(&page);
	}
	section_notes(&page, NOTES_LATE);
	return true;
}

const struct format format_text = {
	.name = "text",
	.endings = { ".txt" },
	.compares = true,
	.write = write_text,
};

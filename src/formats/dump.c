/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/dump.h"

#include "formats/report_sections.h"

#define INDENT "    "

static const struct thread *thread_of(const struct page *page, thread_id id)
{
	return profile_thread(page->digest.profile, id);
}

static void print_frames(struct page *page, thread_id thread, activity_id activity)
{
	const struct path *path = query_path(page->digest.query, thread, activity);
	const struct path_step *steps = path->steps.items;

	for (size_t end = path->own_count, repeats; end > path->group_count; end -= repeats) {
		const struct path_step *step = &steps[end - 1];

		for (repeats = 1; end - repeats > path->group_count; repeats++)
			if (steps[end - 1 - repeats].label != step->label)
				break;
		if (step->kind != PATH_FRAME)
			continue;
		fprintf(page->out, INDENT "%s", page_label(page, step->label));
		if (repeats > 1)
			fprintf(page->out, " (x%zu)", repeats);
		fputc('\n', page->out);
	}
}

/* Whole stacks with lines, or in the report their gist. */
static void print_cycle(struct page *page, const struct deadlock_member *members, size_t count, bool whole)
{
	int64_t since_us = 0;

	for (size_t i = 0; i < count; i++)
		since_us = MAX(since_us, members[i].since_us);
	page_heading(page, "DEADLOCK",
		     page_format(page, "%s%s",
				 count == 1 ? "a thread waits for itself" :
					      page_format(page, "%zu threads wait for each other", count),
				 whole ? "" :
					 page_format(page, ", seen from %s into the run",
						     text_duration(since_us).text)));
	for (size_t i = 0; i < count; i++) {
		const struct deadlock_member *member = &members[i];
		string_id lock = profile_activity(page->digest.profile, member->activity)->resource.label;

		page_print(page, "  ", PAGE_ANY_LINES,
			   page_format(page, "%s waits for %s, %s %s", page_thread(page, member->thread),
				       lock ? page_string(page, lock) : "a lock",
				       idleness_judge(page->digest.idleness, member->thread,
						      member->activity) == WAIT_FOR_CHILD ?
					       "which is" :
					       "held by",
				       page_thread(page, members[(i + 1) % count].thread)));
		if (whole)
			print_frames(page, member->thread, member->activity);
		else
			page_print(page, INDENT "in ", 3, page_stack(page, member->thread, member->activity));
	}
}

static void print_cycles(struct page *page, size_t most, bool whole)
{
	const struct deadlock_member *members = page->digest.profile->deadlocks.items;
	size_t count = page->digest.profile->deadlocks.count, cycles = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && members[end].cycle == members[first].cycle)
			end++;
		if (cycles++ < most)
			print_cycle(page, members + first, end - first, whole);
	}
	if (cycles > most)
		fprintf(page->out, "\nNot shown: %s.  --dump lists them all.\n",
			page_count(page, cycles - most, "more deadlock"));
}

void section_deadlocks(struct page *page)
{
	print_cycles(page, 3, false);
}

static uint64_t by_situation(const struct digest *digest, const struct entry *entry)
{
	const struct activity *activity = digest_activity(digest, entry);
	uint64_t key = BUNCH_KEY(activity->resource.label, activity->blocker);

	array_each(member, &digest->profile->deadlocks)
		if (member->thread == entry->thread)
			return 0;

	const struct path *path = query_path(digest->query, entry->thread, entry->activity);

	for (size_t i = path->group_count; i < path->own_count; i++)
		key = BUNCH_KEY(key, path->steps.items[i].label);
	return key;
}

static uint64_t by_process_and_name(const struct digest *digest, const struct entry *entry)
{
	const struct thread *thread = profile_thread(digest->profile, entry->thread);

	return BUNCH_KEY(thread->pid, thread->name);
}

static void print_namesakes(struct page *page, const struct bunch *namesakes)
{
	const struct thread *first = thread_of(page, namesakes->entries.items[0]->thread);
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *words = open_memstream(&text, &size);

	if (!words)
		abort();
	if (first->flags & THREAD_TASKS) {
		fputs(page_count(page, namesakes->heaviest->samples, "goroutine"), words);
	} else {
		fprintf(words, "%s (thread%s", page_string(page, first->name),
			text_plural((int64_t)namesakes->entries.count));
		array_each(entry, &namesakes->entries)
			fprintf(words, " %u", thread_of(page, (*entry)->thread)->tid);
		fputc(')', words);
	}
	fprintf(words, " of process %u", first->pid);
	fclose(words);
	page_print(page, "", PAGE_ANY_LINES, text);
}

static const char *describe_state(struct page *page, activity_id id)
{
	const struct activity *activity = profile_activity(page->digest.profile, id);
	const char *text = page_doing(page, id);

	if (activity->state == STATE_CPU_WAIT)
		return "waiting for a processor";
	if (activity->state == STATE_FAULT || (activity->state == STATE_BLOCKED && activity->reason))
		text = page_format(page, "blocked in %s", text);
	return activity->blocker ?
		       page_format(page, "%s, behind %s", text, page_thread(page, activity->blocker)) :
		       text;
}

static void print_situation(struct page *page, const struct bunch *situation)
{
	AUTO_BUNCHES names = bunch_split(&page->digest, situation, by_process_and_name);
	const struct entry *entry = situation->heaviest;

	fputc('\n', page->out);
	if (situation->entries.count > 1 && !page->digest.goroutines)
		fprintf(page->out, "%s with the same stack:\n",
			page_count(page, situation->entries.count, "thread"));
	array_each(namesakes, &names)
		print_namesakes(page, namesakes);
	fprintf(page->out, "  %s\n", describe_state(page, entry->activity));
	print_frames(page, entry->thread, entry->activity);
}

/* Those that are held up, those that run, and last the idle, whose largest pools say least. */
static void print_situations(struct page *page)
{
	AUTO_BUNCHES situations = bunch_split(&page->digest, &page->digest.all, by_situation);

	array_each(situation, &situations) {
		int64_t threads = (int64_t)situation->entries.count;
		enum wait_verdict kind = situation->heaviest->kind;

		situation->rank = kind == WAIT_CONTENDED ? threads : kind == WAIT_NONE ? 0 : -threads;
	}
	bunches_sort(&situations);
	array_each(situation, &situations)
		print_situation(page, situation);
}

static void print_opening(struct page *page)
{
	const struct digest *digest = &page->digest;
	size_t running = 0, count = 0;

	array_each(entry, &digest->entries) {
		size_t heads = thread_of(page, entry->thread)->flags & THREAD_TASKS ? entry->samples : 1;

		count += heads;
		running += entry->kind == WAIT_NONE ? heads : 0;
	}
	if (digest->profile->summary.title)
		page_print(page, "Dump of ", 1,
			   profile_string(digest->profile, digest->profile->summary.title));
	fprintf(page->out,
		"%s: %zu running or ready to, %zu waiting.  Stacks begin with the innermost frame.\n",
		page_count(page, count, digest->goroutines ? "goroutine" : "thread"), running,
		count - running);
	section_notes(page, NOTES_EARLY);
}

static bool write_dump(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	struct query_options options = *query_options(input->query);
	struct page page;

	options.lines = true;

	struct query *query = query_create(query_profile(input->query), &options);

	page_init(&page, out, query);
	print_opening(&page);
	print_cycles(&page, SIZE_MAX, true);
	print_situations(&page);
	section_notes(&page, NOTES_LATE);
	page_deinit(&page);
	query_destroy(query);
	return true;
}

const struct format format_dump = { .name = "dump", .write = write_dump };

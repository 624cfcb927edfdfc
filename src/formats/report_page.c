/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/report_page.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#define CALLED_BY " < "

enum {
	USUAL_WIDTH = 110,
	LEAST_WIDTH = 80,
	MOST_WIDTH = 160,
	LEAST_ROOM = 20,  /* beside a lead */
	NAME_WIDTH = 60,  /* of a function in a stack, or of a group in a sentence */
	MOST_FRAMES = 48, /* more than any wrapped stack has room for */
	MOST_NAMELESS_FRAMES = 3,
};

void page_init(struct page *page, FILE *out, struct query *query)
{
	struct winsize size;
	bool terminal = !ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col;

	page->out = out;
	page->width = terminal ? (size_t)CLAMP(size.ws_col, LEAST_WIDTH, MOST_WIDTH) : USUAL_WIDTH;
	digest_init(&page->digest, query);
	strings_init(&page->phrases);
}

void page_deinit(struct page *page)
{
	strings_deinit(&page->phrases);
	digest_deinit(&page->digest);
}

static const char *keep(struct page *page, const char *text)
{
	return strings_text(&page->phrases, strings_intern(&page->phrases, text));
}

const char *page_format(struct page *page, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	va_end(arguments);
	return keep(page, text);
}

static const char *shorten(struct page *page, const char *text, size_t width, enum text_cut cut)
{
	AUTO_FREE char *shorter = text_shorten(text, width, cut);

	return keep(page, shorter);
}

/* The length of the first line of a text that is too wide: up to a caller, or else a word that is no unit. */
static size_t find_break(const char *text, size_t room)
{
	size_t fit = text_fit(text, room), space = 0;

	for (size_t at = fit; at > fit / 4; at--) {
		if (!strncmp(text + at, CALLED_BY, strlen(CALLED_BY)))
			return at;
		if (!space && text[at] == ' ' &&
		    (!isdigit((unsigned char)text[at - 1]) || isdigit((unsigned char)text[at + 1])))
			space = at;
	}
	return space ? space : fit;
}

void page_print(struct page *page, const char *lead, size_t most_lines, const char *text)
{
	size_t indent = text_width(lead);
	size_t room = MAX(page->width, indent + LEAST_ROOM) - indent;

	fputs(lead, page->out);
	for (; most_lines > 1 && text[text_fit(text, room)]; most_lines--) {
		size_t length = find_break(text, room);

		fprintf(page->out, "%.*s\n%*s", (int)length, text, (int)indent, "");
		text += length + (text[length] == ' ');
	}
	fprintf(page->out, "%s\n", shorten(page, text, room, TEXT_CUT_END));
}

void page_heading(struct page *page, const char *title, const char *legend)
{
	fputc('\n', page->out);
	page_print(page, page_format(page, "%s  ", title), PAGE_ANY_LINES, page_format(page, "(%s)", legend));
}

const char *page_cell(struct page *page, const char *text, size_t width)
{
	text = shorten(page, text, width, TEXT_CUT_MIDDLE);
	return page_format(page, "%s%*s", text, (int)(width - text_width(text)), "");
}

const char *page_count(struct page *page, size_t count, const char *noun)
{
	return page_format(page, "%s", text_counted((int64_t)count, noun).text);
}

const char *page_label(const struct page *page, label_id label)
{
	return query_text(page->digest.query, label);
}

const char *page_string(const struct page *page, string_id string)
{
	return page_label(page, query_string_label(page->digest.query, string));
}

static const char *short_label(struct page *page, label_id label)
{
	return shorten(page, page_label(page, label), NAME_WIDTH, TEXT_CUT_MIDDLE);
}

const char *page_thread(struct page *page, thread_id id)
{
	const struct thread *thread = profile_thread(page->digest.profile, id);
	enum group_key key = query_options(page->digest.query)->group;
	const char *name = key == GROUP_CMDLINE || key == GROUP_TREE ?
				   short_label(page, digest_group(&page->digest, id)) :
				   page_string(page, thread->name);

	if (!thread->tid || thread->flags & THREAD_MANY)
		return name;
	return page_format(page, "%s (thread %u)", name, thread->tid);
}

/* A group or a pool that has nearly all the time speaks for the rest. */
const char *page_who(struct page *page, const struct bunch *bunch)
{
	const struct digest *digest = &page->digest;
	AUTO_BUNCHES groups = bunch_split(digest, bunch, by_group);
	AUTO_BUNCHES pools = bunch_split(digest, bunch, by_pool);
	int64_t nearly_all_us = bunch->us - bunch->us / 20;
	bool one_group = groups.items[0].us >= nearly_all_us;
	const struct bunch *most = one_group ? groups.items : pools.items;
	const char *name =
		short_label(page, one_group ? most->heaviest->member->group : most->heaviest->member->pool);
	size_t threads = bunch_threads(digest, most->us >= nearly_all_us ? most : bunch);

	if (digest->goroutines && bunch_average(digest, bunch) > 1)
		return page_count(page, bunch_average(digest, bunch), "goroutine");
	if (threads == 1 || (one_group && digest->goroutines))
		return name;
	if (most->us >= nearly_all_us)
		return page_format(page, "%s x %s", text_count((int64_t)threads).text, name);
	if (pools.count == 2 && threads == 2 && text_width(name) < NAME_WIDTH / 2)
		return page_format(page, "%s and %s",
				   short_label(page, groups.items[0].heaviest->member->group),
				   short_label(page, groups.items[1].heaviest->member->group));
	return page_format(page, "%s (%s, ...)", page_count(page, threads, "thread"),
			   shorten(page, name, NAME_WIDTH / 2, TEXT_CUT_MIDDLE));
}

const char *page_state(struct page *page, activity_id id)
{
	static const char *const states[STATE_COUNT] = {
		[STATE_RUNNING] = "running",  [STATE_CPU_WAIT] = "no CPU", [STATE_BLOCKED] = "blocked",
		[STATE_FAULT] = "page fault", [STATE_STOPPED] = "stopped",
	};
	const struct activity *activity = profile_activity(page->digest.profile, id);

	if (activity->state == STATE_BLOCKED && activity->reason)
		return page_string(page, activity->reason);
	return states[activity->state];
}

const char *page_doing(struct page *page, activity_id id)
{
	const char *awaited = page_label(page, query_awaited(page->digest.query, id));

	if (!*awaited)
		return page_state(page, id);
	return text_glob("futex *", awaited) ? awaited :
					       page_format(page, "%s on %s", page_state(page, id), awaited);
}

static bool has_names(struct page *page, const struct key_frames *stack)
{
	array_each(step, &stack->steps)
		if (query_frame_class(page->digest.query, step->frame) == FRAME_CLASS_OWN)
			return true;
	return !stack->steps.count ||
	       query_frame_class(page->digest.query, stack->steps.items[stack->own].frame) !=
		       FRAME_CLASS_UNNAMED;
}

/* A caller's bare address is noise among names.  From `common` on, the frames are only an example. */
static const char *join_frames(struct page *page, const struct key_frames *stack, size_t first, size_t common)
{
	const struct path_step *steps = stack->steps.items;
	size_t most = has_names(page, stack) ? MOST_FRAMES : MOST_NAMELESS_FRAMES;
	const char *text = "";

	for (size_t i = first, shown = 0, repeats; i < stack->steps.count; i += repeats) {
		const char *name = short_label(page, steps[i].label);

		for (repeats = 1; i + repeats < stack->steps.count; repeats++)
			if (steps[i + repeats].label != steps[i].label)
				break;
		if (most == MOST_FRAMES && i > stack->own &&
		    query_frame_class(page->digest.query, steps[i].frame) == FRAME_CLASS_UNNAMED)
			continue;
		if (shown++ == most)
			return page_format(page, "%s" CALLED_BY "...", text);
		if (repeats > 1)
			name = page_format(page, "%s (x%zu)", name, repeats);
		text = page_format(page, "%s%s%s%s", text, *text ? CALLED_BY : "", i >= common ? "e.g. " : "",
				   name);
		if (i >= common)
			common = SIZE_MAX;
	}
	return *text ? text : "[no frames]";
}

/* "read in read" would say it twice, and the C library's inner names say less than the call. */
static size_t first_frame(struct page *page, const struct key_frames *stack, activity_id activity)
{
	const char *call = page_string(page, profile_activity(page->digest.profile, activity)->reason);

	if (!stack->own || !*call)
		return 0;

	const char *callee =
		profile_string(page->digest.profile,
			       profile_frame(page->digest.profile, stack->steps.items[0].frame)->function);

	return *callee == '_' || !strcmp(callee, call);
}

const char *page_stack(struct page *page, thread_id thread, activity_id activity)
{
	const struct key_frames *stack = digest_frames(&page->digest, thread, activity);

	return join_frames(page, stack, first_frame(page, stack, activity), SIZE_MAX);
}

const char *page_own_stack(struct page *page, thread_id thread, activity_id activity)
{
	const struct key_frames *stack = digest_frames(&page->digest, thread, activity);

	return join_frames(page, stack, stack->own, SIZE_MAX);
}

/* How many frames, from the site outwards, the stacks have in common. */
static size_t count_shared(struct page *page, const bunch_list *stacks)
{
	ARRAY(label_id) shared = { 0 };
	size_t same = 0;

	array_each(each, stacks) {
		const struct key_frames *stack =
			digest_frames(&page->digest, each->heaviest->thread, each->heaviest->activity);

		same = 0;
		for (size_t at = stack->own; at < stack->steps.count; at++, same++) {
			if (each == stacks->items)
				array_push(&shared, stack->steps.items[at].label);
			else if (same == shared.count || shared.items[same] != stack->steps.items[at].label)
				break;
		}
		shared.count = same;
	}
	array_deinit(&shared);
	return same;
}

const char *page_shared_stack(struct page *page, const struct bunch *bunch, bool with_callee)
{
	AUTO_BUNCHES stacks = bunch_split(&page->digest, bunch, by_stack);
	size_t shared = count_shared(page, &stacks);
	const struct entry *entry = stacks.count ? stacks.items[0].heaviest : bunch->heaviest;
	const struct key_frames *stack = digest_frames(&page->digest, entry->thread, entry->activity);

	return join_frames(page, stack, with_callee ? first_frame(page, stack, entry->activity) : stack->own,
			   stack->own + shared);
}

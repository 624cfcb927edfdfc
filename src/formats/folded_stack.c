/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/folded_stack.h"

#include <string.h>

#include "analysis/label.h"
#include "base/text.h"

enum { MOST_LINE_DIGITS = 9 };

static const char *const markers[] = { MARKER_TRUNCATED, MARKER_GAP,   MARKER_RUNNING,
				       MARKER_LOST,	 MARKER_OTHER, NULL };

/* A line that starts with one of these names no thread: it is from --group none, or from another tool. */
static const char *const no_thread_names[] = {
	"_start", "clone",   "clone3",	 "__clone*",	   "runtime.goexit", "* (*:*)",	  "*_[k]",
	"*_[j]",  "[*+0x*]", "[wait:*]", MARKER_TRUNCATED, MARKER_RUNNING,   MARKER_LOST, NULL,
};

/* Where the suffix starts, if the text has it and something before it. */
static char *find_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0 ?
		       text + length - suffix_length :
		       NULL;
}

static bool cut_suffix(char *text, const char *suffix)
{
	char *start = find_suffix(text, suffix);

	if (start)
		*start = '\0';
	return start;
}

/* The TEXT of "[opening:TEXT]", or NULL. */
static char *unbracket(char *label, const char *opening)
{
	size_t length = strlen(opening);

	return strncmp(label, opening, length) == 0 && cut_suffix(label + length, "]") ? label + length :
											 NULL;
}

/* Cuts " (FILE:LINE)" off the label, if writing the frame would put the same back. */
static void cut_line(struct profile *profile, char *label, struct frame *frame)
{
	char *colon = strrchr(label, ':'), *opening = NULL;
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > MOST_LINE_DIGITS || colon[1] == '0' || strcmp(colon + 1 + digits, ")") != 0)
		return;
	for (char *at = label + 1; (at = strstr(at, " (")) && at + 2 < colon; at++)
		opening = at;
	if (!opening)
		return;
	*opening = *colon = '\0';
	frame->file = profile_add_string(profile, opening + 2);
	frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* "[libfoo.so+0x1a20]" names its module, for --scope. */
static module_id module_in(struct profile *profile, const char *label)
{
	if (!text_glob("[?*+0x*]", label))
		return 0;

	AUTO_FREE char *name = xstrdup(label + 1);

	*strrchr(name, '+') = '\0';
	return profile_add_module(profile, &(struct module){ .path = profile_add_string(profile, name) });
}

static frame_id parse_frame(struct profile *profile, char *label, struct query_options *shown)
{
	struct frame frame = { 0 };

	if (cut_suffix(label, LABEL_KERNEL_SUFFIX))
		frame.flags = FRAME_KERNEL;
	else if (cut_suffix(label, LABEL_JIT_SUFFIX))
		frame.flags = FRAME_JIT;
	cut_line(profile, label, &frame);
	if (frame.line)
		shown->lines = true;
	else if (label[0] == '[' && glob_any(markers, label))
		frame.flags |= FRAME_MARKER;
	else if (label[0] == '[')
		frame.module = module_in(profile, label);
	frame.function = profile_add_string(profile, label);
	return profile_add_frame(profile, &frame);
}

static stack_id parse_frames(struct profile *profile, char **labels, size_t count,
			     struct query_options *shown)
{
	stack_id stack = 0;

	for (size_t i = 0; i < count; i++)
		stack = profile_add_stack(profile, stack, parse_frame(profile, labels[i], shown));
	return stack;
}

static void parse_wait(struct profile *profile, const char *wait, struct activity *activity)
{
	activity->state = label_state(wait);
	if (activity->state == STATE_BLOCKED)
		activity->reason = profile_add_string(profile, wait);
}

/* Frames, kernel frames, a wait and a resource, each of which may be missing. */
static activity_id parse_activity(struct profile *profile, char **labels, size_t count,
				  struct activity activity, struct query_options *shown)
{
	const char *resource = count ? unbracket(labels[count - 1], "[on:") : NULL;

	count -= resource != NULL;
	activity.resource.label = profile_add_string(profile, resource);

	const char *wait = count ? unbracket(labels[count - 1], "[wait:") : NULL;

	count -= wait != NULL;
	if (wait)
		parse_wait(profile, wait, &activity);

	size_t user_count = count;

	while (user_count > 0 && find_suffix(labels[user_count - 1], LABEL_KERNEL_SUFFIX))
		user_count--;
	activity.stack = parse_frames(profile, labels, user_count, shown);
	activity.kernel_stack = parse_frames(profile, labels + user_count, count - user_count, shown);
	shown->waits |= resource != NULL;
	shown->kernel |= user_count < count;
	return profile_add_activity(profile, &activity);
}

/* The name's id serves as the serial, since a folded file has nothing else to tell threads apart. */
static thread_id thread_named(struct profile *profile, const char *text)
{
	string_id name = profile_add_string(profile, text);

	return profile_add_thread(profile,
				  &(struct thread){ .serial = name + 1, .name = name, .process_name = name });
}

void folded_stack_parse(struct profile *profile, folded_labels *labels, struct span *span,
			struct query_options *shown)
{
	bool names_thread = labels->count && !glob_any(no_thread_names, labels->items[0]);
	size_t first = names_thread, end = labels->count;
	struct activity activity = { 0 };

	/*
	 * Works from the last blocker backwards, as a cause must be interned before the activity that it
	 * causes.
	 */
	for (size_t i = end; i-- > first;) {
		const char *blocker = unbracket(labels->items[i], "[behind:");

		if (!blocker)
			continue;
		activity.cause = parse_activity(profile, labels->items + i + 1, end - i - 1, activity, shown);
		activity.blocker = thread_named(profile, blocker);
		shown->blame = true;
		end = i;
	}
	span->activity = parse_activity(profile, labels->items + first, end - first, activity, shown);
	span->thread = thread_named(profile, names_thread ? labels->items[0] : NULL);
}

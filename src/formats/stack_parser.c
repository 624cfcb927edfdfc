/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/stack_parser.h"

#include "analysis/label.h"
#include "base/text.h"

enum { MOST_LINE_DIGITS = 9 };

static const char *const markers[] = { MARKER_TRUNCATED, MARKER_GAP,   MARKER_RUNNING,
				       MARKER_LOST,	 MARKER_OTHER, NULL };

/* A line that starts with one of these names no thread: it is from --group none, or from another tool. */
static const char *const no_thread_names[] = {
	"_start", "clone",   "clone3",	 "__clone*",	   "runtime.goexit", "* (*:*)",	  "*_[k]", "*_[j]",
	"*_[py]", "[*+0x*]", "[wait:*]", MARKER_TRUNCATED, MARKER_RUNNING,   MARKER_LOST, NULL,
};

/* Whether the text has the suffix, and something before it. */
static bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool cut_suffix(char *text, const char *suffix)
{
	if (!has_suffix(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

/* The TEXT of "[opening:TEXT]", which the caller frees; or NULL. */
static char *unbracket(const char *label, const char *opening)
{
	size_t length = strlen(opening);

	if (!text_starts_with(label, opening) || !has_suffix(label + length, "]"))
		return NULL;

	char *text = xstrdup(label + length);

	cut_suffix(text, "]");
	return text;
}

/* Cuts " (FILE:LINE)" off the label, if writing the frame would put the same back. */
static bool cut_line(struct profile *profile, char *label, struct frame *frame)
{
	char *colon = strrchr(label, ':'), *opening = NULL;
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > MOST_LINE_DIGITS || colon[1] == '0' || strcmp(colon + 1 + digits, ")") != 0)
		return false;
	for (char *at = label + 1; (at = strstr(at, " (")) && at + 2 < colon; at++)
		opening = at;
	if (!opening)
		return false;
	*opening = *colon = '\0';
	frame->file = profile_add_string(profile, opening + 2);
	frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
	return true;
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

frame_id stack_parser_frame(struct stack_parser *parser, const char *text, struct frame frame)
{
	struct profile *profile = parser->profile;
	AUTO_FREE char *label = xstrdup(text);

	if (cut_suffix(label, LABEL_KERNEL_SUFFIX))
		frame.flags |= FRAME_KERNEL;
	else if (cut_suffix(label, LABEL_JIT_SUFFIX))
		frame.flags |= FRAME_JIT;
	else if (cut_suffix(label, LABEL_PYTHON_SUFFIX))
		frame.flags |= FRAME_PYTHON | FRAME_SCRIPT;
	if (!frame.line && cut_line(profile, label, &frame))
		parser->shown->lines = true;
	else if (label[0] == '[' && glob_any(markers, label))
		frame.flags |= FRAME_MARKER;
	else if (label[0] == '[' && !frame.module)
		frame.module = module_in(profile, label);
	frame.function = profile_add_string(profile, label);
	return profile_add_frame(profile, &frame);
}

static stack_id parse_frames(struct stack_parser *parser, const struct stack_word *words, size_t count)
{
	stack_id stack = 0;

	for (size_t i = 0; i < count; i++)
		stack = profile_add_stack(
			parser->profile, stack,
			words[i].frame ?: stack_parser_frame(parser, words[i].text, (struct frame){ 0 }));
	return stack;
}

/* Frames, kernel frames, a wait and a resource, each of which may be missing. */
static activity_id parse_activity(struct stack_parser *parser, const struct stack_word *words, size_t count,
				  struct activity activity)
{
	struct profile *profile = parser->profile;
	AUTO_FREE char *resource = count ? unbracket(words[count - 1].text, "[on:") : NULL;

	count -= resource != NULL;
	activity.resource.label = profile_add_string(profile, resource);

	AUTO_FREE char *wait = count ? unbracket(words[count - 1].text, "[wait:") : NULL;

	count -= wait != NULL;
	activity.state = wait ? label_state(wait) : STATE_RUNNING;
	activity.reason = profile_add_string(profile, activity.state == STATE_BLOCKED ? wait : NULL);

	size_t user_count = count;

	while (user_count > 0 && has_suffix(words[user_count - 1].text, LABEL_KERNEL_SUFFIX))
		user_count--;
	activity.stack = parse_frames(parser, words, user_count);
	activity.kernel_stack = parse_frames(parser, words + user_count, count - user_count);
	parser->saw_wait |= wait != NULL;
	parser->shown->waits |= resource != NULL;
	parser->shown->kernel |= user_count < count;
	return profile_add_activity(profile, &activity);
}

bool stack_parser_may_name_thread(const char *text)
{
	return !glob_any(no_thread_names, text);
}

/* The name's id serves as the serial, since nothing else tells such threads apart. */
thread_id stack_parser_thread(struct stack_parser *parser, const char *text)
{
	string_id name = profile_add_string(parser->profile, text);

	return profile_add_thread(parser->profile,
				  &(struct thread){ .serial = name + 1, .name = name, .process_name = name });
}

/* This works from the last blocker backwards, as a cause must be interned before the activity that it causes.
 */
activity_id stack_parser_activity(struct stack_parser *parser, size_t first)
{
	array_reserve(&parser->words, 1);

	const struct stack_word *words = parser->words.items;
	size_t end = parser->words.count;
	struct activity activity = { 0 };

	for (size_t i = end; i-- > first;) {
		AUTO_FREE char *blocker = unbracket(words[i].text, "[behind:");
		AUTO_FREE char *waker = unbracket(words[i].text, "[woken by:");

		if (!blocker && !waker)
			continue;

		activity_id next = parse_activity(parser, words + i + 1, end - i - 1, activity);

		activity.cause = blocker ? next : 0;
		activity.wake = waker ? next : 0;
		activity.blocker = stack_parser_thread(parser, blocker ?: waker);
		parser->shown->blame |= blocker != NULL;
		parser->shown->wakers |= waker != NULL;
		end = i;
	}
	return parse_activity(parser, words + first, end - first, activity);
}

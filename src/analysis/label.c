/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/label.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/command_name.h"
#include "base/text.h"
#include "profile/run_labels.h"

enum { CMDLINE_WIDTH = 200, MOST_ANCESTORS = 100 };

static const char *const states[STATE_COUNT] = {
	[STATE_CPU_WAIT] = "cpu",
	[STATE_BLOCKED] = "unknown",
	[STATE_FAULT] = "fault",
	[STATE_STOPPED] = "stopped",
};

/* Paths from debug information are cut to their base name: the directory is the build machine's. */
static const char *shown_file(const struct profile *profile, const struct frame *frame)
{
	const char *file = profile_string(profile, frame->file);

	return frame->module ? basename(file) : file;
}

char *label_of_frame(const struct profile *profile, frame_id id, bool line)
{
	const struct frame *frame = profile_frame(profile, id);
	const char *function = frame->function ? profile_string(profile, frame->function) : "[unknown]";
	const char *suffix = "";

	if (frame->flags & FRAME_KERNEL)
		suffix = LABEL_KERNEL_SUFFIX;
	else if (frame->flags & FRAME_JIT)
		suffix = LABEL_JIT_SUFFIX;
	else if (frame->flags & FRAME_PYTHON)
		suffix = LABEL_PYTHON_SUFFIX;
	if (line && frame->file && frame->line)
		return xasprintf("%s (%s:%" PRIu32 ")%s", function, shown_file(profile, frame), frame->line,
				 suffix);
	return xasprintf("%s%s", function, suffix);
}

const char *label_of_wait(const struct profile *profile, activity_id id)
{
	const struct activity *activity = profile_activity(profile, id);

	if (activity->state == STATE_BLOCKED && activity->reason)
		return profile_string(profile, activity->reason);
	return states[activity->state];
}

enum thread_state label_state(const char *wait)
{
	for (enum thread_state state = STATE_CPU_WAIT; state < STATE_COUNT; state++)
		if (strcmp(wait, states[state]) == 0)
			return state;
	return STATE_BLOCKED;
}

/* An id of 0 is left out: a folded file has none. */
static char *name_with_id(const struct profile *profile, string_id name, uint32_t id)
{
	const char *text = name ? profile_string(profile, name) : "[unnamed]";

	return id ? xasprintf("%s-%" PRIu32, text, id) : xstrdup(text);
}

string_id label_thread_name(const struct thread *thread, const struct query_options *options)
{
	bool by_runtime = options->for_people || options->group == GROUP_RUNTIME;

	return by_runtime && thread->runtime_name ? thread->runtime_name : thread->name;
}

static char *thread_name(const struct profile *profile, const struct thread *thread,
			 const struct query_options *options)
{
	return name_with_id(profile, label_thread_name(thread, options),
			    options->group == GROUP_THREAD ? thread->tid : 0);
}

static char *command_of(const struct profile *profile, const struct thread *thread, enum group_key key)
{
	const char *cmdline = profile_string(profile, thread->cmdline);

	if (!*cmdline)
		return name_with_id(profile, thread->process_name ? thread->process_name : thread->name, 0);
	return key == GROUP_TREE ? command_name_shorten(cmdline) :
				   text_shorten(cmdline, CMDLINE_WIDTH, TEXT_CUT_MIDDLE);
}

static void list_ancestors(const struct profile *profile, stack_id id, label_texts *roots)
{
	string_id cmdlines[MOST_ANCESTORS];
	size_t count = 0;

	for (; id && count < MOST_ANCESTORS; id = profile_stack(profile, id)->caller)
		cmdlines[count++] = profile_frame(profile, profile_stack(profile, id)->frame)->function;
	if (id)
		array_push(roots, xstrdup(MARKER_TRUNCATED));
	while (count > 0)
		array_push(roots, command_name_shorten(profile_string(profile, cmdlines[--count])));
}

static char *host_of(const struct profile *profile, thread_id id)
{
	struct run_labels labels;

	run_labels_of(&labels, profile, id);
	return xstrdup(run_labels_get(&labels, RUN_LABEL_HOST) ?: "[unknown host]");
}

void label_list_roots(const struct profile *profile, thread_id id, const struct query_options *options,
		      label_texts *roots)
{
	const struct thread *thread = profile_thread(profile, id);
	enum group_key key = options->group;

	if (key == GROUP_HOST)
		array_push(roots, host_of(profile, id));
	/* A folded line that began with a function has no thread, and so gets no root for one. */
	if (!thread->name && !thread->pid)
		return;
	if (key == GROUP_PROCESS && thread->pid)
		array_push(roots, name_with_id(profile, thread->process_name, thread->pid));
	if (key == GROUP_TREE)
		list_ancestors(profile, thread->ancestors, roots);
	if (group_is_by_command(key))
		array_push(roots, command_of(profile, thread, key));
	else if (key != GROUP_NONE)
		array_push(roots, thread_name(profile, thread, options));
}

char *label_of_blocker(const struct profile *profile, thread_id id, const struct query_options *options,
		       bool guess)
{
	const struct thread *thread = profile_thread(profile, id);
	enum group_key key = options->group;
	AUTO_FREE char *name = group_is_by_command(key) ? command_of(profile, thread, key) :
							  thread_name(profile, thread, options);

	return xasprintf("[%s:%s%s]", options->blame ? "behind" : "woken by", name,
			 guess ? " (probably)" : "");
}

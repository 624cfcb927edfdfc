/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/wording.h"

#include <stdarg.h>
#include <stdio.h>

#include "analysis/command_name.h"
#include "analysis/label.h"
#include "analysis/script_name.h"
#include "base/clock.h"
#include "profile/run_labels.h"

enum { NAME_WIDTH = 60 };

void wording_init(struct wording *wording, struct query *query)
{
	*wording = (struct wording){ query, query_profile(query) };
	strings_init(&wording->texts);
}

void wording_deinit(struct wording *wording)
{
	strings_deinit(&wording->texts);
}

static const char *keep(struct wording *wording, const char *text)
{
	return strings_text(&wording->texts, strings_intern(&wording->texts, text));
}

const char *wording_format(struct wording *wording, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	va_end(arguments);
	return keep(wording, text);
}

const char *wording_shorten(struct wording *wording, const char *text, size_t width, enum text_cut cut)
{
	AUTO_FREE char *shorter = text_shorten(text, width, cut);

	return keep(wording, shorter);
}

const char *wording_name(struct wording *wording, label_id label)
{
	return wording_shorten(wording, query_text(wording->query, label), NAME_WIDTH, TEXT_CUT_MIDDLE);
}

const char *wording_function(struct wording *wording, label_id label)
{
	const char *text = query_text(wording->query, label);

	if (!text_glob("*" LABEL_JIT_SUFFIX, text) && !text_glob("*" LABEL_PYTHON_SUFFIX, text))
		return wording_name(wording, label);

	const char *bare = wording_format(wording, "%.*s", (int)(strrchr(text, '_') - text), text);

	/* Only a function that wprof has read itself has a line, and its name has nothing to leave out. */
	if (text_glob("* (*:*)", bare))
		return wording_shorten(wording, bare, NAME_WIDTH, TEXT_CUT_MIDDLE);

	struct script_name name = script_name_parse(bare);

	return wording_shorten(wording, *name.function ? name.function : text, NAME_WIDTH, TEXT_CUT_MIDDLE);
}

/* A long noun, such as a recording's name for its tasks, may have been cut within a character. */
const char *wording_count(struct wording *wording, size_t count, const char *noun)
{
	return wording_shorten(wording, text_counted((int64_t)count, noun).text, SIZE_MAX, TEXT_CUT_END);
}

const char *wording_thread(struct wording *wording, thread_id id)
{
	const struct thread *thread = profile_thread(wording->profile, id);
	label_id name = query_string_label(wording->query, query_thread_name(wording->query, id));

	if (profile_is_external(thread))
		return wording_format(
			wording, "%s (process %u, not profiled)",
			wording_name(wording, query_string_label(wording->query, thread->cmdline) ?: name),
			thread->pid);
	if (group_is_by_command(query_options(wording->query)->group)) {
		const struct path *path = query_path(wording->query, id, 0);

		name = path->group_count ? path->steps.items[path->group_count - 1].label : name;
	}
	if (!thread->tid || thread->flags & THREAD_MANY)
		return wording_name(wording, name);

	struct run_labels labels;
	const char *host = run_labels_own_host(&labels, wording->profile, id);

	return wording_format(wording, "%s (thread %u%s%s)", wording_name(wording, name), thread->tid,
			      host ? " on " : "", host ?: "");
}

const char *wording_subject(struct wording *wording, thread_id id)
{
	const struct thread *thread = profile_thread(wording->profile, id);
	AUTO_FREE char *command = command_name_shorten(profile_string(wording->profile, thread->cmdline));
	const char *program = wording_format(wording, "%s ", query_string_text(wording->query, thread->name));
	const char *usual = wording_thread(wording, id);

	if (!thread->ancestors || thread->tid != thread->pid || !text_starts_with(command, program) ||
	    !text_starts_with(usual, wording_format(wording, "%s(thread ", program)))
		return usual;
	return wording_format(wording, "%s %s",
			      wording_shorten(wording, command, NAME_WIDTH, TEXT_CUT_MIDDLE),
			      usual + strlen(program));
}

const char *wording_state(struct wording *wording, activity_id id)
{
	const struct activity *activity = profile_activity(wording->profile, id);

	switch (activity->state) {
	case STATE_RUNNING:
		return category_name(CATEGORY_RUNNING);
	case STATE_CPU_WAIT:
		return category_name(CATEGORY_CPU_WAIT);
	case STATE_BLOCKED:
		return activity->reason ? query_string_text(wording->query, activity->reason) : "blocked";
	case STATE_FAULT:
		return "page fault";
	default:
		return "stopped";
	}
}

const char *wording_doing(struct wording *wording, activity_id id)
{
	const struct resource *resource = &profile_activity(wording->profile, id)->resource;
	const char *awaited = query_text(wording->query, query_awaited(wording->query, id));
	const char *state = wording_state(wording, id), *pending = resource_pending_state(resource);
	size_t word = strcspn(awaited, " ");

	if (resource->pending)
		awaited = query_string_text(wording->query, resource->pending);
	if (pending && *awaited && strcmp(state, "connect") != 0)
		return wording_format(wording, "%s on %s (%s)", state, awaited, pending);
	if (!*awaited)
		return state;
	if (!strncmp(state, awaited, word) && (!state[word] || state[word] == '_'))
		return awaited;
	return wording_format(wording, "%s on %s", state, awaited);
}

const char *wording_behind(const struct activity *activity)
{
	return activity->link == LINK_INFERRED ? "probably behind" : "behind";
}

const char *wording_place(struct wording *wording, const struct hot_spot *spot)
{
	if (!spot->function)
		return "";

	const char *text = wording_format(wording, "in %s", wording_function(wording, spot->function));

	for (size_t i = 0; i < HOT_SPOT_CALLERS && spot->callers[i]; i++)
		text = wording_format(wording, "%s, %sfrom %s", text, i ? "" : "called ",
				      wording_function(wording, spot->callers[i]));
	return text;
}

/* A recording may hold any number as its start. */
static bool find_local_time(const struct profile *profile, int64_t time_us, struct tm *fields, int *ms)
{
	int64_t unix_us;

	if (profile->summary.start_unix_us <= 0 ||
	    __builtin_add_overflow(profile->summary.start_unix_us, time_us, &unix_us))
		return false;
	*ms = (int)(unix_us % US_PER_S / US_PER_MS);
	return localtime_r(&(time_t){ unix_us / US_PER_S }, fields);
}

struct text_figure wording_clock(const struct profile *profile, int64_t time_us)
{
	struct text_figure figure = { "" };
	struct tm fields;
	int ms;

	if (find_local_time(profile, time_us, &fields, &ms))
		snprintf(figure.text, sizeof(figure.text), "%02d:%02d:%02d.%03d", fields.tm_hour,
			 fields.tm_min, fields.tm_sec, ms);
	return figure;
}

struct text_figure wording_date(const struct profile *profile, int64_t time_us)
{
	struct text_figure figure = { "" };
	struct tm fields;
	int ms;

	if (find_local_time(profile, time_us, &fields, &ms) &&
	    !strftime(figure.text, sizeof(figure.text), "%F %T %Z", &fields))
		figure.text[0] = '\0';
	return figure;
}

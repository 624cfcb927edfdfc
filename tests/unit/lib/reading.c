/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "reading.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/memo.h"

enum { SCREEN_LINES = 24 };

struct profile *profile;
struct query_options options;
static ARRAY(int64_t) clocks_us; /* by thread */
char *shown;

int begin(void **state UNUSED)
{
	profile = profile_create();
	profile->summary.title = profile_add_string(profile, "./app");
	profile->summary.duration_us = 10 * US_PER_S;
	profile->summary.rate_hz = 99;
	options = (struct query_options){ 0 };
	clocks_us.count = 0;
	return 0;
}

int end(void **state UNUSED)
{
	profile_destroy(profile);
	array_deinit(&clocks_us);
	free(shown);
	shown = NULL;
	return 0;
}

stack_id stack_of(const char *frames)
{
	AUTO_FREE char *copy = xstrdup(frames);
	stack_id stack = 0;

	for (char *rest = copy; rest;) {
		struct frame frame = { .function = profile_add_string(profile, strsep(&rest, ";")) };

		stack = profile_add_stack(profile, stack, profile_add_frame(profile, &frame));
	}
	return stack;
}

thread_id add_thread(struct thread thread, const char *name)
{
	thread.serial = profile->threads.count;
	thread.tid = thread.pid ? 100 + thread.serial : 0;
	thread.name = profile_add_string(profile, name);
	return profile_add_thread(profile, &thread);
}

thread_id thread_named(const char *name)
{
	return add_thread((struct thread){ .pid = 101, .process_name = profile_add_string(profile, "app") },
			  name);
}

thread_id process_of(const char *name, const char *cmdline, const char *ancestors)
{
	struct thread thread = {
		.process_serial = profile->threads.count,
		.pid = 100 + profile->threads.count,
		.process_name = profile_add_string(profile, name),
		.cmdline = profile_add_string(profile, cmdline),
		.ancestors = ancestors ? stack_of(ancestors) : 0,
	};

	return add_thread(thread, name);
}

activity_id in_state(const char *frames, enum thread_state state)
{
	return profile_add_activity(profile, &(struct activity){ .stack = stack_of(frames), .state = state });
}

activity_id running(const char *frames)
{
	return in_state(frames, STATE_RUNNING);
}

activity_id blocked(const char *frames, const char *call, const char *resource)
{
	struct activity activity = { .stack = stack_of(frames),
				     .state = STATE_BLOCKED,
				     .reason = profile_add_string(profile, call),
				     .resource.label = profile_add_string(profile, resource) };

	return profile_add_activity(profile, &activity);
}

activity_id behind(activity_id wait, thread_id thread, activity_id cause)
{
	struct activity activity = *profile_activity(profile, wait);

	activity.blocker = thread;
	activity.cause = cause;
	return profile_add_activity(profile, &activity);
}

void spend(thread_id thread, activity_id activity, int times, int64_t ms)
{
	bool waits = profile_activity(profile, activity)->state >= STATE_BLOCKED;
	int64_t us = ms * US_PER_MS, *clock_us = memo_at(&clocks_us, thread);

	for (; times--; *clock_us += us)
		profile_add_span(profile, &(struct span){ thread, activity, *clock_us, us, us, 1, false,
							  waits ? us : 0 });
}

void skip_time(thread_id thread, int64_t ms)
{
	*memo_at(&clocks_us, thread) += ms * US_PER_MS;
}

void show_against(const struct format *format, const struct profile *base, double base_scale)
{
	struct format_input input = { .query = query_create(profile, &options), .base_scale = base_scale };
	struct error error;
	size_t size;

	free(shown);

	FILE *out = open_memstream(&shown, &size);

	input.base = base ? query_create(base, &options) : NULL;
	assert_true(format->write(out, &input, &error));
	fclose(out);
	query_destroy(input.base);
	query_destroy(input.query);
}

void show(const struct format *format)
{
	show_against(format, NULL, 1);
}

size_t find_line(const char *glob)
{
	AUTO_FREE char *copy = xstrdup(shown);
	size_t number = 1;

	for (char *rest = copy; rest; number++) {
		char *line = strsep(&rest, "\n"), *out = line;

		for (const char *in = line; *in; in++)
			if (*in != ' ' || (out > line && out[-1] != ' '))
				*out++ = *in;
		*out = '\0';
		if (text_glob(glob, line))
			return number;
	}
	return 0;
}

size_t line_of(const char *glob)
{
	if (!find_line(glob))
		fail_msg("no line reads '%s' in:\n%s", glob, shown);
	return find_line(glob);
}

void assert_on_first_screen(const char *glob)
{
	assert_in_range(line_of(glob), 1, SCREEN_LINES);
}

size_t count_of(const char *text)
{
	size_t count = 0;

	for (const char *at = shown; (at = strstr(at, text)); at++)
		count++;
	return count;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "fake_profile.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/random.h"
#include "profile/memo.h"

enum { LONGEST_SPAN_US = 250000 };

stack_id fake_stack(struct profile *profile, const char *frames)
{
	AUTO_FREE char *copy = xstrdup(frames);
	stack_id stack = 0;

	for (char *rest = copy; *frames && rest;) {
		struct frame frame = { .function = profile_add_string(profile, strsep(&rest, ";")) };

		stack = profile_add_stack(profile, stack, profile_add_frame(profile, &frame));
	}
	return stack;
}

activity_id fake_wait(struct profile *profile, const char *frames, const char *reason, const char *resource)
{
	struct activity activity = { .stack = fake_stack(profile, frames),
				     .state = reason ? STATE_BLOCKED : STATE_RUNNING,
				     .reason = profile_add_string(profile, reason),
				     .resource.label = profile_add_string(profile, resource) };

	return profile_add_activity(profile, &activity);
}

activity_id fake_activity(struct profile *profile, const char *frames, const char *reason)
{
	return fake_wait(profile, frames, reason, NULL);
}

thread_id fake_thread(struct profile *profile, const char *name, uint32_t tid)
{
	struct thread thread = {
		.serial = tid,
		.pid = 100,
		.tid = tid,
		.name = profile_add_string(profile, name),
		.process_name = profile_add_string(profile, "app"),
	};

	return profile_add_thread(profile, &thread);
}

int64_t fake_time(struct profile *profile, thread_id thread, activity_id activity, int64_t start_us,
		  int64_t length_us)
{
	bool waits = profile_activity(profile, activity)->state != STATE_RUNNING;

	for (int64_t done_us = 0; done_us < length_us;) {
		struct span span = {
			.thread = thread, .activity = activity, .start_us = start_us + done_us, .samples = 1
		};

		span.weight_us = span.length_us = MIN(length_us - done_us, LONGEST_SPAN_US);
		span.same_wait = waits && done_us;
		done_us += span.length_us;
		span.wait_us = waits ? done_us : 0;
		profile_add_span(profile, &span);
	}
	profile->summary.duration_us = MAX(profile->summary.duration_us, start_us + length_us);
	return start_us + length_us;
}

static uint32_t below(uint64_t *seed, size_t limit)
{
	return (uint32_t)random_below(seed, limit);
}

/* At least one byte, of any value but NUL. */
static string_id random_string(struct profile *profile, uint64_t *seed)
{
	char text[12] = { 0 };

	for (size_t i = below(seed, sizeof(text) - 1) + 1; i-- > 0;)
		text[i] = (char)(below(seed, 4) ? 'a' + below(seed, 3) : 1 + below(seed, 255));
	return profile_add_string(profile, text);
}

static frame_id random_frame(struct profile *profile, uint64_t *seed)
{
	struct module module = { .main_program = below(seed, 2) };
	struct frame frame = { .address = random_next(seed) };

	if (profile->frames.count > 1 && below(seed, 3))
		return 1 + below(seed, profile->frames.count - 1);
	module.path = random_string(profile, seed);
	module.build_id = random_string(profile, seed);
	frame.module = profile_add_module(profile, &module);
	frame.function = random_string(profile, seed);
	frame.file = random_string(profile, seed);
	frame.line = below(seed, 3) * 1000;
	frame.flags = below(seed, FRAME_MARKER);
	return profile_add_frame(profile, &frame);
}

static stack_id random_stack(struct profile *profile, uint64_t *seed)
{
	stack_id stack = below(seed, profile->stacks.count);

	for (size_t i = below(seed, 3); i > 0; i--)
		stack = profile_add_stack(profile, stack, random_frame(profile, seed));
	return stack;
}

static thread_id random_thread(struct profile *profile, uint64_t *seed)
{
	struct thread thread = { .serial = profile->threads.count,
				 .pid = 7,
				 .tid = UINT32_MAX - profile->threads.count };

	if (profile->threads.count > 1 && below(seed, (size_t)profile->threads.count * 4))
		return 1 + below(seed, profile->threads.count - 1);
	thread.process_serial = below(seed, 3);
	thread.name = random_string(profile, seed);
	thread.process_name = random_string(profile, seed);
	thread.cmdline = random_string(profile, seed);
	thread.ancestors = random_stack(profile, seed);
	thread.flags = below(seed, 8) ? 0 : THREAD_TASKS;
	return profile_add_thread(profile, &thread);
}

activity_id fake_random_activity(struct profile *profile, uint64_t *seed)
{
	struct activity activity = { .state = below(seed, STATE_COUNT) };

	if (profile->activities.count > 1 && below(seed, MIN(profile->activities.count / 4 + 2, 50)))
		return 1 + below(seed, profile->activities.count - 1);
	activity.stack = random_stack(profile, seed);
	activity.kernel_stack = below(seed, 4) ? 0 : random_stack(profile, seed);
	if (activity.state == STATE_BLOCKED) {
		activity.reason = random_string(profile, seed);
		activity.resource.label = below(seed, 2) ? 0 : random_string(profile, seed);
		activity.resource.identity = activity.resource.label ? (uint64_t)below(seed, 3) << 40 : 0;
		activity.blocker = below(seed, 2) ? 0 : random_thread(profile, seed);
		activity.link = activity.blocker ? below(seed, LINK_INFERRED + 1) : LINK_UNSTATED;
		activity.cause = activity.blocker ? below(seed, profile->activities.count) : 0;
	}
	return profile_add_activity(profile, &activity);
}

void fake_random_span(struct profile *profile, uint64_t *seed, span_list *latest)
{
	struct span span = { .thread = random_thread(profile, seed) };
	struct span *last = memo_at(latest, span.thread);
	bool many = profile_thread_overlaps(profile, span.thread);

	span.same_wait = last->wait_us && below(seed, 2);
	span.activity = span.same_wait ? last->activity : fake_random_activity(profile, seed);
	span.start_us = last->start_us + (many && below(seed, 2) ? 0 : last->length_us);
	span.start_us += span.same_wait || below(seed, 8) ? 0 : below(seed, 50000);
	span.length_us = 1 + below(seed, 20000);
	span.weight_us = span.length_us * (many ? 1 + below(seed, 1000) : 1);
	span.samples = below(seed, 4);
	if (profile_activity(profile, span.activity)->state >= STATE_BLOCKED)
		span.wait_us = span.length_us + (span.same_wait ? last->wait_us : 0);
	*last = span;
	profile->statuses.items[span.thread].now = span.activity;
	profile->summary.samples += span.samples;
	profile->summary.duration_us = MAX(profile->summary.duration_us, span.start_us + span.length_us);
	profile_add_span(profile, &span);
}

char *fake_output(const struct format *format, const struct profile *profile,
		  const struct query_options *options, const struct profile *base, double base_scale)
{
	struct format_input input = { query_create(profile, options), .us_per_unit = 1,
				      .base = base ? query_create(base, options) : NULL,
				      .base_scale = base_scale };
	struct error error;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_true(format->write(out, &input, &error));
	assert_int_equal(fclose(out), 0);
	query_destroy(input.base);
	query_destroy(input.query);
	return text;
}

char *fake_folded(const struct profile *profile, const struct query_options *options)
{
	return fake_output(&format_folded, profile, options, NULL, 1);
}

void fake_assert_folded(const struct profile *profile, const struct query_options *options,
			const char *wanted)
{
	AUTO_FREE char *text = fake_folded(profile, options);

	assert_string_equal(text, wanted);
}

struct infile *fake_infile(const void *bytes, size_t size)
{
	int fd = memfd_create("fake", MFD_CLOEXEC);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return infile_create(fd, "fake");
}

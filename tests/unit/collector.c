/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The collector, fed made-up events about a process that does not exist. */
#include "collect/collector.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "collect/hooks.h"
#include "lib/fake_profile.h"
#include "profile/window.h"

enum { PID = 1 << 23 /* above any real one */, RATE_HZ = 100 };

#define PERIOD_NS (NS_PER_S / RATE_HZ)

struct feed {
	struct collect_config config;
	struct profile *profile;
	struct collector collector;
	struct sampler_hooks hooks;
	void *process;
	int64_t now_ns, ticks;
};

static void send_event(struct feed *feed, struct event event)
{
	event.time_ns = feed->now_ns;
	collector_take(&feed->collector, &event);
}

static void pass_ticks(struct feed *feed, int count)
{
	while (count--) {
		feed->now_ns += PERIOD_NS;
		send_event(feed, (struct event){ .kind = EVENT_TICK, .tick.counts.ticks = ++feed->ticks });
	}
}

static void begin(struct feed *feed, struct profile *profile, bool dump)
{
	*feed = (struct feed){ { .rate_hz = RATE_HZ, .dump = dump }, profile, .now_ns = NS_PER_S };
	collector_init(&feed->collector, &feed->config, profile, (struct retry_channel){ 0 });
	feed->hooks = hooks_for(&feed->collector.table);
	collector_begin(&feed->collector, feed->now_ns);
	feed->process = feed->hooks.process_found(feed->hooks.context, PID);
	send_event(feed, (struct event){ .kind = EVENT_NAMES, .owner = feed->process, .names.name = "app" });
}

static void end(struct feed *feed)
{
	send_event(feed, (struct event){ .kind = EVENT_PROCESS_GONE, .owner = feed->process });
	send_event(feed, (struct event){ .kind = EVENT_TICK, .tick.counts.ticks = feed->ticks });
	collector_end(&feed->collector);
	collector_deinit(&feed->collector);
}

/* A sample without frames, of a thread that has just entered the system call. */
static struct event asleep(const struct feed *feed, void *thread, const char *name, const char *syscall)
{
	struct event event = { .kind = EVENT_SAMPLE, .owner = thread };

	event.sample = (struct sample){ .timing = { SAMPLE_BLOCKED, feed->now_ns, feed->now_ns },
					.call = syscall,
					.stack = STACK_NONE };
	snprintf(event.sample.name, sizeof(event.sample.name), "%s", name);
	return event;
}

static void *start_thread(struct feed *feed, pid_t tid, const char *name, const char *syscall)
{
	void *thread = feed->hooks.thread_found(feed->process, tid);

	send_event(feed, asleep(feed, thread, name, syscall));
	return thread;
}

static void end_thread(struct feed *feed, void *thread)
{
	send_event(feed,
		   (struct event){ .kind = EVENT_THREAD_GONE,
				   .owner = thread,
				   .end.timing = { .time_ns = feed->now_ns, .unchanged_ns = feed->now_ns } });
}

static void assert_profile(struct profile *profile, const char *folded)
{
	fake_assert_folded(profile, &(struct query_options){ 0 }, folded);
	profile_destroy(profile);
}

static void a_sample_holds_until_the_next(void **state UNUSED)
{
	struct feed feed;

	begin(&feed, profile_create(), false);

	void *thread = start_thread(&feed, PID, "main", "read");

	pass_ticks(&feed, 70);
	send_event(&feed, asleep(&feed, thread, "main", "poll"));
	pass_ticks(&feed, 30);
	end_thread(&feed, thread);
	end(&feed);
	assert_int_equal(feed.profile->summary.duration_us, US_PER_S);
	assert_int_equal(feed.profile->summary.threads, 1);
	assert_profile(feed.profile,
		       "main;[kernel worker];[wait:poll] 300000\nmain;[kernel worker];[wait:read] 700000\n");
}

static void an_early_name_replaces_the_inherited_one(void **state UNUSED)
{
	struct feed feed;

	begin(&feed, profile_create(), false);

	void *thread = start_thread(&feed, PID, "creator", "read");

	pass_ticks(&feed, 2);

	struct event renamed = asleep(&feed, thread, "worker", "read");

	renamed.sample.timing.same_wait = true;
	send_event(&feed, renamed);
	pass_ticks(&feed, 8);
	end_thread(&feed, thread);
	end(&feed);
	assert_profile(feed.profile, "worker;[kernel worker];[wait:read] 100000\n");
}

static void a_dump_is_one_tick_of_each_thread(void **state UNUSED)
{
	struct feed feed;

	begin(&feed, profile_create(), true);

	void *first = start_thread(&feed, PID, "a", "read"),
	     *second = start_thread(&feed, PID + 1, "b", "poll");

	send_event(&feed, (struct event){ .kind = EVENT_TICK, .tick = { .counts.ticks = 1, .awaited = 1 } });
	assert_false(feed.collector.dump_complete);
	pass_ticks(&feed, 5);
	assert_true(feed.collector.dump_complete);
	end_thread(&feed, first);
	end_thread(&feed, second);
	end(&feed);
	assert_profile(feed.profile,
		       "a;[kernel worker];[wait:read] 10000\nb;[kernel worker];[wait:poll] 10000\n");
}

static void copy_span(void *window, const struct span *span)
{
	window_add_span(window, span, false);
}

static void forget_ids(void *window)
{
	window_forget_ids(window);
}

/* Forwards 2,000 brief threads and a lasting one through a profile with room for `limit` threads. */
static char *forward_threads(size_t limit)
{
	struct profile *run = profile_create(), *period = profile_create();
	struct window *window = window_create(run, period, 0, INT64_MAX);
	struct feed feed;
	char name[TASK_NAME_SIZE];

	run->forward_only = true;
	run->limits.threads = limit;
	run->min_wait_us = 3 * PERIOD_NS / NS_PER_US;
	profile_listen(run,
		       (struct profile_listener){ copy_span, .on_compact = forget_ids, .context = window });
	begin(&feed, run, false);

	void *lasting = start_thread(&feed, PID, "main", "poll");

	for (int i = 1; i <= 2000; i++) {
		snprintf(name, sizeof(name), "job-%d", i);

		void *brief = start_thread(&feed, PID + i, name, "read");

		pass_ticks(&feed, 1 + i % 4);
		end_thread(&feed, brief);
	}
	end_thread(&feed, lasting);
	end(&feed);
	assert_false(run->overflowed);

	char *folded = fake_folded(period, &(struct query_options){ .group = GROUP_THREAD });

	window_destroy(window);
	profile_destroy(period);
	profile_destroy(run);
	return folded;
}

static void periods_outlast_the_limits_of_the_run(void **state UNUSED)
{
	AUTO_FREE char *roomy = forward_threads(1000000), *compacted = forward_threads(100);

	assert_non_null(strstr(roomy, "job-1999-"));
	assert_string_equal(compacted, roomy);
}

/* Process 1 of a run is most often the target, and pid 1 is a common peer. */
static void tasks_and_external_blockers_have_different_serials(void **state UNUSED)
{
	assert_int_not_equal(profile_task_serial(1), profile_external_serial(1));
	assert_true(profile_task_serial(PID) < profile_external_serial(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_holds_until_the_next),
		cmocka_unit_test(an_early_name_replaces_the_inherited_one),
		cmocka_unit_test(a_dump_is_one_tick_of_each_thread),
		cmocka_unit_test(periods_outlast_the_limits_of_the_run),
		cmocka_unit_test(tasks_and_external_blockers_have_different_serials),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

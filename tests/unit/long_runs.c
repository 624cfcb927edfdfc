/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Limits, coarsening and windows keep a long run in bounded memory, and lose none of its time. */
#include <string.h>

#include "base/alloc.h"
#include "lib/fake_profile.h"
#include "profile/timeline.h"
#include "profile/window.h"

static const struct query_options everything = {
	.group = GROUP_THREAD, .lines = true, .blame = true, .kernel = true
};

static void add_weight(void *sum_us, const struct span *span)
{
	*(int64_t *)sum_us += span->weight_us;
}

static void add_random_spans(struct profile *profile, uint64_t seed, int count)
{
	span_list latest = { 0 };

	while (count--)
		fake_random_span(profile, &seed, &latest);
	array_deinit(&latest);
}

static void time_past_the_limits_is_marked_and_kept(void **state UNUSED)
{
	struct profile *profile = profile_create();
	int64_t given_us = 0;

	profile->limits = (struct profile_limits){ 20000, 50, 100, 100, 5, 200, 100000 };
	profile_listen(profile,
		       (struct profile_listener){ .on_span = add_weight, .context = &given_us, .raw = true });
	add_random_spans(profile, 2, 50000);

	AUTO_FREE char *folded = fake_folded(profile, &everything);

	assert_int_equal(profile_total_us(profile), given_us);
	assert_true(profile->overflowed);
	assert_int_equal(profile->summary.notes.count, 1);
	assert_non_null(strstr(folded, MARKER_OTHER));
	assert_in_range(profile->frames.count, 50, 51);
	assert_in_range(profile->stacks.count, 100, 201);
	assert_in_range(profile->activities.count, 100, 150);
	profile_destroy(profile);
}

static void a_stack_past_the_limit_keeps_its_known_part(void **state UNUSED)
{
	struct profile *profile = profile_create();
	thread_id thread = fake_thread(profile, "t", 1);

	profile->limits.stacks = 3;
	fake_time(profile, thread, fake_activity(profile, "a;b", NULL), 0, 1);
	fake_time(profile, thread, fake_activity(profile, "a;c;b;d", "read"), 1, 2);
	fake_assert_folded(profile, &(struct query_options){ 0 }, "t;a;[other];[wait:read] 2\nt;a;b 1\n");
	profile_destroy(profile);
}

static void threads_past_the_limit_are_merged_by_name(void **state UNUSED)
{
	struct profile *profile = profile_create();

	profile->limits.threads = 2;
	for (uint32_t tid = 1; tid <= 100; tid++)
		fake_time(profile, fake_thread(profile, "t", tid), fake_activity(profile, "f", NULL), 0, 1);
	fake_assert_folded(profile, &everything, "t-1;f 1\nt;f 99\n");
	profile_destroy(profile);
}

/* Takes a thread's slices out of the totals, and returns its number of slices. */
static size_t check_slices(struct profile *profile, const struct timeline *timeline, thread_id thread)
{
	size_t count;
	const struct slice *slices = timeline_slices(timeline, thread, &count);

	for (size_t i = 0; i < count; i++) {
		struct total *total =
			table_find(&profile->totals,
				   &(struct total){ .thread = thread, .activity = slices[i].activity });

		total->us -= slices[i].weight_us;
		total->samples -= slices[i].samples;
		if (i && !profile_thread_overlaps(profile, thread))
			assert_true(slices[i].start_us >= slices[i - 1].start_us + slices[i - 1].length_us);
	}
	return count;
}

static void a_coarse_timeline_has_true_totals(void **state UNUSED)
{
	struct profile *profile = profile_create();
	struct timeline *timeline = timeline_create(profile);
	size_t slices = 0;

	profile->limits.activities = 8;
	profile->limits.threads = 4;
	profile->limits.string_bytes = 5000;
	timeline_set_limit(timeline, 20000);
	add_random_spans(profile, 3, 300000);
	assert_true(timeline_resolution_us(timeline) > 0);
	for (thread_id thread = 0; thread < profile->threads.count; thread++)
		slices += check_slices(profile, timeline, thread);
	assert_in_range(slices, 1000, 40000);
	table_each(const struct total, total, &profile->totals)
		assert_true(!total->us && !total->samples);
	timeline_destroy(timeline);
	profile_destroy(profile);
}

static void coarsening_leaves_a_long_wait_in_its_place(void **state UNUSED)
{
	struct profile *profile = profile_create();
	struct timeline *timeline = timeline_create(profile);
	thread_id thread = fake_thread(profile, "t", 1);
	activity_id wait = fake_activity(profile, "f", "read"), run = fake_activity(profile, "f", NULL);
	int64_t now_us = 0, found_us = 0;
	size_t count;

	timeline_set_limit(timeline, 1000);
	for (int i = 0; i < 20000; i++)
		now_us = fake_time(profile, thread, i % 2 ? wait : run, now_us, i == 5001 ? 3000000 : 1000);
	for (const struct slice *slice = timeline_slices(timeline, thread, &count); count--; slice++)
		if (slice->length_us >= 3000000)
			found_us = slice->start_us;
	assert_in_range(found_us, 5001000 - timeline_resolution_us(timeline), 5001000);
	timeline_destroy(timeline);
	profile_destroy(profile);
}

static void copy_span(void *window, const struct span *span)
{
	window_add_span(window, span, false);
}

static void adjacent_windows_add_up_to_the_whole(void **state UNUSED)
{
	const int64_t edges_us[] = { 0, 1, 333333, 900001, INT64_MAX };
	struct profile *whole = profile_create(), *sum = profile_create();
	struct window *windows[COUNT_OF(edges_us) - 1];

	for (size_t i = 0; i < COUNT_OF(windows); i++) {
		windows[i] = window_create(whole, sum, edges_us[i], edges_us[i + 1]);
		profile_listen(whole,
			       (struct profile_listener){ .on_span = copy_span, .context = windows[i] });
	}
	add_random_spans(whole, 4, 5000);
	whole->summary.ticks = 1001;
	for (size_t i = 0; i < COUNT_OF(windows); i++) {
		window_update(windows[i], &(struct summary){ 0 });
		window_destroy(windows[i]);
	}

	AUTO_FREE char *wanted = fake_folded(whole, &everything);

	fake_assert_folded(sum, &everything, wanted);
	assert_int_equal(sum->summary.ticks, 1001);
	assert_int_equal(sum->summary.duration_us, whole->summary.duration_us);
	profile_destroy(sum);
	profile_destroy(whole);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_past_the_limits_is_marked_and_kept),
		cmocka_unit_test(a_stack_past_the_limit_keeps_its_known_part),
		cmocka_unit_test(threads_past_the_limit_are_merged_by_name),
		cmocka_unit_test(a_coarse_timeline_has_true_totals),
		cmocka_unit_test(coarsening_leaves_a_long_wait_in_its_place),
		cmocka_unit_test(adjacent_windows_add_up_to_the_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

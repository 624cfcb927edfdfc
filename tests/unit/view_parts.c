/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The parts of the live view that need no profile: sparklines, a command's transcript, and the picker. */
#include "base/clock.h"
#include "lib/unit.h"
#include "ui/picker.h"
#include "ui/sparkline.h"
#include "ui/transcript.h"

static void test_count_of_tasks_is_steady(UNUSED void **state)
{
	struct sparkline sparkline = { 0 };
	struct span span = { .length_us = 130 * US_PER_MS };

	for (; span.start_us < 5 * US_PER_S; span.start_us += span.length_us) {
		for (int64_t tasks = 1; tasks <= 200; tasks += 199) {
			span.weight_us = tasks * span.length_us;
			sparkline_add(&sparkline, &span, CATEGORY_SLEEP);
		}
		if (sparkline.current_cell)
			assert_int_equal(sparkline_thread_count(&sparkline), 201);
	}
}

static void test_transcript(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "10%\r9", "90%" },
		{ "ab\b \bc", "ac" },
		{ "né\rab", "ab" },
		{ "abc\ré", "ébc" },
		{ "a\tb", "a       b" },
		{ "long\r\033[Kx", "x" },
		{ "\033[1;31mred\033(B", "red" },
		{ "\033]8;;url\033\\link", "link" },
		{ "abc\033[2Dx", "axc" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct transcript *transcript = transcript_create();

		for (const char *byte = cases[i][0]; *byte; byte++)
			transcript_add(transcript, byte, 1);
		assert_string_equal(transcript_line(transcript, 0), cases[i][1]);
		transcript_destroy(transcript);
	}
}

/* 0 if the keys pick nothing. */
static pid_t pick(const char *keys)
{
	static const struct picker_process processes[] = {
		{ 10, 1, 50, 1, "ann", "sh", "sh -c redis-server" },
		{ 21, 4, 0, 2, "ann", "redis-server", "redis-server *:6379" },
		{ 2, 1, 0, 3, "ann", "a_name_cut_shor", "/bin/a_name_cut_short" },
	};
	struct picker *picker = picker_create();
	pid_t pid = 0;

	picker_fill(picker, processes, COUNT_OF(processes));
	while (*keys && picker_press(picker, (struct input){ .key = *keys++ }, &pid))
		picker_fill(picker, processes, COUNT_OF(processes));
	picker_destroy(picker);
	return pid;
}

static void test_picker(UNUSED void **state)
{
	assert_int_equal(pick("\r"), 10);
	assert_int_equal(pick("j\r"), 2);
	assert_int_equal(pick("/REDIS\r"), 0);
	assert_int_equal(pick("/REDIS\r\r"), 21);
	assert_int_equal(pick("/2\r\r"), 2);
	assert_int_equal(pick("/short\r\r"), 2);
	assert_int_equal(pick("/none\r\r"), 0);
	assert_int_equal(pick("/none\r\033\r"), 10);
	assert_int_equal(pick("q\r"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_count_of_tasks_is_steady),
		cmocka_unit_test(test_transcript),
		cmocka_unit_test(test_picker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How the live view behaves as time passes and keys are pressed.  screens.c has its looks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/random.h"
#include "lib/stage.h"
#include "ui/keys.h"
#include "ui/picker.h"
#include "ui/transcript.h"

static int set_up(void **state)
{
	*state = xmalloc(sizeof(struct stage));
	stage_init(*state);
	return 0;
}

static int tear_down(void **state)
{
	stage_deinit(*state);
	free(*state);
	return 0;
}

/* Whether a line of the screen matches the glob. */
static bool shows(struct stage *stage, const char *glob)
{
	AUTO_FREE char *screen = stage_screen(stage);

	for (char *rest = screen; rest;)
		if (text_glob(glob, strsep(&rest, "\n")))
			return true;
	return false;
}

static void run_in(struct stage *stage, thread_id thread, const char *function, int seconds)
{
	stage_spend(stage, thread, stage_activity(stage, function, NULL, NULL), 0, seconds * US_PER_S);
	stage->now_us += seconds * US_PER_S;
	ui_refresh(stage->ui);
}

static void test_selection_stays_on_its_row(void **state)
{
	struct stage *stage = *state;
	thread_id thread = stage_add_thread(stage, "t");

	run_in(stage, thread, "first", 3);
	run_in(stage, thread, "second", 1);
	stage_press(stage, "Down");
	assert_true(shows(stage, ">25.0%* second"));
	run_in(stage, thread, "second", 6);
	assert_true(shows(stage, ">70.0%* second"));
	stage_press(stage, "Down");
	assert_true(shows(stage, ">30.0%* first"));
}

static void test_pause_loses_nothing(void **state)
{
	struct stage *stage = *state;
	thread_id thread = stage_add_thread(stage, "t");

	run_in(stage, thread, "before", 1);
	stage_press(stage, "p");
	run_in(stage, stage_add_thread(stage, "late"), "meanwhile", 3);
	for (char view[] = "5"; view[0] >= '1'; view[0]--) {
		stage_press(stage, view);
		assert_true(shows(stage, "*paused*"));
		assert_false(shows(stage, "*meanwhile*"));
	}
	stage_press(stage, "p");
	assert_true(shows(stage, "?75.0%* meanwhile"));
	ui_mark_ended(stage->ui, "exited");
	stage_press(stage, "p");
	assert_true(shows(stage, "*nothing to pause*"));
}

static void test_reset_leaves_the_profile_alone(void **state)
{
	struct stage *stage = *state;
	thread_id early = stage_add_thread(stage, "early"), late = stage_add_thread(stage, "late");

	run_in(stage, early, "before", 4);
	stage_press(stage, "r");
	stage_spend(stage, late, stage_activity(stage, "across", NULL, NULL), -US_PER_S, 3 * US_PER_S);
	ui_refresh(stage->ui);
	assert_true(shows(stage, "*100% is 2.00 s of 1 thread, since 4.00 s"));
	assert_false(shows(stage, "*before*"));
	assert_int_equal(stage->profile->totals.count, 2);
}

static void test_recent_window_moves_on(void **state)
{
	struct stage *stage = *state;
	thread_id thread = stage_add_thread(stage, "t");

	stage_press(stage, "t");
	run_in(stage, thread, "old", 100);
	run_in(stage, thread, "new", 2);
	assert_true(shows(stage, "?60.0%* old"));
	run_in(stage, thread, "new", 3);
	assert_true(shows(stage, "*100% is 5.00 s*"));
	assert_false(shows(stage, "* old"));
}

static void test_parked_threads_show_when_all_are(void **state)
{
	struct stage *stage = *state;
	struct activity wait = stage_activity(stage, "await_reply", "recvfrom", NULL);
	struct activity lock = stage_activity(stage, "want_lock", "futex", "mutex m");

	stage_spend(stage, stage_add_thread(stage, "stuck"), wait, 0, 9 * US_PER_S);
	ui_refresh(stage->ui);
	assert_true(shows(stage, "*await_reply*recvfrom"));
	stage_spend(stage, stage_add_thread(stage, "held"), lock, 0, 9 * US_PER_S);
	run_in(stage, stage_add_thread(stage, "busy"), "spin", 9);
	assert_false(shows(stage, "*await_reply*"));
	assert_true(shows(stage, "*want_lock*mutex m"));
	stage_press(stage, "i");
	assert_true(shows(stage, "*await_reply*"));
}

static void wake_each_second(struct stage *stage, thread_id thread, struct activity wait)
{
	for (int second = 0; second < 9; second++)
		stage_spend(stage, thread, wait, second * US_PER_S, US_PER_S);
	ui_refresh(stage->ui);
}

static void test_dozing_threads_give_way_but_not_clients(void **state)
{
	struct stage *stage = *state;

	stage_spend(stage, stage_add_thread(stage, "spare"), stage_activity(stage, "take", "pause", NULL), 0,
		    9 * US_PER_S);
	wake_each_second(stage, stage_add_thread(stage, "timer"),
			 stage_activity(stage, "tick", "nanosleep", NULL));
	assert_true(shows(stage, "*tick*nanosleep"));
	assert_false(shows(stage, "*take*"));
	wake_each_second(stage, stage_add_thread(stage, "client"),
			 stage_activity(stage, "ask", "poll", "tcp 10.0.0.1:80"));
	run_in(stage, stage_add_thread(stage, "busy"), "spin", 9);
	assert_true(shows(stage, "*ask*poll tcp*"));
	assert_false(shows(stage, "*tick*"));
}

/* The waiter has 4 s behind the holder, and 1 s in the same wait with no one known to be behind it. */
static void play_blame(struct stage *stage)
{
	stage_deinit(stage);
	stage_init_with(stage, &(struct query_options){ .blame = true });

	thread_id waiter = stage_add_thread(stage, "waiter");
	struct activity flush = stage_activity(stage, "flush", "fsync", NULL);
	struct activity lock = stage_activity(stage, "want_lock", "futex", "mutex m");

	stage_spend(stage, waiter, lock, 0, US_PER_S);
	lock.blocker = stage_add_thread(stage, "holder");
	lock.cause = profile_add_activity(stage->profile, &flush);
	stage_spend(stage, waiter, lock, US_PER_S, 4 * US_PER_S);
	ui_refresh(stage->ui);
}

static void test_self_time_stops_at_the_culprit(void **state)
{
	struct stage *stage = *state;

	play_blame(stage);
	stage_press(stage, "3");
	assert_true(shows(stage, "  100%  100% *[on:mutex m]"));
	assert_true(shows(stage, " 80.0%       *[behind:holder]"));
	assert_true(shows(stage, " 80.0%       *[wait:fsync]"));
}

static void test_filter_stops_at_the_culprit(void **state)
{
	struct stage *stage = *state;

	play_blame(stage);
	stage_press(stage, "/flush Enter");
	for (char view[] = "1"; view[0] <= '5'; view[0]++) {
		stage_press(stage, view);
		assert_true(shows(stage, "*Nothing matches the filter*"));
	}
	stage_press(stage, "Esc /holder Enter 3");
	assert_true(shows(stage, "?80.0% *want_lock"));
}

static void test_stall_ends_with_its_thread(void **state)
{
	struct stage *stage = *state;
	thread_id brief = stage_add_thread(stage, "brief"), last = stage_add_thread(stage, "last");
	struct activity flush = stage_activity(stage, "flush", "fsync", NULL);

	stage_spend(stage, brief, flush, 0, US_PER_S);
	stage_spend(stage, last, flush, 0, 3 * US_PER_S);
	ui_refresh(stage->ui);
	stage_press(stage, "4");
	assert_true(shows(stage, " *>1.00 s * brief *"));
	stage->profile->statuses.items[brief].now = stage->profile->statuses.items[last].now = 0;
	ui_refresh(stage->ui);
	assert_true(shows(stage, " * 1.00 s * brief *"));
	assert_true(shows(stage, " *>3.00 s * last *"));
}

static void test_lock_built_on_a_poll(void **state)
{
	struct stage *stage = *state;

	wake_each_second(
		stage, stage_add_thread(stage, "backend"),
		stage_activity(stage, "update;LockAcquire;await", "epoll_wait", "any of pipe, signalfd"));
	assert_true(shows(stage, "* 100% lock"));
	assert_true(shows(stage, "*await *epoll_wait lock (LockAcquire)"));
}

static void test_renamed_thread_is_one_row(void **state)
{
	struct stage *stage = *state;
	thread_id first = stage_add_thread(stage, "born");
	struct thread renamed = *profile_thread(stage->profile, first);

	run_in(stage, first, "f", 1);
	stage->profile->statuses.items[first].now = 0;
	renamed.name = profile_add_string(stage->profile, "renamed");
	run_in(stage, profile_add_thread(stage->profile, &renamed), "f", 1);
	stage_press(stage, "2");
	assert_true(shows(stage, "*100% is 2.00 s of 1 thread,*"));
	assert_true(shows(stage, ">* renamed *"));
}

static void test_long_names(void **state)
{
	static const char *const names[][2] = {
		{ "shop::Cache<std::map<int, char>>::find", "shop::Cache<>::find" },
		{ "shop::storage::detail::Journal::flush", "…detail::Journal::flush" },
		{ "<shop::Pool<T> as core::ops::Drop>::drop", "shop::Pool<>::drop" },
		{ "github.com/shop/db.(*Pool).Acquire", "…db.(*Pool).Acquire" },
		{ "shop::storage::Key::operator<<", "…Key::operator<<" },
		{ "ngx_http_upstream_process_header.part.0", "ngx_http_up…ader.part.0" },
	};
	struct stage *stage = *state;
	thread_id thread = stage_add_thread(stage, "t");

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *row = xasprintf("*%%  %s", names[i][1]);

		run_in(stage, thread, names[i][0], 1);
		assert_true(shows(stage, row));
	}
}

static void test_warnings(void **state)
{
	struct stage *stage = *state;

	array_push(&stage->profile->summary.notes,
		   profile_add_string(stage->profile, "gdb holds the target"));
	assert_true(shows(stage, "* 1 warning (?)"));
	stage_press(stage, "?");
	assert_true(shows(stage, "* gdb holds the target"));
}

static void test_mouse(void **state)
{
	struct stage *stage = *state;

	stage_play_service(stage);
	stage_press(stage, "@16,3 @30,8");
	assert_true(shows(stage, ">* shop *"));
	stage_press(stage, "@30,8");
	assert_true(shows(stage, "*Now: shop futex*"));
	stage_press(stage, "@1,23 @10,5");
	assert_true(shows(stage, "*THREAD▼*"));
	assert_false(stage_press(stage, "@77,23"));
}

static void test_saving(void **state)
{
	struct stage *stage = *state;

	stage_press(stage, "w quit.svg Enter");
	assert_string_equal(stage->saved, "quit.svg");
	assert_true(shows(stage, "?Saved quit.svg"));
	stage_press(stage, "w Enter");
	assert_true(text_glob("wprof-*.wprof", stage->saved));
	stage_press(stage, "w x Enter");
	assert_true(shows(stage, "?no ending"));
	stage_press(stage, "w / Enter n Esc");
	assert_string_equal(stage->saved, "x");
	stage_press(stage, "w / Enter y");
	assert_string_equal(stage->saved, "/");
}

static void test_keys_reach_the_command(void **state)
{
	struct stage *stage = *state;

	ui_add_command(stage->ui);
	assert_true(stage_press(stage, "j 6 q1 Enter \003 Esc j"));
	assert_string_equal(stage->typed, "q1\r\003");
	assert_false(stage_press(stage, "\003"));
	assert_string_equal(stage->typed, "q1\r\003\003");
	ui_mark_ended(stage->ui, "exited");
	assert_false(stage_press(stage, "6 q"));
}

static struct input random_input(uint64_t *seed, const struct stage *stage)
{
	const int *keys = keys_bindings[1 + random_below(seed, ACTION_COUNT - 1)].keys;
	struct input input = { keys[random_below(seed, 6)] ?: keys[0],
			       (int)random_below(seed, (size_t)stage->width + 2),
			       (int)random_below(seed, (size_t)stage->height + 2) };
	const int often[] = { INPUT_CLICK, INPUT_WHEEL_UP, INPUT_WHEEL_DOWN,
			      INPUT_ENTER, INPUT_ESCAPE,   '1' + input.x % 6 };

	if (random_below(seed, 2))
		input.key = often[random_below(seed, COUNT_OF(often))];
	return input;
}

static void assert_harmless(const struct canvas *canvas)
{
	array_each(cell, &canvas->cells) {
		bool half = cell > canvas->cells.items && text_character_width(cell[-1].character) == 2;

		assert_true(half || cell->character >= ' ');
		assert_true(cell->character < 0x7f || (canvas->unicode && cell->character >= 0xa0));
	}
}

static void test_any_keys_at_any_size(void **state)
{
	static void (*const plays[])(struct stage *) = { stage_play_service, stage_play_deadlock };
	struct stage *stage = *state;
	uint64_t seed = 1;

	ui_add_command(stage->ui);
	for (int round = 0; round < 30000; round++) {
		if (round % 500 == 499)
			plays[random_below(&seed, COUNT_OF(plays))](stage);
		if (round % 10 == 0) {
			stage->width = 1 + (int)random_below(&seed, round % 20 ? 150 : 12);
			stage->height = 1 + (int)random_below(&seed, round % 30 ? 40 : 6);
			stage->canvas.unicode = random_below(&seed, 2);
			ui_add_output(stage->ui, (const char *)&seed, sizeof(seed));
		}
		ui_press(stage->ui, random_input(&seed, stage));
		if (random_below(&seed, 4)) {
			stage_draw(stage);
			assert_harmless(&stage->canvas);
		}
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

#define STAGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGED(test_selection_stays_on_its_row),
		STAGED(test_pause_loses_nothing),
		STAGED(test_reset_leaves_the_profile_alone),
		STAGED(test_recent_window_moves_on),
		STAGED(test_parked_threads_show_when_all_are),
		STAGED(test_dozing_threads_give_way_but_not_clients),
		STAGED(test_self_time_stops_at_the_culprit),
		STAGED(test_filter_stops_at_the_culprit),
		STAGED(test_stall_ends_with_its_thread),
		STAGED(test_lock_built_on_a_poll),
		STAGED(test_renamed_thread_is_one_row),
		STAGED(test_long_names),
		STAGED(test_warnings),
		STAGED(test_mouse),
		STAGED(test_saving),
		STAGED(test_keys_reach_the_command),
		STAGED(test_any_keys_at_any_size),
		cmocka_unit_test(test_transcript),
		cmocka_unit_test(test_picker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

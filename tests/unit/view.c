/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How the live view behaves as time passes and keys are pressed.  screens.c tests its layout. */
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "lib/unit.h"
#include "lib/view_fixture.h"

static int set_up(UNUSED void **state)
{
	fixture_init(&(struct query_options){ 0 });
	return 0;
}

static int tear_down(UNUSED void **state)
{
	fixture_deinit();
	return 0;
}

/* Whether a line of the screen matches the glob. */
static bool shows(const char *glob)
{
	AUTO_FREE char *screen = fixture_screen();

	for (char *rest = screen; rest;)
		if (text_glob(glob, strsep(&rest, "\n")))
			return true;
	return false;
}

static void run_in(thread_id thread, const char *function, int seconds)
{
	fixture_add_time(thread, fixture_activity(function, NULL, NULL), 0, seconds * US_PER_S);
	fixture.now_us += seconds * US_PER_S;
	fixture_refresh();
}

static void test_selection_stays_on_its_row(UNUSED void **state)
{
	thread_id thread = fixture_add_thread("t");

	run_in(thread, "first", 3);
	run_in(thread, "second", 1);
	fixture_press("Down");
	assert_true(shows(">25.0%* second"));
	run_in(thread, "second", 6);
	assert_true(shows(">70.0%* second"));
	fixture_press("Down");
	assert_true(shows(">30.0%* first"));
}

static void test_pause_loses_nothing(UNUSED void **state)
{
	thread_id thread = fixture_add_thread("t");

	run_in(thread, "before", 1);
	fixture_press("p");
	run_in(fixture_add_thread("late"), "meanwhile", 3);
	for (char view[] = "5"; view[0] >= '1'; view[0]--) {
		fixture_press(view);
		assert_true(shows("*paused*"));
		assert_false(shows("*meanwhile*"));
	}
	fixture_press("p");
	assert_true(shows("?75.0%* meanwhile"));
	ui_mark_ended(fixture.ui, "exited");
	fixture_press("p");
	assert_true(shows("*nothing to pause*"));
}

static void test_reset_leaves_the_profile_alone(UNUSED void **state)
{
	thread_id early = fixture_add_thread("early"), late = fixture_add_thread("late");

	run_in(early, "before", 4);
	fixture_press("r");
	fixture_add_time(late, fixture_activity("across", NULL, NULL), -US_PER_S, 3 * US_PER_S);
	fixture_refresh();
	assert_true(shows("*100% is 2.00 s of 1 thread, since 4.00 s"));
	assert_false(shows("*before*"));
	assert_int_equal(fixture.profile->totals.count, 2);
}

static void test_recent_window_moves_on(UNUSED void **state)
{
	thread_id thread = fixture_add_thread("t");

	fixture_press("t");
	run_in(thread, "old", 100);
	run_in(thread, "new", 2);
	assert_true(shows("?60.0%* old"));
	run_in(thread, "new", 3);
	assert_true(shows("*100% is 5.00 s*"));
	assert_false(shows("* old"));
}

static void test_idle_threads_are_hidden_unless_all_are_idle(UNUSED void **state)
{
	struct activity wait = fixture_activity("await_client", "accept", "tcp listen :80");
	struct activity lock = fixture_activity("want_lock", "futex", "mutex m");

	fixture_add_time(fixture_add_thread("spare"), wait, 0, 9 * US_PER_S);
	fixture_refresh();
	assert_true(shows("*is idle*"));
	assert_true(shows("*% *await_client*accept*"));
	fixture_add_time(fixture_add_thread("held"), lock, 0, 9 * US_PER_S);
	run_in(fixture_add_thread("busy"), "spin", 9);
	assert_false(shows("*await_client*"));
	assert_true(shows(" ?) held *"));
	fixture_press("i");
	assert_true(shows("*await_client*"));
}

static void test_thread_of_a_finding_is_not_hidden(UNUSED void **state)
{
	thread_id loop = fixture_add_thread("loop");

	fixture_add_time(loop, fixture_activity("await_client", "accept", "tcp listen :80"), 0,
			 997 * US_PER_S);
	fixture_add_time(loop, fixture_activity("want_lock", "futex", "mutex m"), 997 * US_PER_S,
			 3 * US_PER_S);
	run_in(fixture_add_thread("busy"), "spin", 1000);
	assert_true(shows("*100% is * of 2 threads, whole run"));
}

static void test_findings_follow_the_period_and_tell_their_age(UNUSED void **state)
{
	thread_id thread = fixture_add_thread("t");

	run_in(thread, "early", 100);
	run_in(thread, "late", 10);
	assert_true(shows(" 1) *early*"));
	fixture_press("t");
	assert_true(shows(" 1) *late*"));
	fixture_add_time(thread, fixture_activity("late", NULL, NULL), 0, 7 * US_PER_S);
	ui_refresh(fixture.ui);
	assert_true(shows("*as of 7 s ago"));
	fixture_press("r");
	assert_false(shows("*late*"));
}

static void test_guessed_blocker_is_marked(UNUSED void **state)
{
	struct activity wait = fixture_activity("ask", "read", "pipe");

	wait.blocker = fixture_add_thread("peer");
	wait.link = LINK_INFERRED;
	fixture_add_time(fixture_add_thread("client"), wait, 0, US_PER_S);
	fixture_refresh();
	assert_true(shows("*% *ask *read pipe ←? peer"));
	fixture_press("2");
	assert_true(shows(" ← probably peer *"));
	fixture_press("Enter");
	assert_true(shows("* ← probably peer *"));
}

static void test_poll_names_the_peer_that_owes_a_reply(UNUSED void **state)
{
	struct activity wait = fixture_activity("turn", "poll", "any of eventfd, tcp");

	wait.resource.sockets = SOCKET_AWAITS_REPLY;
	wait.resource.pending = profile_add_string(fixture.profile, "tcp 10.0.0.5:80");
	fixture_add_time(fixture_add_thread("loop"), wait, 0, US_PER_S);
	fixture_refresh();
	fixture_press("2");
	assert_true(shows("*└ poll tcp 10.0.0.5:80 (awaiting a reply)"));
}

static void test_no_word_is_doubled(UNUSED void **state)
{
	fixture_add_time(fixture_add_thread("t"), fixture_activity("claim", "flock", "flock /a"), 0,
			 US_PER_S);
	fixture_refresh();
	assert_true(shows("*% *claim *  flock /a"));
	assert_false(shows("*flock flock*"));
}

static void test_unnamed_function_has_its_named_caller(UNUSED void **state)
{
	run_in(fixture_add_thread("t"), "serve;[shop+0x10];[shop+0x20]", 1);
	assert_true(shows(">*[shop+0x20] < serve*"));
}

static void wake_each_second(thread_id thread, struct activity wait)
{
	for (int second = 0; second < 9; second++)
		fixture_add_time(thread, wait, second * US_PER_S, US_PER_S);
	fixture_refresh();
}

/* A thread waits for a mutex: 1 s with no known blocker, and then 4 s blocked by "holder". */
static void run_blocked_waiter(void)
{
	fixture_deinit();
	fixture_init(&(struct query_options){ .blame = true });

	thread_id waiter = fixture_add_thread("waiter");
	struct activity flush = fixture_activity("flush", "fsync", NULL);
	struct activity lock = fixture_activity("want_lock", "futex", "mutex m");

	fixture_add_time(waiter, lock, 0, US_PER_S);
	lock.blocker = fixture_add_thread("holder");
	lock.cause = profile_add_activity(fixture.profile, &flush);
	fixture_add_time(waiter, lock, US_PER_S, 4 * US_PER_S);
	fixture_refresh();
}

static void test_self_time_stops_at_the_blocker(UNUSED void **state)
{
	run_blocked_waiter();
	fixture_press("3");
	assert_true(shows("  100%  100% *[on:mutex m]"));
	assert_true(shows(" 80.0%       *[behind:holder]"));
	assert_true(shows(" 80.0%       *[wait:fsync]"));
}

static void test_filter_stops_at_the_blocker(UNUSED void **state)
{
	run_blocked_waiter();
	fixture_press("/flush Enter");
	for (char view[] = "1"; view[0] <= '5'; view[0]++) {
		fixture_press(view);
		assert_true(shows("*Nothing matches the filter*"));
	}
	fixture_press("Esc /holder Enter 3");
	assert_true(shows("?80.0% *want_lock"));
}

static void test_stall_ends_with_its_thread(UNUSED void **state)
{
	thread_id brief = fixture_add_thread("brief"), last = fixture_add_thread("last");
	struct activity flush = fixture_activity("flush", "fsync", NULL);

	fixture_add_time(brief, flush, 0, US_PER_S);
	fixture_add_time(last, flush, 0, 3 * US_PER_S);
	fixture_refresh();
	fixture_press("4");
	profile_set_status(fixture.profile, brief, 0, false);
	profile_set_status(fixture.profile, last, 0, false);
	fixture_refresh();
	assert_true(shows(" * 1.00 s * brief *"));
	assert_true(shows(" *>3.00 s * last *"));
}

static void test_ended_deadlock_is_not_current(UNUSED void **state)
{
	fixture_run_deadlock();
	assert_true(shows(" 1) Deadlock: 2 threads have waited*"));
	profile_end_deadlock(fixture.profile, fixture.profile->deadlocks.items[0].cycle, fixture.now_us);
	fixture_refresh();
	assert_false(shows("*have waited*"));
	assert_true(shows("* 1 past deadlock"));
	for (char tab[] = "2"; tab[0] <= '4'; tab[0] += 2) {
		fixture_press(tab);
		assert_true(shows("* debit *"));
		assert_false(shows("*deadlock *"));
	}
}

static void test_tasks_are_called_by_their_own_noun(UNUSED void **state)
{
	fixture_run_tasks("fiber");
	assert_true(shows(" 1,000 fibers"));
	assert_true(shows("* of fibers, *"));
	fixture_run_tasks("goroutine");
	assert_true(shows(" 2,000 tasks"));
}

static void test_lock_built_on_a_poll(UNUSED void **state)
{
	wake_each_second(fixture_add_thread("backend"),
			 fixture_activity("update;LockAcquire;await", "epoll_wait", "any of pipe, signalfd"));
	assert_true(shows("* 100% lock"));
	assert_true(shows("*await *epoll_wait lock (LockAcquire)"));
}

static void test_renamed_thread_is_one_row(UNUSED void **state)
{
	thread_id first = fixture_add_thread("born");
	struct thread renamed = *profile_thread(fixture.profile, first);

	run_in(first, "f", 1);
	profile_set_status(fixture.profile, first, 0, false);
	renamed.name = profile_add_string(fixture.profile, "renamed");
	run_in(profile_add_thread(fixture.profile, &renamed), "f", 1);
	fixture_press("2");
	assert_true(shows("*100% is 2.00 s of 1 thread,*"));
	assert_true(shows(">* renamed *"));
}

static void test_long_names(UNUSED void **state)
{
	static const char *const names[][2] = {
		{ "shop::Cache<std::map<int, char>>::find", "shop::Cache<>::find" },
		{ "shop::storage::detail::Journal::flush", "…detail::Journal::flush" },
		{ "<shop::Pool<T> as core::ops::Drop>::drop", "shop::Pool<>::drop" },
		{ "github.com/shop/db.(*Pool).Acquire", "…db.(*Pool).Acquire" },
		{ "shop::storage::Key::operator<<", "…Key::operator<<" },
		{ "ngx_http_upstream_process_header.part.0", "ngx_http_up…ader.part.0" },
	};
	thread_id thread = fixture_add_thread("t");

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *row = xasprintf("*%%  %s", names[i][1]);

		run_in(thread, names[i][0], 1);
		assert_true(shows(row));
	}
}

static void test_warnings(UNUSED void **state)
{
	profile_add_note(fixture.profile, "gdb holds the target");
	assert_true(shows("* 1 warning (?)"));
	fixture_press("?");
	assert_true(shows("* gdb holds the target"));
}

static void test_mouse(UNUSED void **state)
{
	fixture_run_service();
	fixture_press("@5,2");
	assert_true(shows(" FINDINGS*"));
	fixture_press("@16,3 @30,12");
	assert_true(shows(">* shop *"));
	fixture_press("@30,12");
	assert_true(shows("*Now: shop futex*"));
	fixture_press("@1,23 @10,9");
	assert_true(shows("*THREAD▼*"));
	assert_false(fixture_press("@77,23"));
}

static void test_saving(UNUSED void **state)
{
	fixture_press("w quit.svg Enter");
	assert_string_equal(fixture.saved, "quit.svg");
	assert_true(shows("?Saved quit.svg"));
	fixture_press("w Enter");
	assert_true(text_glob("wprof-*.wprof", fixture.saved));
	fixture_press("w x Enter");
	assert_true(shows("?no ending"));
	fixture_press("w / Enter n Esc");
	assert_string_equal(fixture.saved, "x");
	fixture_press("w / Enter y");
	assert_string_equal(fixture.saved, "/");
}

static void test_keys_reach_the_command(UNUSED void **state)
{
	ui_add_command(fixture.ui);
	assert_true(fixture_press("j 6 q1 Enter \003 Esc j"));
	assert_string_equal(fixture.typed, "q1\r\003");
	assert_false(fixture_press("\003"));
	assert_string_equal(fixture.typed, "q1\r\003\003");
	ui_mark_ended(fixture.ui, "exited");
	assert_false(fixture_press("6 q"));
}

static struct input random_input(uint64_t *seed)
{
	const int *keys = keys_bindings[1 + random_below(seed, ACTION_COUNT - 1)].keys;
	struct input input = { keys[random_below(seed, 6)] ?: keys[0],
			       (int)random_below(seed, (size_t)fixture.width + 2),
			       (int)random_below(seed, (size_t)fixture.height + 2) };
	const int often[] = { INPUT_CLICK, INPUT_WHEEL_UP, INPUT_WHEEL_DOWN,
			      INPUT_ENTER, INPUT_ESCAPE,   '1' + input.x % 6 };

	if (random_below(seed, 2))
		input.key = often[random_below(seed, COUNT_OF(often))];
	return input;
}

static void assert_printable(const struct canvas *canvas)
{
	array_each(cell, &canvas->cells) {
		bool half = cell > canvas->cells.items && text_character_width(cell[-1].character) == 2;

		assert_true(half || cell->character >= ' ');
		assert_true(cell->character < 0x7f || (canvas->unicode && cell->character >= 0xa0));
	}
}

static void test_any_keys_at_any_size(UNUSED void **state)
{
	static void (*const scenarios[])(void) = { fixture_run_service, fixture_run_deadlock };
	uint64_t seed = 1;

	ui_add_command(fixture.ui);
	for (int round = 0; round < 30000; round++) {
		if (round % 500 == 499)
			scenarios[random_below(&seed, COUNT_OF(scenarios))]();
		if (round % 10 == 0) {
			fixture.width = 1 + (int)random_below(&seed, round % 20 ? 150 : 12);
			fixture.height = 1 + (int)random_below(&seed, round % 30 ? 40 : 6);
			fixture.canvas.unicode = random_below(&seed, 2);
			ui_add_output(fixture.ui, (const char *)&seed, sizeof(seed));
		}
		ui_press(fixture.ui, random_input(&seed));
		if (random_below(&seed, 4)) {
			fixture_draw();
			assert_printable(&fixture.canvas);
		}
	}
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_selection_stays_on_its_row),
		WITH_FIXTURE(test_pause_loses_nothing),
		WITH_FIXTURE(test_reset_leaves_the_profile_alone),
		WITH_FIXTURE(test_recent_window_moves_on),
		WITH_FIXTURE(test_idle_threads_are_hidden_unless_all_are_idle),
		WITH_FIXTURE(test_thread_of_a_finding_is_not_hidden),
		WITH_FIXTURE(test_findings_follow_the_period_and_tell_their_age),
		WITH_FIXTURE(test_guessed_blocker_is_marked),
		WITH_FIXTURE(test_poll_names_the_peer_that_owes_a_reply),
		WITH_FIXTURE(test_no_word_is_doubled),
		WITH_FIXTURE(test_unnamed_function_has_its_named_caller),
		WITH_FIXTURE(test_self_time_stops_at_the_blocker),
		WITH_FIXTURE(test_filter_stops_at_the_blocker),
		WITH_FIXTURE(test_stall_ends_with_its_thread),
		WITH_FIXTURE(test_ended_deadlock_is_not_current),
		WITH_FIXTURE(test_tasks_are_called_by_their_own_noun),
		WITH_FIXTURE(test_lock_built_on_a_poll),
		WITH_FIXTURE(test_renamed_thread_is_one_row),
		WITH_FIXTURE(test_long_names),
		WITH_FIXTURE(test_warnings),
		WITH_FIXTURE(test_mouse),
		WITH_FIXTURE(test_saving),
		WITH_FIXTURE(test_keys_reach_the_command),
		WITH_FIXTURE(test_any_keys_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

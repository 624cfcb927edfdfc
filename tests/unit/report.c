/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text report and the listing of --dump, from fixed profiles. */
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "lib/fake_profile.h"
#include "profile/memo.h"

#define MAIN "_start;__libc_start_main;main;"
#define THREAD "clone3;start_thread;"
#define LOCK ";pthread_mutex_lock;__lll_lock_wait"
#define SLEEP ";usleep;clock_nanosleep"

enum { SCREEN_LINES = 24 };

static struct profile *profile;
static struct query_options options;
static ARRAY(int64_t) clocks_us; /* by thread: the end of its time so far */
static char *shown;		 /* the latest output */

/* Each test begins with an empty profile of ten seconds. */
static int set_up(void **state UNUSED)
{
	profile = profile_create();
	profile->summary.title = profile_add_string(profile, "./app");
	profile->summary.duration_us = 10 * US_PER_S;
	profile->summary.rate_hz = 99;
	options = (struct query_options){ 0 };
	clocks_us.count = 0;
	return 0;
}

static int tear_down(void **state UNUSED)
{
	profile_destroy(profile);
	array_deinit(&clocks_us);
	free(shown);
	shown = NULL;
	return 0;
}

static thread_id add_thread(struct thread thread, const char *name)
{
	thread.serial = profile->threads.count;
	thread.tid = thread.pid ? 100 + thread.serial : 0;
	thread.name = profile_add_string(profile, name);
	return profile_add_thread(profile, &thread);
}

static thread_id thread_named(const char *name)
{
	return add_thread((struct thread){ .pid = 101, .process_name = profile_add_string(profile, "app") },
			  name);
}

static thread_id process_of(const char *name, const char *cmdline, const char *ancestors)
{
	struct thread thread = {
		.process_serial = profile->threads.count,
		.pid = 100 + profile->threads.count,
		.process_name = profile_add_string(profile, name),
		.cmdline = profile_add_string(profile, cmdline),
		.ancestors = ancestors ? fake_stack(profile, ancestors) : 0,
	};

	return add_thread(thread, name);
}

static activity_id running(const char *frames)
{
	return fake_activity(profile, frames, NULL);
}

static activity_id awaiting_cpu(const char *frames)
{
	return profile_add_activity(
		profile, &(struct activity){ fake_stack(profile, frames), .state = STATE_CPU_WAIT });
}

static activity_id blocked(const char *frames, const char *reason, const char *resource)
{
	return fake_wait(profile, frames, reason, resource);
}

static activity_id behind(activity_id wait, thread_id thread, activity_id cause)
{
	struct activity activity = *profile_activity(profile, wait);

	activity.blocker = thread;
	activity.cause = cause;
	return profile_add_activity(profile, &activity);
}

/* Appends `times` stretches of `ms` to the thread's time, each a wait of its own. */
static void spend(thread_id thread, activity_id activity, int times, int64_t ms)
{
	bool waits = profile_activity(profile, activity)->state >= STATE_BLOCKED;
	int64_t us = ms * US_PER_MS, *clock_us = memo_at(&clocks_us, thread);

	for (; times--; *clock_us += us)
		profile_add_span(profile, &(struct span){ thread, activity, *clock_us, us, us, 1, false,
							  waits ? us : 0 });
}

static void show_against(const struct format *format, const struct profile *base, double base_scale)
{
	free(shown);
	shown = fake_output(format, profile, &options, base, base_scale);
}

static void show(const struct format *format)
{
	show_against(format, NULL, 1);
}

/* The number, from 1, of the first line that matches after runs of spaces are made one; or 0. */
static size_t find_line(const char *glob)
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

/* Like find_line, but fails the test if no line matches. */
static size_t line_of(const char *glob)
{
	if (!find_line(glob))
		fail_msg("no line reads '%s' in:\n%s", glob, shown);
	return find_line(glob);
}

static void assert_on_first_screen(const char *glob)
{
	assert_in_range(line_of(glob), 1, SCREEN_LINES);
}

static size_t count_of(const char *text)
{
	size_t count = 0;

	for (const char *at = shown; (at = strstr(at, text)); at++)
		count++;
	return count;
}

static void a_busy_thread_tops_fifty_sleepers_of_its_name(void **state UNUSED)
{
	for (int i = 0; i < 50; i++)
		spend(thread_named("app"),
		      blocked(THREAD "pool;take;pthread_cond_wait", "futex", "condvar work"), 1, 10000);

	thread_id busy = thread_named("app");

	spend(busy, running(MAIN "walk;walk;walk;visit"), 1, 6000);
	spend(busy, running(MAIN "parse;malloc;_int_malloc"), 1, 3000);
	spend(busy, awaiting_cpu(MAIN "parse"), 1, 1000);
	show(&format_text);
	assert_true(line_of("app 1 10.0 s 10.0 s 90.0% 10.0% 0% 60.0% visit *") <
		    line_of("(idle) 50 0 8m 20s 0% 0% 100% *"));
	assert_on_first_screen("RUNNING (shares of all 9.00 s on a CPU*");
	assert_on_first_screen("66.7% 6.00 s visit < walk (x3) < main");
	assert_on_first_screen("33.3% 3.00 s parse < main");
	assert_on_first_screen("*: malloc 33.3%");
	line_of("8m 20s 50 x app: futex on condvar work in pthread_cond_wait < take < pool");
	assert_int_equal(count_of("take"), 1);
	assert_int_equal(count_of("_start") + count_of("clone3") + count_of("_int_malloc"), 0);
}

static void a_function_counts_once_however_it_recurs(void **state UNUSED)
{
	thread_id thread = thread_named("app");

	spend(thread, running(MAIN "even;odd;even;odd"), 1, 4000);
	spend(thread, running(MAIN "even;odd;even"), 1, 1000);
	spend(thread, running(MAIN "load;decode"), 1, 3000);
	spend(thread, blocked(MAIN "load;fetch;read", "read", "/data"), 1, 2000);
	show(&format_text);
	line_of("== app (shares of its 10.0 s: 80.0% running, 0% CPU wait, 20.0% in other waits)");
	line_of("40.0% 50.0% odd");
	line_of("10.0% 50.0% even");
	line_of("20.0% 20.0% fetch mostly [wait:read]");
	line_of("20.0% 2.00 s read in fetch < load < main");
}

static void a_wait_leads_to_its_cause(void **state UNUSED)
{
	thread_id client = thread_named("client"), server = thread_named("server"),
		  flusher = thread_named("flusher");
	activity_id flush = blocked(THREAD "flusher;flush" SLEEP, "clock_nanosleep", NULL);
	activity_id lock =
		behind(blocked(MAIN "serve;handle" LOCK, "futex", "mutex journal"), flusher, flush);

	spend(flusher, flush, 200, 40);
	spend(flusher, blocked(THREAD "flusher" SLEEP, "clock_nanosleep", NULL), 200, 10);
	spend(server, lock, 225, 40);
	spend(server, blocked(MAIN "serve;epoll_wait", "epoll_wait", NULL), 100, 10);
	spend(client, behind(blocked(MAIN "call;read", "read", "unix pair"), server, lock), 200, 50);
	show(&format_text);
	line_of("33.3% 10.0 s 50.0 ms client: read on unix pair");
	line_of("behind server (thread 102): futex on mutex journal in handle < serve < main");
	line_of("behind flusher (thread 103): clock_nanosleep in flush < flusher");
	line_of("30.0% 9.00 s 40.0 ms server: futex on mutex journal");
}

static void idle_workers_do_not_crowd_out_a_stall(void **state UNUSED)
{
	for (int i = 0; i < 20; i++) {
		AUTO_FREE char *name = xasprintf("worker-%d", i);
		thread_id worker = thread_named(name);
		activity_id take = blocked(THREAD "work;take;pthread_cond_wait", "futex", "condvar jobs");

		spend(worker, take, 1, 4000);
		spend(worker, running(THREAD "work;job"), 1, 200);
		spend(worker, blocked(THREAD "work;job;query;recv", "recvfrom", "tcp 10.0.0.1:5432"), 1,
		      i == 7 ? 700 : 5);
		spend(worker, take, 1, 5000);
	}
	show(&format_text);
	line_of("worker-? 20 4.?? s 3m 05s *");
	assert_int_equal(line_of("700 ms 4.20 s worker-7 (thread 108): recvfrom on tcp 10.0.0.1:5432"),
			 line_of("LONGEST STALLS*") + 2);
	assert_int_equal(line_of("*795 ms 700 ms 20 x worker-?: recvfrom on*"), line_of("TOP WAITS*") + 2);
}

static void the_busy_one_of_a_pool_keeps_its_name(void **state UNUSED)
{
	for (int i = 0; i < 50; i++) {
		AUTO_FREE char *name = xasprintf("io-%d", i);
		thread_id thread = thread_named(name);

		spend(thread, running(THREAD "loop;serve"), 1, i == 31 ? 9000 : 300);
		spend(thread, blocked(THREAD "loop;poll", "poll", NULL), 1, i == 31 ? 1000 : 9700);
	}
	show(&format_text);
	line_of("io-31 1 9.00 s 10.0 s 90.0% *");
	line_of("io-? 49 14.7 s 8m 10s 3.0% *");
}

static void a_wait_without_evidence_is_shown(void **state UNUSED)
{
	thread_id thread = thread_named("client");

	spend(thread, blocked(MAIN "ask;read", "read", "pipe"), 100, 30);
	spend(thread, blocked(MAIN "ask;read", "read", "pipe"), 1, 2000);
	show(&format_text);
	assert_int_equal(line_of("100% 5.00 s 2.00 s client: read on pipe"), line_of("OTHER WAITS*") + 2);
	assert_false(find_line("IDLE*"));
}

static void wakers_are_not_suggested_for_a_server_elsewhere(void **state UNUSED)
{
	struct activity wait = *profile_activity(
		profile, blocked(MAIN "handle_request;query;recv", "recvfrom", "tcp 10.0.0.5:5432"));

	wait.resource.sockets = SOCKET_OUTGOING;
	profile->summary.threads = 2;
	spend(thread_named("client"), profile_add_activity(profile, &wait), 100, 30);
	show(&format_text);
	line_of("*client: recvfrom on tcp 10.0.0.5:5432*");
	assert_false(find_line("*--wakers*"));
}

static void stuck_threads_top_ten_thousand_idle_ones(void **state UNUSED)
{
	for (int i = 0; i < 10000; i++) {
		AUTO_FREE char *name = xasprintf("idle-%d", i),
			       *frames = xasprintf(THREAD "loop%d;poll", i % 100);

		spend(thread_named(name), blocked(frames, "poll", NULL), 1, 10000);
	}
	spend(thread_named("backend"),
	      blocked(MAIN "update;LockAcquire;WaitLatch;epoll_wait", "epoll_wait", NULL), 1, 10000);
	spend(thread_named("saver"), blocked(THREAD "save;fsync", "fsync", "/mnt/dead/f"), 1, 10000);
	show(&format_text);
	line_of("<0.1% 10.0 s 10.0 s backend: epoll_wait on lock (LockAcquire)");
	line_of("in WaitLatch < LockAcquire < update < main");
	line_of("<0.1% 10.0 s 10.0 s saver: fsync on /mnt/dead/f");
	line_of("10.0 s+ 0 saver (thread 10102): fsync on /mnt/dead/f");
	line_of("* in 88 other stacks");
	assert_in_range(count_of("\n"), 1, 80);
}

static void a_queue_built_on_a_lock_is_no_stall(void **state UNUSED)
{
	spend(thread_named("python"),
	      blocked(THREAD "worker;take;PyThread_acquire_lock_timed;sem_wait", "futex", NULL), 1, 10000);
	spend(thread_named("java"), blocked(THREAD "take;LockSupport.park;pthread_cond_wait", "futex", NULL),
	      1, 10000);
	spend(thread_named("go"), blocked("runtime.mstart;runtime.stopm;runtime.futex", "futex", NULL), 1,
	      10000);
	spend(thread_named("netty"),
	      blocked(THREAD "SelectorImpl.lockAndDoSelect;epoll_wait", "epoll_wait", NULL), 1, 10000);
	show(&format_text);
	line_of("(idle) 4 *");
	assert_false(find_line("TOP WAITS*"));
}

static void the_moment_before_a_rename_gets_no_row(void **state UNUSED)
{
	thread_id born = thread_named("parent");
	struct thread renamed = *profile_thread(profile, born);

	renamed.name = profile_add_string(profile, "worker");
	spend(born, awaiting_cpu("clone3"), 1, 10);
	spend(profile_add_thread(profile, &renamed), running(THREAD "spin"), 1, 9990);
	show(&format_text);
	line_of("worker 1 10.0 s 10.0 s 99.9% 0.1% 0% *");
	assert_int_equal(count_of("parent"), 0);
}

static uint32_t add_deadlock(void)
{
	thread_id threads[] = { thread_named("left"), thread_named("right") };
	activity_id waits[] = { blocked(MAIN "debit" LOCK, "futex", "mutex b"),
				blocked(THREAD "credit" LOCK, "futex", "mutex a") };
	struct deadlock_member members[2];

	for (int i = 0; i < 2; i++) {
		spend(threads[i], waits[i], 1, 10000);
		members[i] = (struct deadlock_member){ .thread = threads[i], .activity = waits[i] };
	}
	return profile_add_deadlock(profile, members, 2);
}

static void deadlocks_and_notes_come_first(void **state UNUSED)
{
	add_deadlock();
	profile_add_note(profile, "ticks ran late; trust it less");
	show(&format_text);
	assert_true(line_of("Note: ticks ran late; trust it less") < line_of("DEADLOCK (2 threads wait*"));
	assert_int_equal(line_of("left (thread 101) waits for mutex b, held by right (thread 102)") + 1,
			 line_of("in pthread_mutex_lock < debit < main"));
	assert_true(line_of("right (thread 102) waits for mutex a, held by left (thread 101)") <
		    line_of("THREADS*"));
}

static void an_ended_deadlock_says_when_it_ended(void **state UNUSED)
{
	profile_end_deadlock(profile, add_deadlock(), 4 * US_PER_S);
	add_deadlock();
	show(&format_text);
	assert_true(line_of("DEADLOCK (2 threads wait for*") <
		    line_of("DEADLOCK (ended 4.00 s into the run;*"));
	line_of("left (thread 101) waited for mutex b, held by right (thread 102)");
	assert_true(line_of("1) Deadlock: 2 threads have waited*") <
		    line_of("2) Deadlock: 2 threads waited*4.00 s*"));
}

static void many_notes_go_to_the_end(void **state UNUSED)
{
	spend(thread_named("app"), running(MAIN "spin"), 1, 10000);
	for (char note[] = "a"; *note < 'f'; ++*note)
		profile_add_note(profile, note);
	show(&format_text);
	assert_on_first_screen("See the 5 notes at the end.");
	assert_true(line_of("DETAILS*") < line_of("Note: a"));
}

static void a_dump_has_each_thread_once(void **state UNUSED)
{
	activity_id poll = blocked(THREAD "loop;poll", "poll", "pipe");

	add_deadlock();
	spend(thread_named("pool"), poll, 1, 1);
	spend(thread_named("pool"), poll, 1, 1);
	spend(thread_named("busy"), running(THREAD "fib;fib;fib"), 1, 1);
	spend(thread_named("late"), behind(blocked(THREAD "audit" LOCK, "futex", "mutex a"), 1, 0), 1, 1);
	show(&format_dump);
	line_of("6 threads: 1 running or in CPU wait, 5 waiting.*");
	assert_true(line_of("DEADLOCK*") < line_of("blocked in futex on mutex a, behind left (thread 101)"));
	assert_true(line_of("late (thread 106) of process 101") < line_of("fib (x3)"));
	assert_true(line_of("fib (x3)") < line_of("pool (threads 103 104) of process 101"));
	assert_int_equal(count_of(" debit\n"), 1);
	assert_int_equal(count_of("loop"), 1);
}

static void a_build_begins_with_its_commands(void **state UNUSED)
{
	spend(process_of("make", "make -j2", NULL), blocked(MAIN "wait4", "wait4", "child (any)"), 1, 10000);
	spend(process_of("make", "make -j2", "make -j2"), running(MAIN "spawn"), 1, 10);
	spend(process_of("sleep", "sleep 3", "make -j2"), blocked(MAIN "nanosleep", "nanosleep", NULL), 1,
	      3000);
	for (int i = 0; i < 3000; i++) {
		AUTO_FREE char *cmdline = xasprintf("/usr/lib/cc1 -quiet src/f%d.c", i);

		spend(process_of("cc1", cmdline, "make -j2"), running(MAIN "compile"), 1, i == 5 ? 1002 : 2);
	}
	profile->summary.sampled_cpu_us = 7 * US_PER_S;
	profile->summary.kernel_cpu_us = 9 * US_PER_S;
	for (options.group = GROUP_NAME; options.group <= GROUP_NONE; options.group++) {
		show(&format_text);
		assert_int_equal(line_of("cc1 3,000 7.00 s 7.00 s 7.00 s 1.00 s cc1 f5.c"),
				 line_of("COMMANDS*") + 2);
		assert_true(line_of("sleep 1 3.00 s 3.00 s 0 3.00 s *") <
			    line_of("make 1 10.0 ms 10.0 s 10.0 ms 10.0 s make"));
		assert_on_first_screen("The kernel counted 9.00 s of running, and 7.00 s was sampled*");
		assert_in_range(count_of("\n"), 1, 120);
	}
}

static void a_wrapper_script_does_not_make_a_build(void **state UNUSED)
{
	spend(process_of("sed", "sed s/a/b/", "sh run"), running(MAIN "edit"), 1, 20);
	spend(process_of("dirname", "dirname run", "sh run"), running(MAIN "cut"), 1, 10);
	spend(process_of("app", "app", NULL), running(MAIN "spin"), 1, 9900);
	show(&format_text);
	assert_true(line_of("RUNNING*") < line_of("COMMANDS*"));
	line_of("Not shown: 2 more groups*");
}

static void throttling_stands_beside_the_wait_for_cpu(void **state UNUSED)
{
	thread_id thread = thread_named("app");

	spend(thread, running(MAIN "spin"), 1, 2000);
	spend(thread, awaiting_cpu(MAIN "spin"), 1, 8000);
	show(&format_text);
	assert_int_equal(count_of("throttled"), 0);
	profile->summary.throttled_us = 7900 * US_PER_MS;
	show(&format_text);
	assert_on_first_screen("*throttled*7.90 s*[wait:cpu]*8.00 s*");
}

static void goroutines_are_averaged_and_their_locks_lead(void **state UNUSED)
{
	thread_id all = add_thread((struct thread){ .pid = 7, .flags = THREAD_TASKS }, "goroutine");

	spend(all,
	      blocked("runtime.goexit;main.worker;runtime.chanrecv1;runtime.gopark", "chan receive", NULL),
	      100, 10000);
	spend(all,
	      blocked("runtime.goexit;main.save;sync.(*Mutex).Lock;runtime.gopark", "sync.Mutex.Lock", NULL),
	      2, 10000);
	show(&format_text);
	line_of("goroutine 102 20.0 s 17m 00s 0% 0% 100% 2.0% sync.Mutex.Lock in main.save");
	assert_int_equal(line_of("in sync.(?Mutex).Lock < main.save"), line_of("TOP WAITS*") + 3);
}

static void another_tools_stacks_are_given_no_state(void **state UNUSED)
{
	profile->summary.duration_us = 0;
	spend(add_thread((struct thread){ 0 }, "java"), running("run;hash"), 1, 30);
	spend(add_thread((struct thread){ 0 }, "gc"), running("sweep"), 1, 4);
	spend(2, 0, 1, 6);
	show(&format_text);
	assert_on_first_screen("75.0% 30.0 ms java: hash < run");
	line_of("60.0% 100% gc");
	assert_int_equal(count_of("running") + count_of("thread"), 0);
}

static void filters_own_up_to_what_they_drop(void **state UNUSED)
{
	show(&format_text);
	line_of("The profile holds no time.");

	thread_id thread = thread_named("app");

	spend(thread, running(MAIN "spin"), 1, 2000);
	options.off_cpu = true;
	show(&format_text);
	line_of("The filters keep none*");
	spend(thread, blocked(MAIN "nap" SLEEP, "nanosleep", NULL), 1, 8000);
	show(&format_text);
	line_of("Filters keep 8.00 s of the profile's 10.0 s*");
	assert_false(find_line("IDLE*"));
}

static void a_diff_says_what_grew_and_shrank(void **state UNUSED)
{
	struct profile *base = profile;
	thread_id thread = thread_named("app");

	spend(thread, running(MAIN "steady"), 1, 500);
	spend(thread, running(MAIN "parse"), 1, 2000);
	spend(thread, running(MAIN "legacy"), 1, 50);
	set_up(NULL);
	thread = thread_named("app");
	spend(thread, blocked(MAIN "save;fsync", "fsync", NULL), 1, 3000);
	spend(thread, running(MAIN "parse"), 1, 1000);
	spend(thread, running(MAIN "steady"), 1, 1000);
	show_against(&format_text, base, 2);
	line_of("5.10 s 5.00 s -100 ms -2.0% in all");
	assert_int_equal(line_of("0 3.00 s +3.00 s new +3.00 s save mostly [wait:fsync]"),
			 line_of("GREW*") + 2);
	assert_int_equal(line_of("4.00 s 1.00 s -3.00 s -75.0% -3.00 s parse"), line_of("SHRANK*") + 2);
	line_of("100 ms 0 -100 ms gone -100 ms legacy");
	assert_true(line_of("STACKS*") < line_of("0 3.00 s +3.00 s new fsync in save < main"));
	line_of("100 ms 0 -100 ms gone running or CPU wait in legacy < main");
	assert_int_equal(count_of("steady"), 0);
	profile_destroy(base);
}

static void assert_harmless(size_t width)
{
	for (char *rest = shown; rest;) {
		const char *line = strsep(&rest, "\n");
		AUTO_FREE char *safe = text_shorten(line, width, TEXT_CUT_END);

		assert_string_equal(line, safe);
	}
}

#define WIDE_NAME "日本語日本語日本語日本語日本語日本語"
#define LONG_NAME "a_name_without_an_end_0123456789_0123456789_0123456789_0123456789_0123456789_0123456789"

/* Random spans reuse the entries that a profile has, so these awkward ones turn up all over the report. */
static void add_awkward_entries(bool tasks)
{
	blocked(MAIN "[app+0x20];" WIDE_NAME ";;[libc.so.6+0x10]", "wait4", LONG_NAME);
	blocked("\033[2J\n;" LONG_NAME ";read", WIDE_NAME, "mutex a");
	process_of(LONG_NAME, WIDE_NAME " " LONG_NAME, WIDE_NAME);
	add_thread((struct thread){ .pid = 7, .flags = tasks ? THREAD_TASKS : 0 }, WIDE_NAME);
}

static void any_profile_gives_safe_lines_that_fit(void **state UNUSED)
{
	uint64_t seed = 3;

	for (int round = 0; round < 300; round++) {
		span_list latest = { 0 };

		profile_destroy(profile);
		profile = profile_create();
		add_awkward_entries(round % 4 == 0);
		for (uint64_t count = random_below(&seed, 200); count--;)
			fake_random_span(profile, &seed, &latest);
		array_deinit(&latest);
		profile->summary.title = (string_id)random_below(&seed, strings_count(&profile->strings));
		options.group = (enum group_key)random_below(&seed, GROUP_NONE + 1);
		show(&format_text);
		assert_harmless(110);
		show_against(&format_text, profile, 0.5);
		assert_harmless(110);
		show(&format_dump);
		assert_harmless(SIZE_MAX);
		show(&format_json);
		assert_harmless(SIZE_MAX);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_busy_thread_tops_fifty_sleepers_of_its_name),
		TEST(a_function_counts_once_however_it_recurs),
		TEST(a_wait_leads_to_its_cause),
		TEST(idle_workers_do_not_crowd_out_a_stall),
		TEST(the_busy_one_of_a_pool_keeps_its_name),
		TEST(a_wait_without_evidence_is_shown),
		TEST(wakers_are_not_suggested_for_a_server_elsewhere),
		TEST(stuck_threads_top_ten_thousand_idle_ones),
		TEST(a_queue_built_on_a_lock_is_no_stall),
		TEST(the_moment_before_a_rename_gets_no_row),
		TEST(many_notes_go_to_the_end),
		TEST(deadlocks_and_notes_come_first),
		TEST(an_ended_deadlock_says_when_it_ended),
		TEST(a_dump_has_each_thread_once),
		TEST(a_build_begins_with_its_commands),
		TEST(a_wrapper_script_does_not_make_a_build),
		TEST(throttling_stands_beside_the_wait_for_cpu),
		TEST(goroutines_are_averaged_and_their_locks_lead),
		TEST(another_tools_stacks_are_given_no_state),
		TEST(filters_own_up_to_what_they_drop),
		TEST(a_diff_says_what_grew_and_shrank),
		TEST(any_profile_gives_safe_lines_that_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

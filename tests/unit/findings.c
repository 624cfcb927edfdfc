/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Verdicts on waits, stalls and the ranking of findings, from fixed profiles. */
#include "analysis/findings.h"

#include "base/clock.h"
#include "lib/fake_profile.h"
#include "profile/memo.h"

#define MS US_PER_MS
#define THREAD "clone3;start_thread;"

static struct profile *profile;
static struct query *query;
static struct breakdown breakdown;
static struct findings findings;
static ARRAY(int64_t) clocks_us; /* by thread: the end of its time so far */

static int set_up(void **state UNUSED)
{
	profile = profile_create();
	profile->summary.rate_hz = 100;
	query = query_create(profile, &(struct query_options){ 0 });
	breakdown_init(&breakdown, query);
	findings_init(&findings, &breakdown);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	findings_deinit(&findings);
	breakdown_deinit(&breakdown);
	query_destroy(query);
	profile_destroy(profile);
	array_deinit(&clocks_us);
	return 0;
}

static void analyse(void)
{
	findings_deinit(&findings);
	breakdown_deinit(&breakdown);
	breakdown_init(&breakdown, query);
	findings_init(&findings, &breakdown);
}

static void assert_finding(size_t index, enum finding_kind kind, const char *glob)
{
	if (index < findings.list.count && findings.list.items[index].kind == kind &&
	    text_glob(glob, findings.list.items[index].text))
		return;
	array_each(finding, &findings.list)
		print_error("%s: %s\n", finding_kind_name(finding->kind), finding->text);
	fail_msg("finding %zu is not %s: %s", index, finding_kind_name(kind), glob);
}

static thread_id new_thread(const char *name)
{
	return fake_thread(profile, name, 100 + profile->threads.count);
}

static void spend(thread_id thread, activity_id activity, int64_t ms)
{
	int64_t *clock_us = memo_at(&clocks_us, thread);

	*clock_us = fake_time(profile, thread, activity, *clock_us, ms * MS);
}

static activity_id on_sockets(activity_id id, unsigned sockets)
{
	struct activity activity = *profile_activity(profile, id);

	activity.resource.sockets = sockets;
	return profile_add_activity(profile, &activity);
}

static activity_id behind(activity_id id, thread_id blocker, activity_id cause, enum blocker_link link)
{
	struct activity activity = *profile_activity(profile, id);

	activity.blocker = blocker;
	activity.cause = cause;
	activity.link = link;
	return profile_add_activity(profile, &activity);
}

#define TCP "tcp 10.0.0.1:80"
#define SET "any of eventfd, tcp"
#define COND ";pthread_cond_wait"
#define SLEEP ";usleep", "clock_nanosleep"

/* clang-format off */
static const struct example {
	enum wait_verdict verdict;
	const char *frames, *reason, *resource;
	unsigned sockets;
} examples[] = {
	/* A socket's state counts, however deep the stack is and whatever its names. */
	{ WAIT_IDLE, "main;a;b;c;d;accept", "accept4", "tcp listen :80", SOCKET_LISTENING },
	{ WAIT_IDLE, "main;handle_request;b;c;recv", "recvfrom", TCP, SOCKET_ACCEPTED },
	{ WAIT_IDLE, "main;epoll_wait", "epoll_wait", SET, SOCKET_LISTENING | SOCKET_ANSWERED | SOCKET_OTHER },
	{ WAIT_MID_WORK, "main;recv", "recvfrom", TCP, SOCKET_AWAITS_REPLY },
	{ WAIT_MID_WORK, "main;epoll_wait", "epoll_wait", SET, SOCKET_LISTENING | SOCKET_CONNECTING },
	{ WAIT_MID_WORK, "main;poll", "poll", TCP, SOCKET_SEND_FULL },
	{ WAIT_UNCLEAR, "main;recv", "recvfrom", TCP, SOCKET_ANSWERED },
	{ WAIT_UNCLEAR, "main;epoll_wait", "epoll_wait", SET, SOCKET_LISTENING | SOCKET_OWES_REPLY },
	{ WAIT_UNCLEAR, "main;recv", "recvfrom", TCP },
	{ WAIT_MID_WORK, "main;query;recv", "recvfrom", "unix /run/db", SOCKET_OUTGOING },
	{ WAIT_MID_WORK, "main;order;query;recv", "recvfrom", TCP },
	{ WAIT_CONTENDED, "main;write", "write", "pipe" },

	/* Queues, futures and pools go by names. */
	{ WAIT_IDLE, "worker" COND, "futex" },
	{ WAIT_IDLE, "worker;Jobs::pop;cond_wait" COND, "futex" },
	{ WAIT_IDLE, "trampoline;crew;Pool::waitForWork" COND, "futex" },
	{ WAIT_IDLE, "main;await_shutdown;std::future<void>::wait;std::__atomic_wait;syscall", "futex" },
	{ WAIT_MID_WORK, "worker;Jobs<a::b>::push" COND, "futex" },
	{ WAIT_MID_WORK, "worker;queue_put.part.0" COND, "futex" },
	{ WAIT_MID_WORK, "worker" COND, "futex", "condvar not_full" },
	{ WAIT_MID_WORK, "worker;std::future<int>::get;std::__atomic_wait;syscall", "futex" },
	{ WAIT_MID_WORK, "worker;getConnection;Queue::pop" COND, "futex" },
	{ WAIT_MID_WORK, "worker;handleRequest;Queue::pop" COND, "futex" },
	{ WAIT_MID_WORK, "worker;order;reserve" COND, "futex" },
	{ WAIT_UNCLEAR, "worker;reserve" COND, "futex" },
	{ WAIT_UNCLEAR, "spawn;attend;do_attend" COND, "futex" },
	{ WAIT_UNCLEAR, "[app+0x10];[app+0x20];syscall", "futex", "futex 0x10" },
	{ WAIT_CONTENDED, "[app+0x10];[app+0x20]", "futex", "mutex 0x10" },
	{ WAIT_CONTENDED, "run;ObjectMonitor::enter" COND, "futex", "condvar 0x10" },

	/* Sleeps */
	{ WAIT_IDLE, "main;my_sleep" SLEEP },
	{ WAIT_IDLE, "trampoline;stats_loop" SLEEP },
	{ WAIT_MID_WORK, "main;store_record" SLEEP },
	{ WAIT_MID_WORK, "backoff" SLEEP },
	{ WAIT_MID_WORK, "main;evaluate;db_sleep;wait_latch;epoll_wait", "epoll_wait", "any of pipe, signalfd" },
	{ WAIT_IDLE, "main;a;b;pause", "pause" },

	/* Runtimes */
	{ WAIT_IDLE, "runtime.mstart;runtime.stopm;runtime.futex", "futex" },
	{ WAIT_MID_WORK, "worker;MemAllocator::allocate;VMThread::execute" COND, "futex" },
	{ WAIT_UNCLEAR, "main;_PyEval_EvalFrameDefault;PyThread_acquire_lock_timed;sem_wait", "futex" },
	{ WAIT_IDLE, "runtime.goexit;main.mailer;runtime.gopark", "chan receive" },
	{ WAIT_MID_WORK, "net/http.HandlerFunc.ServeHTTP;main.quote;runtime.gopark", "chan receive" },
	{ WAIT_FOR_CHILD, "main.main;sync.(*WaitGroup).Wait;runtime.gopark", "semacquire" },
	{ WAIT_FOR_CHILD, "main;waitpid", "wait4", "child cc" },
	{ WAIT_MID_WORK, "main;handle_request;waitpid", "wait4", "child cc" },
};
/* clang-format on */

/* Each wait is its thread's only one, so only the evidence can tell them apart. */
static void waits_are_judged_by_evidence(void **state UNUSED)
{
	for (const struct example *each = examples; each < examples + COUNT_OF(examples); each++) {
		thread_id thread = new_thread("t");
		activity_id id = on_sockets(fake_wait(profile, each->frames, each->reason, each->resource),
					    each->sockets);

		spend(thread, id, 1000);
		analyse();
		if (idleness_judge(breakdown.idleness, thread, id) != each->verdict)
			fail_msg("%s in %s has verdict %d", each->reason, each->frames,
				 idleness_judge(breakdown.idleness, thread, id));
		assert_int_equal(breakdown_is_idle(&breakdown, thread), wait_is_idle(each->verdict));
	}
}

static enum frame_class class_of_generated(const char *name)
{
	struct frame frame = { .function = profile_add_string(profile, name), .flags = FRAME_JIT };

	return query_frame_class(query, profile_add_frame(profile, &frame));
}

static void the_names_in_perf_maps_show_whose_code_it_is(void **state UNUSED)
{
	assert_int_equal(class_of_generated("void shop.Cart.add(java.lang.String)"), FRAME_CLASS_OWN);
	assert_int_equal(class_of_generated("shop.Cart java.util.Queue.poll()"), FRAME_CLASS_SYSTEM);
	assert_int_equal(class_of_generated("void io.netty.Loop.run()"), FRAME_CLASS_LIBRARY);
	assert_int_equal(class_of_generated("Interpreter"), FRAME_CLASS_SYSTEM);
	assert_int_equal(class_of_generated("JS:* /srv/cart.js:10:3"), FRAME_CLASS_OWN);
	assert_int_equal(class_of_generated("JS:~emit node:events:467:44"), FRAME_CLASS_SYSTEM);
	assert_int_equal(class_of_generated("py::Cart.total:/srv/cart.py"), FRAME_CLASS_OWN);
	assert_int_equal(class_of_generated("py::Queue.get:/usr/lib/python3.12/queue.py"),
			 FRAME_CLASS_SYSTEM);
	assert_int_equal(class_of_generated("py::get:/usr/lib/python3/dist-packages/a.py"),
			 FRAME_CLASS_LIBRARY);
}

static void a_sleep_holds_up_a_thread_that_has_clients(void **state UNUSED)
{
	thread_id server = new_thread("server"), ticker = new_thread("ticker");
	activity_id sleep = fake_activity(profile, "main" SLEEP);

	for (int i = 0; i < 10; i++) {
		spend(server, fake_wait(profile, "main;accept", "accept4", "tcp listen :80"), 10);
		spend(server, sleep, 90);
		spend(ticker, sleep, 100);
	}
	analyse();
	assert_finding(0, FINDING_WAIT, "server * spends 90.0% of its time asleep in main.*");
	assert_int_equal(findings.list.count, 1);
}

static void a_read_of_a_disk_is_never_idle(void **state UNUSED)
{
	struct activity activity =
		*profile_activity(profile, fake_wait(profile, "main;read", "read", "/data"));

	activity.resource.kind = RESOURCE_DISK_FILE;
	spend(new_thread("reader"), profile_add_activity(profile, &activity), 3000);
	analyse();
	assert_finding(0, FINDING_HUNG, "*blocked in read on /data, in main.");
}

static void a_pool_may_take_turns_to_wait_for_work(void **state UNUSED)
{
	thread_id leader = new_thread("pool");
	activity_id accept = fake_wait(profile, THREAD "attend;accept", "accept4", "tcp listen :80");
	activity_id turn = fake_wait(profile, THREAD "attend;pthread_mutex_lock", "futex", "mutex m");
	activity_id save = fake_wait(profile, THREAD "attend;save;pthread_mutex_lock", "futex", "mutex m");

	spend(leader, accept, 3000);
	spend(new_thread("pool"), behind(turn, leader, accept, LINK_EXACT), 3000);
	spend(new_thread("pool"), turn, 3000);
	analyse();
	assert_int_equal(findings.list.count, 0);

	/* The same holder has leaked the lock, if it is work that wants it. */
	spend(new_thread("pool"), behind(save, leader, accept, LINK_EXACT), 3000);
	analyse();
	assert_finding(0, FINDING_HUNG, "*mutex m, in save*held by pool *waiting for a request*");
}

static void idleness_is_said_only_as_surely_as_it_is_known(void **state UNUSED)
{
	spend(new_thread("worker"), fake_activity(profile, THREAD "worker" COND, "futex"), 5000);
	analyse();
	assert_string_equal(findings.verdict, "The process is idle: its threads wait for work.");
	spend(new_thread("other"), fake_activity(profile, THREAD "worker;reserve" COND, "futex"), 5000);
	analyse();
	assert_true(text_glob("*that is a guess*other*in reserve*", findings.verdict));
	assert_false(findings.list.count || findings.stalls.count || findings.hung);
}

static void only_a_wait_that_lasts_to_the_end_is_hung(void **state UNUSED)
{
	thread_id thread = new_thread("saver");
	activity_id save = fake_wait(profile, "main;save;fsync", "fsync", "/data");
	activity_id work = fake_activity(profile, "main;work", NULL);

	spend(thread, work, 20000);
	spend(thread, save, 1000);
	analyse();
	assert_false(findings.hung);
	spend(thread, work, 10);
	spend(thread, save, 3000);
	analyse();
	assert_finding(0, FINDING_HUNG,
		       "saver * stuck for 3.00 s, since 21.0 s into the run: *fsync on /data*");
	spend(thread, work, 10);
	analyse();
	assert_false(findings.hung);
}

static thread_id run_loop(thread_id thread, int turns, int64_t busy_ms)
{
	while (turns--) {
		spend(thread, fake_activity(profile, "main;loop;epoll_wait", "epoll_wait"), 8);
		spend(thread, fake_activity(profile, "main;loop;render", NULL), busy_ms);
	}
	return thread;
}

static void a_long_turn_is_a_stall_however_long_the_run(void **state UNUSED)
{
	thread_id thread = run_loop(new_thread("loop"), 3000, 2);

	/* It has many stacks, and a brief wait is part of it. */
	for (int i = 0; i < 80; i++) {
		AUTO_FREE char *frames = xasprintf("main;loop;rehash;move%d", i % 8);

		spend(thread, fake_activity(profile, frames, i == 40 ? "mmap" : NULL), 10);
	}
	run_loop(thread, 3000, 2);
	analyse();
	assert_finding(0, FINDING_STALL,
		       "loop * stalled for 802 ms at 30.0 s *running in rehash, called from loop*");
	assert_finding(1, FINDING_CPU, "* in render, called from loop.");
	assert_int_equal(findings.stalls.items[0].start_us, 29998 * MS);
	assert_true(findings.stalls.items[0].turn && !findings.stalls.items[0].ongoing);
}

static void a_loop_that_has_not_come_back_is_stalled_so_far(void **state UNUSED)
{
	spend(run_loop(new_thread("loop"), 100, 2), fake_activity(profile, "main;loop;spin", NULL), 3000);
	analyse();
	assert_finding(0, FINDING_STALL, "* stalled for 3.00 s so far * in spin*");
	assert_int_equal(findings.list.count, 1);
}

static void one_long_job_stalls_a_server_but_not_a_worker(void **state UNUSED)
{
	activity_id waits[] = { fake_wait(profile, "main;accept", "accept4", "tcp listen :80"),
				fake_activity(profile, THREAD "worker" COND, "futex") };

	for (size_t i = 0; i < COUNT_OF(waits); i++) {
		thread_id thread = new_thread(i ? "worker" : "server");

		spend(thread, waits[i], 9000);
		spend(thread, fake_activity(profile, i ? "worker;job" : "main;job", NULL), 300);
		spend(thread, waits[i], 9000);
	}
	analyse();
	assert_finding(0, FINDING_STALL, "server * stalled for 300 ms *");
	assert_int_equal(findings.list.count, 1);
	assert_int_equal(findings.stalls.count, 2);
}

static void steady_work_is_no_stall(void **state UNUSED)
{
	thread_id batch = new_thread("batch");

	run_loop(new_thread("loop"), 10, 292);
	spend(batch, fake_activity(profile, "main;load;pread", "pread64"), 60);
	spend(batch, fake_activity(profile, "main;solve", NULL), 2880);
	spend(batch, fake_activity(profile, "main;save;fsync", "fsync"), 60);
	analyse();
	array_each(finding, &findings.list)
		assert_int_equal(finding->kind, FINDING_CPU);
	assert_int_equal(findings.list.count, 2);
	array_each(stall, &findings.stalls)
		assert_false(stall->turn && stall->thread == batch);
}

static void a_finding_follows_its_chain_and_marks_guesses(void **state UNUSED)
{
	thread_id server = new_thread("server"), flusher = new_thread("flusher");
	activity_id flush = fake_wait(profile, THREAD "flusher;flush;fsync", "fsync", "/journal");
	activity_id lock =
		behind(fake_wait(profile, "main;save;pthread_mutex_lock", "futex", "mutex journal"), flusher,
		       flush, LINK_EXACT);
	activity_id reply =
		on_sockets(fake_wait(profile, "main;call;recv", "recvfrom", TCP), SOCKET_AWAITS_REPLY);
	thread_id clients[] = { new_thread("client"), new_thread("client"), new_thread("client") };

	for (int i = 0; i < 20; i++) {
		for (size_t j = 0; j < COUNT_OF(clients); j++)
			spend(clients[j], behind(reply, server, lock, LINK_INFERRED), 50);
		spend(server, lock, 50);
		spend(flusher, flush, 50);
	}
	analyse();
	assert_finding(0, FINDING_WAIT,
		       "3 client threads spend 100% of their time waiting for a reply from " TCP
		       ", in call, *"
		       " is probably behind server *mutex journal, in save*"
		       " lock is held by flusher *fsync on /journal, in flush, called from flusher.");
	assert_finding(1, FINDING_CONTENTION, "server *");
	assert_int_equal(findings.list.count, 2);
}

static void a_holder_outside_the_profile_goes_by_its_command_line(void **state UNUSED)
{
	struct thread holder = { .serial = profile_external_serial(7), .pid = 7, .tid = 7 };

	holder.name = profile_add_string(profile, "sh");
	holder.cmdline = profile_add_string(profile, "sh backup.sh");

	activity_id wait = behind(fake_wait(profile, "main;flock", "flock", "flock /run/a"),
				  profile_add_thread(profile, &holder), 0, LINK_EXACT);

	spend(new_thread("job"), wait, 1000);
	analyse();
	assert_finding(0, FINDING_HUNG, "*held by sh backup.sh (process 7, not profiled).");
	assert_string_equal(wording_doing(&findings.wording, wait), "flock /run/a");
}

static void a_part_of_the_run_has_its_own_findings(void **state UNUSED)
{
	thread_id thread = run_loop(new_thread("loop"), 100, 2);
	struct total recent = { thread, fake_activity(profile, "main;loop;epoll_wait", "epoll_wait"),
				5000 * MS };

	spend(thread, fake_activity(profile, "main;loop;spin", NULL), 1000);
	spend(thread, recent.activity, 8000);
	analyse();
	assert_finding(0, FINDING_STALL, "*");
	findings_deinit(&findings);
	breakdown_deinit(&breakdown);
	breakdown_init_part(&breakdown, query, &recent, 1, 5000 * MS, 10000 * MS);
	findings_init(&findings, &breakdown);
	assert_false(findings.list.count || findings.stalls.count);
}

static void one_peer_makes_one_finding(void **state UNUSED)
{
	thread_id thread = new_thread("worker");
	activity_id reply = fake_wait(profile, "main;handle_request;query;recv", "recvfrom", TCP);
	activity_id closed = fake_wait(profile, "main;handle_request;query;recv", "recvfrom", "tcp");

	for (int i = 0; i < 50; i++) {
		spend(thread, on_sockets(reply, SOCKET_AWAITS_REPLY), 20);
		spend(thread, on_sockets(reply, SOCKET_OUTGOING), 10);
		spend(thread, on_sockets(closed, SOCKET_OTHER), 10);
	}
	analyse();
	assert_finding(0, FINDING_WAIT, "* 100% of its time waiting for a reply from " TCP "*");
	assert_int_equal(findings.list.count, 1);
}

/* The replies come about as fast as the wait that ends a turn, so only some of them end one. */
static void an_ordinary_request_is_no_stall(void **state UNUSED)
{
	thread_id thread = new_thread("worker");
	activity_id idle =
		on_sockets(fake_wait(profile, "main;accept", "accept4", "tcp listen :80"), SOCKET_LISTENING);
	activity_id reply =
		on_sockets(fake_wait(profile, "main;serve;recv", "recvfrom", TCP), SOCKET_AWAITS_REPLY);

	for (int i = 0; i < 20; i++) {
		for (int timeout = 0; timeout < 8; timeout++)
			spend(thread, idle, 100);
		for (int call = 0; call < 4; call++) {
			spend(thread, fake_activity(profile, "main;serve;parse", NULL), 5);
			spend(thread, fake_wait(profile, "main;serve;log", "write", "/log"), 1);
			spend(thread, reply, i == 10 && call < 3 ? 45 : 55);
		}
	}
	analyse();
	assert_finding(0, FINDING_WAIT, "*waiting for a reply*");
	array_each(finding, &findings.list)
		assert_int_not_equal(finding->kind, FINDING_STALL);
}

static void a_stall_goes_by_what_took_most_of_it(void **state UNUSED)
{
	thread_id thread = run_loop(new_thread("loop"), 100, 2);

	for (int i = 0; i < 16; i++) {
		spend(thread, fake_activity(profile, "main;loop;parse", NULL), i % 2 ? 17 : 11);
		spend(thread,
		      fake_activity(profile, i % 2 ? "main;loop;save;fsync" : "main;loop;mark;fsync",
				    "fsync"),
		      31);
	}
	run_loop(thread, 100, 2);
	analyse();
	assert_int_equal(query_class(query, findings.stalls.items[0].activity), CLASS_BLOCKING_IO);
}

static void a_brief_thread_stays_in_its_pool_however_much_it_runs(void **state UNUSED)
{
	for (int i = 0; i < 30; i++) {
		AUTO_FREE char *name = xasprintf("request-%d", i);
		thread_id thread = new_thread(name);

		spend(thread, fake_activity(profile, "main;handle_request;parse", NULL), i ? 1 : 20);
		spend(thread, fake_activity(profile, "main;handle_request;save;fsync", "fsync"), 30);
	}
	spend(new_thread("main"), fake_activity(profile, "main;pause", "pause"), 1000);
	analyse();
	assert_finding(0, FINDING_WAIT, "30 request-? threads *");
}

static void a_step_of_a_build_goes_by_its_file(void **state UNUSED)
{
	struct thread compiler = {
		.serial = 7, .pid = 7, .tid = 7, .ancestors = fake_stack(profile, "make")
	};

	compiler.name = profile_add_string(profile, "cc1");
	compiler.cmdline = profile_add_string(profile, "/usr/lib/gcc/cc1 -quiet parser.c -O2");
	spend(profile_add_thread(profile, &compiler), fake_activity(profile, "main;compile", NULL), 1000);
	analyse();
	assert_finding(0, FINDING_CPU, "cc1 parser.c (thread 7) spends *");
}

static void an_event_loop_is_idle_only_if_it_awaits_clients(void **state UNUSED)
{
	const char *frames = "main;asyncio.base_events.BaseEventLoop.run_forever;epoll_wait";
	activity_id wait = fake_wait(profile, frames, "epoll_wait", SET);
	thread_id thread = new_thread("loop");

	spend(thread, wait, 10);
	analyse();
	assert_true(text_glob("The threads look idle, but *", findings.verdict));
	spend(thread, on_sockets(wait, SOCKET_LISTENING), 1000);
	analyse();
	assert_true(text_glob("The process is idle*", findings.verdict));
	assert_true(text_glob("*asyncio*--tasks*", findings.advice));
}

static void a_script_function_keeps_its_line_and_drops_its_suffix(void **state UNUSED)
{
	label_id label = query_label(query, "app.cart (app.py:11)_[py]");

	assert_string_equal(wording_function(&findings.wording, label), "app.cart (app.py:11)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(waits_are_judged_by_evidence),
		TEST(the_names_in_perf_maps_show_whose_code_it_is),
		TEST(a_sleep_holds_up_a_thread_that_has_clients),
		TEST(a_read_of_a_disk_is_never_idle),
		TEST(a_pool_may_take_turns_to_wait_for_work),
		TEST(idleness_is_said_only_as_surely_as_it_is_known),
		TEST(only_a_wait_that_lasts_to_the_end_is_hung),
		TEST(a_long_turn_is_a_stall_however_long_the_run),
		TEST(a_loop_that_has_not_come_back_is_stalled_so_far),
		TEST(one_long_job_stalls_a_server_but_not_a_worker),
		TEST(steady_work_is_no_stall),
		TEST(a_finding_follows_its_chain_and_marks_guesses),
		TEST(a_holder_outside_the_profile_goes_by_its_command_line),
		TEST(a_part_of_the_run_has_its_own_findings),
		TEST(one_peer_makes_one_finding),
		TEST(an_ordinary_request_is_no_stall),
		TEST(a_stall_goes_by_what_took_most_of_it),
		TEST(a_brief_thread_stays_in_its_pool_however_much_it_runs),
		TEST(a_step_of_a_build_goes_by_its_file),
		TEST(an_event_loop_is_idle_only_if_it_awaits_clients),
		TEST(a_script_function_keeps_its_line_and_drops_its_suffix),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

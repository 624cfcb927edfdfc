/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The query, and the trees, function tables, stalls and classes of waits that are seen through it. */
#include "analysis/command_name.h"
#include "analysis/functions.h"
#include "analysis/stalls.h"
#include "analysis/tree.h"
#include "arch/syscalls.h"
#include "base/random.h"
#include "lib/fake_profile.h"

enum { MS = 1000 };

static const struct query_options plain;

/* Each test has an empty profile, a query of it without filters, and an empty list of stalls. */
static struct profile *profile;
static struct query *query;
static stall_list stalls;

static int set_up(void **state UNUSED)
{
	profile = profile_create();
	query = query_create(profile, &plain);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	array_deinit(&stalls);
	query_destroy(query);
	profile_destroy(profile);
	return 0;
}

static void assert_shortened(const char *cmdline, const char *wanted)
{
	AUTO_FREE char *text = command_name_shorten(cmdline);

	assert_string_equal(text, wanted);
}

static void commands_keep_their_program_and_subject(void **state UNUSED)
{
	assert_shortened("/usr/bin/make -j 2 V=1 check", "make check");
	assert_shortened("make -j2", "make");
	assert_shortened("/bin/bash ./scripts/build.sh --fast", "bash build.sh");
	assert_shortened("/bin/sh -c gcc -O2 -c a.c", "sh -c gcc a.c");
	assert_shortened("/bin/bash -c echo \"  CC \" a.o;base=`echo a.o | sed 's|o$||'`;"
			 "\\\ngcc -c -o a.o a.c && mv b c",
			 "bash -c gcc a.c");
	assert_shortened("sh -ec cd doc && LANG=C make html", "sh -ec make html");
	assert_shortened("sh -c echo done", "sh -c");
	assert_shortened("sed s|[^/]*$|.deps/&|", "sed");
	assert_shortened("ssh -c aes128-ctr", "ssh aes128-ctr");
	assert_shortened("gcc -include config.h -MT a.o -c -o a.o ../src/a.c", "gcc a.c");
	assert_shortened("/usr/lib/gcc/cc1 -quiet -I . src/a.c -dumpbase a.c -o /tmp/ccAb12Cd.s", "cc1 a.c");
	assert_shortened("as --64 -o src/a.o /tmp/ccAb12Cd.s", "as a.o");
	assert_shortened("/usr/bin/ld -plugin /usr/lib/lto.so -o app a.o b.o", "ld app");
	assert_shortened("rustc --edition 2021 --crate-name serde src/lib.rs", "rustc serde");
	assert_shortened("java -Xmx1g -cp lib -jar /srv/app.jar", "java app.jar");
	assert_shortened("python3 -m pytest -q", "python3 pytest");
	assert_shortened("postgres: ann shop [local] UPDATE", "postgres: ann shop [local] UPDATE");
	assert_shortened(" ", " ");
}

static void groups_make_the_roots(void **state UNUSED)
{
	struct thread thread = *profile_thread(profile, fake_thread(profile, "w;\n\xff", 7));

	thread.cmdline = profile_add_string(profile, "/bin/cc -c a.c");
	thread.ancestors = fake_stack(profile, "make all;/bin/sh b.sh");
	fake_time(profile, profile_add_thread(profile, &thread), fake_activity(profile, "f", NULL), 0, 5);
	fake_assert_folded(profile, &plain, "w:??;f 5\n");
	fake_assert_folded(profile, &(struct query_options){ .group = GROUP_THREAD }, "w:?\?-7;f 5\n");
	fake_assert_folded(profile, &(struct query_options){ .group = GROUP_PROCESS }, "app-100;w:??;f 5\n");
	fake_assert_folded(profile, &(struct query_options){ .group = GROUP_CMDLINE },
			   "/bin/cc -c a.c;f 5\n");
	fake_assert_folded(profile, &(struct query_options){ .group = GROUP_TREE },
			   "make all;sh b.sh;cc a.c;f 5\n");
	fake_assert_folded(profile, &(struct query_options){ .group = GROUP_NONE }, "f 5\n");
}

static void add_recursion(void)
{
	thread_id thread = fake_thread(profile, "main", 1);

	fake_time(profile, thread, fake_activity(profile, "main;walk;walk;walk", NULL), 0, 10);
	fake_time(profile, thread, fake_activity(profile, "main;walk;load", "read"), 10, 4);
	fake_time(profile, thread, fake_activity(profile, "main;walk;lock", "futex"), 14, 5);
	fake_time(profile, thread, fake_activity(profile, "main;walk;walk;load", "read"), 19, 3);
}

static struct functions *all_functions(void)
{
	struct functions *functions = functions_create(query);

	table_each(const struct total, total, &profile->totals)
		functions_add(functions, total->thread, total->activity, total->us);
	return functions;
}

/* The list has the functions in the order in which they were met, each stack's innermost first. */
static void recursion_counts_once(void **state UNUSED)
{

	add_recursion();

	struct functions *functions = all_functions();
	const struct function *list = functions_list(functions)->items;

	assert_int_equal(functions_list(functions)->count, 4);
	assert_string_equal(query_text(query, list[0].label), "walk");
	assert_int_equal(list[0].self_us, 10);
	assert_int_equal(list[0].total_us, 22);
	assert_int_equal(list[0].total_running_us, 10);
	assert_string_equal(query_text(query, list[0].main_wait), "[wait:read]");
	assert_int_equal(list[0].main_wait_us, 7);
	assert_string_equal(query_text(query, list[2].label), "load");
	assert_int_equal(list[2].self_us, 7);
	assert_int_equal(list[2].self_running_us, 0);
	functions_destroy(functions);
}

static void an_inverted_tree_starts_at_the_leaves(void **state UNUSED)
{
	struct tree *tree = tree_create(query, TREE_INVERTED | TREE_BY_TIME);
	size_t count;

	add_recursion();
	tree_add_totals(tree);

	const struct tree_node *leaves = tree_children(tree, tree_root(tree), &count);

	assert_int_equal(count, 3);
	assert_string_equal(query_text(query, leaves[0].step.label), "walk");
	assert_int_equal(category_main(leaves[0].category_us), CATEGORY_RUNNING);
	assert_int_equal(leaves[1].category_us[CATEGORY_IO], 7);
	assert_int_equal(leaves[2].category_us[CATEGORY_LOCK], 5);
	assert_int_equal(tree_child(tree, &leaves[1], query_label(query, "load"))->us, 7);
	assert_null(tree_child(tree, &leaves[1], query_label(query, "lock")));
	tree_destroy(tree);
}

static void assert_tree_adds_up(unsigned flags)
{
	struct tree *tree = tree_create(query, flags);

	tree_add_totals(tree);
	assert_int_equal(tree_root(tree)->us, query_total_us(query));
	for (const struct tree_node *node = tree_root(tree); node; node = tree_next(tree, node, true)) {
		size_t count;
		const struct tree_node *children = tree_children(tree, node, &count);
		int64_t us = node->ending_us;

		for (size_t i = 0; i < count; i++)
			us += children[i].us;
		assert_int_equal(us, node->us);
	}
	tree_destroy(tree);
}

static void assert_functions_add_up(void)
{
	struct functions *functions = all_functions();
	int64_t self_us = 0, all_us = query_total_us(query);
	const function_list *list = functions_list(functions);

	array_each(function, list) {
		assert_in_range(function->total_us, function->self_us, all_us);
		self_us += function->self_us;
	}
	assert_int_equal(self_us, all_us);
	functions_destroy(functions);
}

static void every_query_has_the_same_total(void **state UNUSED)
{
	span_list latest = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 3000; i++)
		fake_random_span(profile, &seed, &latest);
	for (enum group_key group = GROUP_NAME; group <= GROUP_NONE; group++) {
		struct query_options options = {
			.group = group, .lines = group & 1, .blame = group & 2, .kernel = true
		};

		query_destroy(query);
		query = query_create(profile, &options);
		assert_int_equal(query_total_us(query), profile_total_us(profile));
		assert_tree_adds_up(0);
		assert_tree_adds_up(TREE_INVERTED);
		assert_functions_add_up();
	}
	array_deinit(&latest);
}

static void find_stalls(void)
{
	struct idleness *idleness = idleness_create(query);

	stalls_find(query, idleness, 0, 100, &stalls);
	idleness_destroy(idleness);
}

static void idle_workers_do_not_crowd_out_a_stall(void **state UNUSED)
{
	activity_id idle = fake_activity(profile, "loop;next_job", "epoll_wait");
	activity_id work = fake_activity(profile, "loop;serve", NULL);
	activity_id slow = fake_activity(profile, "loop;serve;ask_backend;await_reply", "poll");

	for (uint32_t tid = 1; tid <= 50; tid++) {
		thread_id thread = fake_thread(profile, "worker", tid);
		int64_t now_us = fake_time(profile, thread, idle, 0, 9000 * MS);

		now_us = fake_time(profile, thread, work, now_us, MS);
		now_us = fake_time(profile, thread, slow, now_us, tid == 20 ? 600 * MS : MS);
		fake_time(profile, thread, idle, now_us, 5000 * MS);
	}
	find_stalls();
	assert_int_equal(stalls.count, 4);
	assert_int_equal(profile_thread(profile, stalls.items[0].thread)->tid, 20);
	assert_int_equal(stalls.items[0].start_us, 9001 * MS);
	assert_int_equal(stalls.items[0].length_us, 600 * MS);
	assert_false(stalls.items[0].idle || stalls.items[0].ongoing);
	assert_true(stalls.items[3].idle);
}

static void min_wait_keeps_all_of_a_long_wait_and_nothing_else(void **state UNUSED)
{
	thread_id thread = fake_thread(profile, "t", 1);
	int64_t now_us = 0;

	profile->min_wait_us = 400 * MS;
	for (int i = 0; i < 5; i++)
		now_us =
			fake_time(profile, thread, fake_activity(profile, "often", "poll"), now_us, 399 * MS);
	now_us = fake_time(profile, thread, fake_activity(profile, "once", "fsync"), now_us, 600 * MS);
	fake_time(profile, thread, fake_activity(profile, "busy", NULL), now_us, 900 * MS);
	fake_assert_folded(profile, &plain, "t;once;[wait:fsync] 600000\n");
	find_stalls();
	assert_int_equal(stalls.count, 1);
	assert_false(stalls.items[0].idle || stalls.items[0].ongoing);
}

/* clang-format off */
static const struct example {
	const char *frames, *reason, *resource;
	enum activity_class class;
} examples[] = {
	{ "main;save", "futex", "mutex journal", CLASS_LOCK },
	{ "main;save;pthread_rwlock_wrlock", "futex", NULL, CLASS_LOCK },
	{ "main;pthread_cond_wait;__pthread_mutex_cond_lock", "futex", NULL, CLASS_LOCK },
	{ "main;LWLockAcquire;sem_wait", "futex", "semaphore 0x10", CLASS_LOCK },
	{ "main;LockAcquire;WaitLatch", "epoll_wait", "any of pipe, signalfd", CLASS_LOCK },
	{ "main;save", "flock", NULL, CLASS_LOCK },
	{ "main;take;sem_wait", "futex", "semaphore jobs", CLASS_EVENT },
	{ "main;take;pthread_cond_wait", "futex_time64", "condvar jobs", CLASS_EVENT },
	{ "main;PyThread_acquire_lock_timed;sem_wait", "futex", NULL, CLASS_EVENT },
	{ "main;block;Locker;sem_wait", "futex", NULL, CLASS_EVENT },
	{ "[app+0x10];[app+0x20]", "futex", NULL, CLASS_LOCK },
	{ "[app+0x10];syscall", "futex", "futex 0x10", CLASS_LOCK },
	{ "[app+0x10];[app+0x20]", "futex", "condvar 0x10", CLASS_EVENT },
	{ "main;std::thread::park;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "runtime.stopm;runtime.notesleep;runtime.futex", "futex", NULL, CLASS_EVENT },
	{ "runtime.sysmon;runtime.notetsleep", "futex", NULL, CLASS_EVENT },
	{ "work;std::__atomic_wait_address;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "call_rcu_thread;qemu_event_wait;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "work;absl::CondVar::WaitCommon;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "work;QWaitCondition::wait;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "work;QSemaphore::acquire;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "work;folly::Baton::wait;syscall", "futex", "futex 0x10", CLASS_EVENT },
	{ "main;spin_lock;usleep", "clock_nanosleep", NULL, CLASS_SUSPENDED },
	{ "main;pthread_join", "futex", NULL, CLASS_CHILD },
	{ "main", "rt_sigsuspend", "child (any)", CLASS_CHILD },
	{ "main;save", "fsync", "/data", CLASS_BLOCKING_IO },
	{ "main;ask", "recvfrom", "tcp 10.0.0.1:80", CLASS_INPUT },
	{ "main;loop", "select", "any of pipe, tcp 10.0.0.1:80", CLASS_INPUT },
	{ "main;loop", "select", "any of eventfd, pipe", CLASS_INPUT },
	{ "main;loop", "accept4", "tcp listen :80", CLASS_LISTEN },
	{ "main.loop;runtime.selectgo;runtime.gopark", "select", NULL, CLASS_EVENT },
	{ "main.loop", "chan receive", NULL, CLASS_EVENT },
	{ "main.put;runtime.gopark", "chan send", NULL, CLASS_SUSPENDED },
	{ "main.ask;runtime.gopark", "IO wait", NULL, CLASS_INPUT },
	{ "main.save;runtime.gopark", "sync.RWMutex.RLock", NULL, CLASS_LOCK },
};
/* clang-format on */

static void known_waits_get_their_class(void **state UNUSED)
{
	for (const struct example *each = examples; each < examples + COUNT_OF(examples); each++) {
		activity_id id = fake_wait(profile, each->frames, each->reason, each->resource);

		if (classify_activity(profile, profile_activity(profile, id)) != each->class)
			fail_msg("%s in %s is not of class %d", each->reason, each->frames, each->class);
	}
}

static void a_parked_task_makes_no_system_call(void **state UNUSED)
{
	struct activity activity = *profile_activity(profile, fake_wait(profile, "loop", "select", NULL));

	assert_int_equal(classify_activity(profile, &activity), CLASS_INPUT);
	activity.flags = ACTIVITY_PARKED;
	assert_int_equal(classify_activity(profile, &activity), CLASS_EVENT);
}

static void add_waiter(activity_id wait)
{
	fake_time(profile, fake_thread(profile, "t", profile->threads.count), wait, 0, 10);
}

/* Mixes the examples' parts with every system call.  Each wait is its thread's only one, so it looks idle. */
static void a_lock_is_never_idle(void **state UNUSED)
{
	size_t locks = 0, idle = 0;
	uint64_t seed = 1;

	for (const struct syscall_traits *syscall = syscall_table; syscall->name; syscall++) {
		for (size_t i = 0; i < COUNT_OF(examples); i++) {
			const char *reason = examples[random_below(&seed, COUNT_OF(examples))].reason;
			const char *resource = examples[random_below(&seed, COUNT_OF(examples))].resource;

			add_waiter(fake_wait(profile, examples[i].frames, syscall->name, resource));
			add_waiter(fake_wait(profile, examples[i].frames, reason, resource));
		}
	}

	struct idleness *idleness = idleness_create(query);

	table_each(const struct total, total, &profile->totals) {
		bool is_lock = query_category(query, total->activity) == CATEGORY_LOCK;
		bool is_idle = wait_is_idle(idleness_judge(idleness, total->thread, total->activity));

		assert_false(is_lock && is_idle);
		locks += is_lock;
		idle += is_idle;
	}
	assert_true(locks > 100 && idle > 100);
	idleness_destroy(idleness);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(commands_keep_their_program_and_subject),
		TEST(groups_make_the_roots),
		TEST(recursion_counts_once),
		TEST(an_inverted_tree_starts_at_the_leaves),
		TEST(every_query_has_the_same_total),
		TEST(idle_workers_do_not_crowd_out_a_stall),
		TEST(min_wait_keeps_all_of_a_long_wait_and_nothing_else),
		TEST(known_waits_get_their_class),
		TEST(a_parked_task_makes_no_system_call),
		TEST(a_lock_is_never_idle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

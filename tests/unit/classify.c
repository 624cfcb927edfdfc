/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The class of a wait, and that its colour and its idleness agree. */
#include "analysis/idleness.h"
#include "arch/syscalls.h"
#include "base/random.h"
#include "lib/reading.h"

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
	{ "main;spin_lock;usleep", "clock_nanosleep", NULL, CLASS_SUSPENDED },
	{ "main;pthread_join", "futex", NULL, CLASS_CHILD },
	{ "main", "rt_sigsuspend", "child (any)", CLASS_CHILD },
	{ "main;save", "fsync", "/data", CLASS_BLOCKING_IO },
	{ "main;ask", "recvfrom", "tcp 10.0.0.1:80", CLASS_INPUT },
	{ "main;loop", "select", "any of pipe, tcp 10.0.0.1:80", CLASS_INPUT },
	{ "main;loop", "select", "any of eventfd, pipe", CLASS_LISTEN },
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
		activity_id id = blocked(each->frames, each->reason, each->resource);

		if (classify_activity(profile, profile_activity(profile, id)) != each->class)
			fail_msg("%s in %s is not of class %d", each->reason, each->frames, each->class);
	}
}

static void a_parked_task_makes_no_system_call(void **state UNUSED)
{
	struct activity activity = *profile_activity(profile, blocked("loop", "select", NULL));

	assert_int_equal(classify_activity(profile, &activity), CLASS_INPUT);
	activity.flags = ACTIVITY_PARKED;
	assert_int_equal(classify_activity(profile, &activity), CLASS_EVENT);
}

/* Mixes the examples' parts with every system call.  Each wait is its thread's only one, so it looks idle. */
static void a_lock_is_never_idle(void **state UNUSED)
{
	struct query *query = query_create(profile, &options);
	size_t locks = 0, idle = 0;
	uint64_t seed = 1;

	for (const struct syscall_traits *syscall = syscall_table; syscall->name; syscall++) {
		for (size_t i = 0; i < COUNT_OF(examples); i++) {
			const char *reason = examples[random_below(&seed, COUNT_OF(examples))].reason;
			const char *resource = examples[random_below(&seed, COUNT_OF(examples))].resource;

			spend(thread_named("t"), blocked(examples[i].frames, syscall->name, resource), 1, 10);
			spend(thread_named("t"), blocked(examples[i].frames, reason, resource), 1, 10);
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
	query_destroy(query);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(known_waits_get_their_class, begin, end),
		cmocka_unit_test_setup_teardown(a_parked_task_makes_no_system_call, begin, end),
		cmocka_unit_test_setup_teardown(a_lock_is_never_idle, begin, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * waits/probe/futex.h and waits/probe/owner_poll.h on imitated memory, for the C libraries that a test
 * machine does not have.  tests/waits/locks.sh tries real ones.
 */
#include <linux/futex.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/random.h"
#include "waits/futex_caller.h"
#include "waits/probe/owner_poll.h"

enum { MARGIN = 16, OBJECT_WORDS = 12, OWNER = 4321 };
enum { WAIT = FUTEX_WAIT_PRIVATE, BITSET = FUTEX_WAIT_BITSET_PRIVATE };

#define LIBC "/usr/lib/libc.so.6"

static _Alignas(8) uint32_t memory[MARGIN + OBJECT_WORDS + MARGIN];

static struct futex inspect_at(const uint32_t *word, uint64_t operation, unsigned word_size)
{
	struct syscall call = { .args = { (uintptr_t)word, operation, *word } };
	struct futex futex;

	if (word_size == 4 && !arch_compat())
		skip();
	assert_true(futex_inspect(&futex, getpid(), &call, word_size == 4 ? arch_compat() : arch_native()));
	return futex;
}

static void layouts_of_every_age_are_told_apart(void **state UNUSED)
{
	static const struct {
		enum resource_kind kind;
		pid_t owner;
		unsigned word_size, futex_index, operation;
		uint32_t words[OBJECT_WORDS];
	} cases[] = {
		{ RESOURCE_MUTEX, OWNER, 8, 0, WAIT, { 2, 0, OWNER, 1, 512 } },
		{ RESOURCE_MUTEX, OWNER, 4, 0, WAIT, { 2, 3, OWNER, 1, 1 } },
		/* with a priority ceiling */
		{ RESOURCE_MUTEX, OWNER, 8, 0, WAIT, { 5 << 19 | 2, 1, OWNER, 1, 64 } },
		/* malloc's arena, whose third word is a flag */
		{ RESOURCE_FUTEX, 0, 8, 0, WAIT, { 2, 0, 1 } },
		/* glibc 2.17, 2.31 and 2.41 */
		{ RESOURCE_CONDVAR, 0, 8, 1, WAIT, { 0, 7, 4, 0, 3, 0, 3, 0, 0x601040, 0, 2 } },
		{ RESOURCE_CONDVAR, 0, 8, 11, WAIT, { 9, 0, 3, 0, 0, 2, 0, 0, 4, 8 } },
		{ RESOURCE_CONDVAR, 0, 8, 9, BITSET, { 9, 0, 3, 0, 0, 0, 4, 8, 3, 2 } },
		{ RESOURCE_CONDVAR, 0, 8, 8, BITSET, { 2, 0, 0, 0, 0, 0, 0, 8 } },
		/* glibc 2.31 and 2.41, after three waits that timed out */
		{ RESOURCE_CONDVAR, 0, 8, 10, BITSET, { 8, 0, 0, 0, 2, 0, -3U, 0, 0, 8 } },
		{ RESOURCE_CONDVAR, 0, 8, 8, BITSET, { 8, 0, 0, 0, -3U, 0, 0, 8 } },
		/* the algorithm of 2.41 in the layout before it */
		{ RESOURCE_CONDVAR, 0, 8, 11, BITSET, { 7, 0, 0, 0, 0, 0, 1, 0, 8, 16 } },
		{ RESOURCE_RWLOCK, OWNER, 8, 3, WAIT, { 0, 0, 4, 5, 1, 1, OWNER } },
		{ RESOURCE_RWLOCK, OWNER, 8, 2, WAIT, { 11, 0, 3, 1, 0, 0, OWNER } },
		{ RESOURCE_RWLOCK, OWNER, 4, 3, WAIT, { 3, 0, 1, 3, 0, 0, 0, OWNER } },
		{ RESOURCE_BARRIER, 0, 8, 1, WAIT, { 7, 6, 3, 0, 6 } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint32_t *object = memcpy(memory + MARGIN, cases[i].words, sizeof(cases[i].words));
		struct futex futex =
			inspect_at(object + cases[i].futex_index, cases[i].operation, cases[i].word_size);

		if (futex.kind != cases[i].kind || futex.owner != cases[i].owner ||
		    futex.object != (uintptr_t)object)
			fail_msg("case %zu is a %s of %d", i, resource_kind_name(futex.kind), futex.owner);
	}
}

static void noise_has_no_owner(void **state UNUSED)
{
	uint32_t noise[COUNT_OF(memory)];
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		for (size_t i = 0; i < COUNT_OF(noise); i++)
			noise[i] = (uint32_t)random_next(&seed);
		noise[MARGIN] = 2;
		assert_int_equal(inspect_at(noise + MARGIN, WAIT, 8).owner, 0);
	}
}

static void pointers_into_the_heap_are_no_condvar(void **state UNUSED)
{
	const uint64_t heap = 0x563a18000000;
	const uint64_t structs[][5] = { { heap + 0x900, heap + 0x700, heap + 0x100, 0, heap + 0x500 },
					{ heap + 0x900, heap + 0x700, 0, heap + 0x300, heap + 0x500 } };
	_Alignas(8) uint32_t words[COUNT_OF(memory)] = { 0 };

	for (size_t i = 0; i < COUNT_OF(structs); i++) {
		memcpy((char *)(words + MARGIN) - sizeof(*structs), structs[i], sizeof(*structs));
		assert_int_equal(inspect_at(words + MARGIN, WAIT, 8).kind, RESOURCE_FUTEX);
	}
}

static void a_mutex_is_read_at_the_start_of_a_mapping(void **state UNUSED)
{
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint32_t *mutex = memcpy(pages + page, (uint32_t[]){ 2, 0, OWNER, 1 }, 4 * sizeof(uint32_t));

	assert_int_equal(mprotect(pages, page, PROT_NONE), 0);
	assert_int_equal(inspect_at(mutex, WAIT, 8).owner, OWNER);
	munmap(pages, 2 * page);
}

static void an_unowned_mutex_gains_an_owner_only_if_all_fits(void **state UNUSED)
{
	uint32_t lock[COUNT_OF(memory)] = { [MARGIN] = 2 };
	struct futex futex = inspect_at(lock + MARGIN, WAIT, 8);
	pid_t owner;

	assert_int_equal(futex.proof, FUTEX_PROOF_UNOWNED);
	lock[MARGIN + 2] = OWNER;
	assert_true(futex_read_owner(&futex, getpid(), &owner));
	assert_int_equal(owner, 0);
	lock[MARGIN + 3] = 1;
	assert_true(futex_read_owner(&futex, getpid(), &owner));
	assert_int_equal(owner, OWNER);
}

static void stacks_tell_who_made_the_syscall(void **state UNUSED)
{
	const struct futex_frame narrow[] = { { "__kernel_vsyscall", "[vdso]" },
					      { "pthread_cond_wait", LIBC } };
	const struct futex_frame inlined[] = { { "spin_or_sleep", "/bin/app" }, { "start_thread", LIBC } };
	const struct futex_frame rust[] = { { "syscall", LIBC },
					    { "std::sys::Mutex::lock_contended", "/bin/app" } };
	const struct futex_frame stream[] = { { "__lll_lock_wait_private", LIBC },
					      { "my_sem_wait", "/bin/app" } };

	assert_int_equal(futex_caller_classify(narrow, 2).kind, RESOURCE_CONDVAR);
	assert_false(futex_caller_classify(narrow, 2).outside_libc);
	assert_true(futex_caller_classify(inlined, 2).outside_libc);
	assert_true(futex_caller_classify(rust, 2).outside_libc);
	assert_int_equal(futex_caller_classify(rust, 2).kind, RESOURCE_MUTEX);
	assert_int_equal(
		futex_caller_classify(&(struct futex_frame){ "<std::sys::Condvar>::wait", "" }, 1).kind,
		RESOURCE_CONDVAR);
	assert_int_equal(futex_caller_classify(stream, 2).kind, RESOURCE_FUTEX);
}

/* Returns how many locks were read.  The readings replace the earlier ones. */
static size_t read_tick(struct owner_poll *poll, struct owner_readings **readings)
{
	while (owner_poll_next(poll, false, &(bool){ false }))
		continue;
	free(*readings);
	*readings = owner_poll_end_tick(poll);
	return *readings ? (*readings)->count : 0;
}

static void polling_ends_unless_a_new_waiter_came(void **state UNUSED)
{
	uint32_t owner = OWNER;
	struct futex futex = { .kind = RESOURCE_MUTEX, .owner_address = (uintptr_t)&owner };
	AUTO_FREE struct owner_readings *readings = NULL;
	struct owner_poll poll;

	owner_poll_init(&poll);
	for (int i = 0; i < 10000; i++)
		owner_poll_add(&poll, getpid(), getpid(), &futex);
	assert_int_equal(read_tick(&poll, &readings), 0);
	assert_int_equal(read_tick(&poll, &readings), 1);
	assert_int_equal(readings->items[0].owner, OWNER);

	owner_poll_add(&poll, getpid(), getpid(), &futex);
	owner_poll_drop(&poll, readings->items, readings->count);
	read_tick(&poll, &readings);
	assert_int_equal(read_tick(&poll, &readings), 1);

	owner_poll_drop(&poll, readings->items, readings->count);
	read_tick(&poll, &readings);
	assert_int_equal(read_tick(&poll, &readings), 0);
	owner_poll_deinit(&poll);
}

static size_t count_held(struct owner_poll *poll, enum snapshot_origin origin)
{
	unsigned char bytes[sizeof(struct held_locks)];
	struct snapshot snapshot = { getpid(), OWNER, origin, .bytes = bytes };

	owner_poll_attach_held(poll, &snapshot);
	return owner_poll_held(&snapshot).count;
}

static void a_snapshot_holds_a_lock_only_if_it_is_read_so_meanwhile(void **state UNUSED)
{
	uint32_t owner = OWNER;
	struct owner_poll poll;

	owner_poll_init(&poll);
	owner_poll_add(&poll, getpid(), getpid(),
		       &(struct futex){
			       .kind = RESOURCE_MUTEX, .owner_address = (uintptr_t)&owner, .owner = OWNER });
	assert_int_equal(count_held(&poll, SNAPSHOT_BLOCKED), 1);
	assert_int_equal(count_held(&poll, SNAPSHOT_PERF), 0);
	owner++;
	assert_int_equal(count_held(&poll, SNAPSHOT_INTERRUPTED), 0);
	owner_poll_deinit(&poll);
}

static void many_locks_take_turns(void **state UNUSED)
{
	uint32_t owners[3 * OWNER_POLL_READS_PER_TICK];
	bool seen[COUNT_OF(owners)] = { 0 };
	AUTO_FREE struct owner_readings *readings = NULL;
	struct owner_poll poll;

	owner_poll_init(&poll);
	for (uint32_t i = 0; i < COUNT_OF(owners); i++) {
		owners[i] = i;
		owner_poll_add(
			&poll, getpid(), getpid(),
			&(struct futex){ .kind = RESOURCE_MUTEX, .owner_address = (uintptr_t)&owners[i] });
	}
	read_tick(&poll, &readings);
	for (int tick = 0; tick < 3; tick++) {
		assert_int_equal(read_tick(&poll, &readings), OWNER_POLL_READS_PER_TICK);
		for (size_t i = 0; i < readings->count; i++)
			seen[readings->items[i].owner] = true;
	}
	assert_null(memchr(seen, false, sizeof(seen)));
	owner_poll_deinit(&poll);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_of_every_age_are_told_apart),
		cmocka_unit_test(noise_has_no_owner),
		cmocka_unit_test(pointers_into_the_heap_are_no_condvar),
		cmocka_unit_test(a_mutex_is_read_at_the_start_of_a_mapping),
		cmocka_unit_test(an_unowned_mutex_gains_an_owner_only_if_all_fits),
		cmocka_unit_test(stacks_tell_who_made_the_syscall),
		cmocka_unit_test(polling_ends_unless_a_new_waiter_came),
		cmocka_unit_test(a_snapshot_holds_a_lock_only_if_it_is_read_so_meanwhile),
		cmocka_unit_test(many_locks_take_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

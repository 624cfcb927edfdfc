/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memory_read_scattered, on this process's own memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/random.h"
#include "lib/unit.h"
#include "process/memory.h"

enum { READS = 1500, MAX_SIZE = 32 };

/* More reads than one call takes, some empty, some unreadable and some readable only in part. */
static void each_read_succeeds_or_fails_by_itself(void **state UNUSED)
{
	static struct scatter_read reads[READS];
	static unsigned char buffers[READS][MAX_SIZE];
	size_t page = (size_t)getpagesize();
	unsigned char *memory =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t seed = 1, end = (uintptr_t)memory + page;

	assert_true(memory != MAP_FAILED);
	assert_int_equal(munmap(memory + page, page), 0);
	for (size_t i = 0; i < page; i++)
		memory[i] = (unsigned char)random_next(&seed);
	for (size_t i = 0; i < READS; i++) {
		uint64_t back = random_below(&seed, i < READS / 2 ? 2 * MAX_SIZE : page);

		reads[i] = (struct scatter_read){ end - back, buffers[i], random_below(&seed, MAX_SIZE) };
	}

	memory_read_scattered(getpid(), reads, READS);
	for (size_t i = 0; i < READS; i++) {
		assert_int_equal(reads[i].done, reads[i].address + reads[i].size <= end);
		if (reads[i].done && reads[i].size)
			assert_memory_equal(buffers[i], memory + (reads[i].address - (uintptr_t)memory),
					    reads[i].size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_read_succeeds_or_fails_by_itself) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

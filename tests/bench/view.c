/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * How long the live view takes to answer a key, with 10,000 threads and with 100,000 distinct
 * stacks: the CPU time from the key to a finished screen of 200 by 50.  Each key follows
 * a refresh, so no other view has anything ready.  A key may also have to wait for a refresh,
 * which is timed apart.  Fails if either takes over 50 ms.
 */
#include "../unit/lib/view_fixture.h"
#include "base/clock.h"
#include "base/random.h"

enum { LIMIT_MS = 50, ROUNDS = 3, FUNCTIONS = 5000, TRUNK_DEPTH = 10, BRANCH_DEPTH = 15 };

static const struct script {
	const char *name, *before, *key, *undo;
} scripts[] = {
	{ "move", "1", "Down", "Up" },
	{ "sort", "1", "s", "1" },
	{ "filter", "1 /", "7", "Esc" },
	{ "last seconds", "1", "t", "t" },
	{ "lines", "1", "l", "l" },
	{ "all frames", "1", "a", "a" },
	{ "callers", "1", "Enter", "Esc" },
	{ "to threads", "1", "2", "2" },
	{ "a thread's stacks", "2", "Enter", "Esc Esc" },
	{ "to the tree", "2", "3", "3" },
	{ "bottom-up", "3", "b", "b" },
	{ "to waits", "2", "4", "4" },
	{ "a wait's stacks", "4", "Enter", "Esc" },
	{ "to the flame graph", "2", "5", "5" },
	{ "zoom", "5 Up", "Enter", "Esc Home" },
	{ "invert", "5", "b", "b" },
};

/* Stacks share their outer frames, and then branch three ways at each level.  A quarter end in a wait. */
static struct activity make_activity(uint64_t *seed)
{
	char frames[1024];
	size_t length = 0, function = 0;
	bool waits = random_below(seed, 4) == 0;

	for (int depth = 0; depth < TRUNK_DEPTH + BRANCH_DEPTH; depth++) {
		function = (function * 3 + 1 + (depth < TRUNK_DEPTH ? 0 : random_below(seed, 3))) % FUNCTIONS;
		length +=
			(size_t)snprintf(frames + length, sizeof(frames) - length, "function_%zu;", function);
	}
	snprintf(frames + length, sizeof(frames) - length, "libc:%s", waits ? "read" : "memcpy");
	return fixture_activity(frames, waits ? "read" : NULL, waits ? "pipe" : NULL);
}

static void fill(uint32_t threads, uint32_t stacks)
{
	uint64_t seed = 1;
	char name[32];

	for (uint32_t i = 0; i < threads; i++) {
		snprintf(name, sizeof(name), "worker-%u", i);
		fixture_add_thread(name);
	}
	for (uint32_t i = 0; fixture.profile->activities.count <= stacks; i++) {
		int64_t slot_us = 20 * US_PER_MS;

		fixture_add_time(1 + i % threads, make_activity(&seed), i / threads * slot_us,
				 1 + (int64_t)random_below(&seed, (uint64_t)slot_us));
	}
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

/* Without a key, times a refresh. */
static double time_ms(const char *key)
{
	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (key)
		fixture_press_one(key);
	else
		ui_refresh(fixture.ui);
	fixture_draw();
	return (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / NS_PER_MS;
}

/* Prints the median times of a key and of the refresh before it, and returns the greater. */
static double time_script(const struct script *script)
{
	double refresh_ms[ROUNDS], key_ms[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		fixture_press(script->before);
		refresh_ms[round] = time_ms(NULL);
		key_ms[round] = time_ms(script->key);
		fixture_press(script->undo);
	}
	qsort(refresh_ms, ROUNDS, sizeof(double), compare_times);
	qsort(key_ms, ROUNDS, sizeof(double), compare_times);
	printf("  %-24s %5.1f ms, after a refresh of %4.1f ms\n", script->name, key_ms[ROUNDS / 2],
	       refresh_ms[ROUNDS / 2]);
	return MAX(key_ms[ROUNDS / 2], refresh_ms[ROUNDS / 2]);
}

/* The view puts the analysis off while keys are pressed, so it has no limit. */
static void time_analysis(void)
{
	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	ui_analyse(fixture.ui);

	double ms = (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / NS_PER_MS;

	printf("  %-24s %5.1f ms\n", "the findings", ms);
}

static bool measure(uint32_t threads, uint32_t stacks)
{
	double worst_ms = 0;

	fixture_init(&(struct query_options){ 0 });
	fixture.width = 200;
	fixture.height = 50;
	fill(threads, stacks);
	fixture_refresh();
	printf("%u threads, %u stacks of %d frames\n", threads, stacks, TRUNK_DEPTH + BRANCH_DEPTH + 1);
	time_analysis();
	for (size_t i = 0; i < COUNT_OF(scripts); i++) {
		double ms = time_script(&scripts[i]);

		worst_ms = MAX(worst_ms, ms);
	}
	fixture_deinit();
	return worst_ms <= LIMIT_MS;
}

int main(void)
{
	bool many_threads = measure(10000, 10000), many_stacks = measure(16, 100000);

	return !(many_threads && many_stacks);
}

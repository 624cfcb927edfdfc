/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a frame costs once all tables are warm, for wprof's engines and for stock
 * libunwind-ptrace with its cache on.  All unwind the same stopped child, in turns.
 */
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../tracee.h"
#include "base/clock.h"

enum { ROUNDS = 9, SORTS = 8 };

#define ROUND_NS (20 * NS_PER_MS)

struct method {
	const char *name;
	size_t (*unwind)(struct method *method); /* returns the number of frames */
	enum unwind_engine engine;

	struct unwind_thread *thread;
	size_t frames;
	double ns_per_frame[ROUNDS];
};

static struct snapshot snapshot;
static unw_addr_space_t stock_space;
static void *stock_context;

/* Nested calls of qsort make a stack that goes in and out of libc. */
static int descend(const void *depth, UNUSED const void *other) /* NOLINT(misc-no-recursion) */
{
	int deeper[] = { *(const int *)depth + 1, *(const int *)depth + 1, *(const int *)depth + 1 };

	if (deeper[0] > SORTS)
		raise(SIGSTOP);
	qsort(deeper, COUNT_OF(deeper), sizeof(*deeper), descend);
	return deeper[0];
}

static pid_t start_child(void)
{
	pid_t child = fork();

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			descend(&(int){ 0 }, NULL);
		_exit(1);
	}
	return waitpid(child, NULL, 0) == child &&
			       ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL) == 0 ?
		       child :
		       -1;
}

static size_t unwind_stock(UNUSED struct method *method)
{
	unw_cursor_t cursor;
	size_t frames = 1;

	if (unw_init_remote(&cursor, stock_space, stock_context))
		return 0;
	while (unw_step(&cursor) > 0)
		frames++;
	return frames;
}

static size_t unwind_own(struct method *method)
{
	return unwind(method->thread, &snapshot).count;
}

static size_t copy_and_unwind(struct method *method)
{
	tracee_snapshot(method->thread, &snapshot);
	return unwind_own(method);
}

static double time_round(struct method *method)
{
	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID), spent_ns;
	size_t frames = 0;

	do {
		for (int i = 0; i < 16; i++)
			frames += method->unwind(method);
		spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	} while (spent_ns < ROUND_NS);
	return (double)spent_ns / (double)frames;
}

static int compare_doubles(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static double median(struct method *method)
{
	qsort(method->ns_per_frame, ROUNDS, sizeof(double), compare_doubles);
	return method->ns_per_frame[ROUNDS / 2];
}

int main(void)
{
	static struct method methods[] = {
		{ .name = "stock-libunwind-ptrace", .unwind = unwind_stock },
		{ .name = "wprof-with-copying", .unwind = copy_and_unwind, .engine = UNWIND_AUTO },
		{ .name = "wprof", .unwind = unwind_own, .engine = UNWIND_AUTO },
		{ .name = "wprof-libunwind", .unwind = unwind_own, .engine = UNWIND_LIBUNWIND },
	};
	struct method *const end = methods + COUNT_OF(methods);
	struct symbols *symbols =
		symbols_create(&(struct symbols_options){ .open_name_table = runtimes_open_name_table });
	pid_t child = start_child();

	if (child < 0) {
		fputs("cannot trace a child\n", stderr);
		return 1;
	}
	snapshot = (struct snapshot){
		.pid = child, .tid = child, .maps = maps_read(child, 0), .bytes = xmalloc(SNAPSHOT_MAX_BYTES)
	};
	stock_space = unw_create_addr_space(&_UPT_accessors, 0);
	stock_context = _UPT_create(child);
	unw_set_caching_policy(stock_space, UNW_CACHE_GLOBAL);
	for (struct method *each = methods; each < end; each++) {
		each->thread = unwind_thread_create(
			unwind_process_create(unwinder_create(symbols, each->engine, runtimes_all), child));
		each->frames = each->unwind(each);
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (struct method *each = methods; each < end; each++)
			each->ns_per_frame[round] = time_round(each);
	}
	for (struct method *each = methods; each < end; each++)
		printf("%-22s %3zu frames %7.1f ns/frame %5.1f times as fast\n", each->name, each->frames,
		       median(each), median(methods) / median(each));
	return 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
/* textbook PID SECONDS HZ: the usual ptrace sampler, as a baseline to measure against.
 *
 * Stays attached, and at each tick stops every thread in turn and unwinds it
 * with stock libunwind-ptrace while it is stopped. Resolves no names. The
 * target must outlive the run.
 */
#include <dirent.h>
#include <libunwind-ptrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 20000, MAX_FRAMES = 512 };

static double seconds(clockid_t clock)
{
	struct timespec t;
	clock_gettime(clock, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void sample(unw_addr_space_t space, pid_t tid, void *context)
{
	unw_cursor_t cursor;
	int status;
	if (ptrace(PTRACE_INTERRUPT, tid, 0, 0) || waitpid(tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
		return;
	if (unw_init_remote(&cursor, space, context) == 0)
		for (int frames = 0; frames < MAX_FRAMES && unw_step(&cursor) > 0; frames++)
			;
	ptrace(PTRACE_CONT, tid, 0, (long)(status >> 16 ? 0 : WSTOPSIG(status)));
}

int main(int argc, char **argv)
{
	static pid_t tids[MAX_THREADS];
	static void *contexts[MAX_THREADS];
	char path[64];
	int threads = 0, ticks = 0;
	if (argc != 4) {
		fputs("usage: textbook PID SECONDS HZ\n", stderr);
		return 2;
	}
	alarm((unsigned)strtod(argv[2], NULL) +
	      15); /* waitpid never returns for the leader of a dying target */
	snprintf(path, sizeof path, "/proc/%s/task", argv[1]);
	DIR *tasks = opendir(path);
	for (struct dirent *entry; tasks && threads < MAX_THREADS && (entry = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (tid && ptrace(PTRACE_SEIZE, tid, 0, 0) == 0) {
			contexts[threads] = _UPT_create(tid);
			tids[threads++] = tid;
		}
	}
	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	unw_set_caching_policy(space, UNW_CACHE_GLOBAL);

	double start = seconds(CLOCK_MONOTONIC), elapsed = 0;
	while (elapsed < strtod(argv[2], NULL)) {
		for (int i = 0; i < threads; i++)
			sample(space, tids[i], contexts[i]);
		double early = ++ticks / strtod(argv[3], NULL) - (seconds(CLOCK_MONOTONIC) - start);
		if (early > 0)
			usleep((useconds_t)(1e6 * early));
		elapsed = seconds(CLOCK_MONOTONIC) - start;
	}
	printf("textbook: %d threads, %.1f Hz, %.2f %% of a core, %.1f us a thread and tick\n", threads,
	       ticks / elapsed, 100 * seconds(CLOCK_PROCESS_CPUTIME_ID) / elapsed,
	       1e6 * seconds(CLOCK_PROCESS_CPUTIME_ID) / ticks / threads);
	return threads == 0;
}

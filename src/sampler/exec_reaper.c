/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/exec_reaper.h"

#include <stdatomic.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/proc.h"
#include "process/task.h"
#include "sampler/tracer.h"

/* Most ticks end sooner, and so do not wake the watchdog. */
#define INTERVAL_NS (2 * NS_PER_MS)

void exec_reaper_init(struct exec_reaper *reaper)
{
	*reaper = (struct exec_reaper){ timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK) };
}

void exec_reaper_deinit(struct exec_reaper *reaper)
{
	auto_close(&reaper->timer_fd);
}

static void set_timer(struct exec_reaper *reaper, int64_t interval_ns)
{
	struct timespec interval = clock_timespec(interval_ns);

	timerfd_settime(reaper->timer_fd, 0, &(struct itimerspec){ interval, interval }, NULL);
	reaper->armed = interval_ns;
}

void exec_reaper_arm(struct exec_reaper *reaper, pid_t pid)
{
	atomic_store(&reaper->pid, pid);
	if (!reaper->armed && tracer_has_tracees())
		set_timer(reaper, INTERVAL_NS);
}

void exec_reaper_disarm(struct exec_reaper *reaper)
{
	if (reaper->armed)
		set_timer(reaper, 0);
}

/* PTRACE_SEIZE is the only resumable call. */
static bool is_asleep_in_seize(struct guard *guard)
{
	struct task_stat stat;

	return guard_current_call(guard) && atomic_load(&guard->resumable) &&
	       task_read_stat(getpid(), atomic_load(&guard->caller), &stat) && stat.state == 'S';
}

void exec_reaper_run(struct exec_reaper *reaper, struct guard *guard)
{
	if (!is_asleep_in_seize(guard))
		return;

	AUTO_CLOSE int threads = proc_open(atomic_load(&reaper->pid), 0, "task");
	pid_list tids = { 0 };

	proc_list_ids(threads, 0, &tids);
	array_each(tid, &tids)
		tracer_reap(*tid);
	array_deinit(&tids);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/pick.h"

#include <poll.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/timeout.h"
#include "cli/signals.h"
#include "process/access.h"
#include "process/proc.h"
#include "process/task.h"
#include "ui/picker.h"
#include "ui/terminal.h"

enum { RESCAN_MS = 2000, IDLE_POLL_MS = 250, INSPECT_TIMEOUT_MS = 100 };

struct scanned_process {
	pid_t pid; /* the key */
	bool allowed;
	uint64_t cpu_ticks;
	struct picker_process process;
};

struct process_scan {
	struct table candidates;
	int64_t taken_ns; /* since boot, as processes' start times are */
};

/* Runs under a timeout, since both reads can hang on a process that is stuck. */
static void inspect(void *job)
{
	struct scanned_process *candidate = job;
	pid_t pid;

	candidate->allowed = access_check(candidate->pid, &pid, NULL);
	if (candidate->allowed)
		task_read_cmdline(pid, 0, candidate->process.command, sizeof(candidate->process.command));
}

static void name_user(struct picker_process *process)
{
	struct task_status status;

	if (!task_read_status(process->pid, 0, &status))
		return;

	const struct passwd *user = getpwuid(status.uid[1]);

	if (user)
		snprintf(process->user, sizeof(process->user), "%s", user->pw_name);
	else
		snprintf(process->user, sizeof(process->user), "%u", status.uid[1]);
}

/* A process that does not answer is listed: it may well be the one that the user is after. */
static struct scanned_process describe_new(pid_t pid, const struct task_stat *stat)
{
	struct scanned_process candidate = { pid, true, 0, { .pid = pid, .start = stat->start_ticks } };
	struct scanned_process *job = xmemdup(&candidate, sizeof(candidate));

	if (timeout_run(inspect, free, job, INSPECT_TIMEOUT_MS * NS_PER_MS)) {
		candidate = *job;
		free(job);
	}
	memcpy(candidate.process.name, stat->name, sizeof(candidate.process.name));
	if (candidate.allowed)
		name_user(&candidate.process);
	return candidate;
}

/* A process's CPU share is measured since the last scan or, if it is new, since its start. */
static void count_process(struct process_scan *scan, const struct process_scan *last, pid_t pid)
{
	int64_t ns_per_tick = task_clock_tick_ns();
	const struct scanned_process *old = table_find(&last->candidates, &pid);
	struct task_stat stat;

	if (pid == getpid() || !task_read_stat(pid, 0, &stat) || stat.kernel_thread)
		return;

	bool known = old && old->process.start == stat.start_ticks && !strcmp(old->process.name, stat.name);
	int64_t since_ns = known ? last->taken_ns : (int64_t)stat.start_ticks * ns_per_tick;
	struct scanned_process *candidate = table_put(&scan->candidates, &pid, NULL);

	*candidate = known ? *old : describe_new(pid, &stat);

	int64_t cpu_ns = (int64_t)(stat.cpu_ticks - candidate->cpu_ticks) * ns_per_tick;
	int64_t percent = 100 * (cpu_ns / NS_PER_MS) / MAX((scan->taken_ns - since_ns) / NS_PER_MS, 100);

	candidate->process.cpu_percent = (int)percent;
	candidate->process.threads = stat.threads;
	candidate->cpu_ticks = stat.cpu_ticks;
}

static void rescan(struct process_scan *scan, struct picker *picker)
{
	struct process_scan last = *scan;
	ARRAY(struct picker_process) allowed = { 0 };
	pid_list pids = { 0 };

	table_init(&scan->candidates, sizeof(pid_t), sizeof(struct scanned_process));
	scan->taken_ns = clock_read_ns(CLOCK_BOOTTIME);
	proc_list_processes(&pids);
	array_each(pid, &pids)
		count_process(scan, &last, *pid);
	table_each(struct scanned_process, candidate, &scan->candidates)
		if (candidate->allowed)
			array_push(&allowed, candidate->process);
	picker_fill(picker, allowed.items, allowed.count);
	array_deinit(&allowed);
	array_deinit(&pids);
	table_deinit(&last.candidates);
}

/* One round of drawing, waiting and reading keys.  False once the user is done. */
static bool serve(struct picker *picker, struct terminal *terminal, struct canvas *canvas, int signal_fd,
		  pid_t *pid)
{
	bool shown = terminal_set_mode(terminal, TERMINAL_SCREEN);
	struct pollfd fds[] = {
		{ shown ? terminal_fd(terminal) : -1, POLLIN, 0 },
		{ terminal_resize_fd(terminal), POLLIN, 0 },
		{ signal_fd, POLLIN, 0 },
	};

	terminal_resized(terminal);
	if (shown) {
		terminal_prepare(terminal, canvas);
		picker_draw(picker, canvas);
		terminal_show(terminal, canvas);
	}
	poll(fds, COUNT_OF(fds), IDLE_POLL_MS);
	for (struct input input; fds[0].revents && terminal_read(terminal, &input);)
		if (!picker_press(picker, input, pid))
			return false;
	return !(fds[0].revents & (POLLHUP | POLLERR));
}

/* False for a signal that asks wprof to end. */
static bool serve_signals(struct terminal *terminal)
{
	int signal;

	while ((signal = signals_next()) == SIGTSTP) {
		terminal_set_mode(terminal, TERMINAL_AS_FOUND);
		signals_suspend(signal);
	}
	return !signal;
}

static pid_t pick(struct terminal *terminal)
{
	struct picker *picker = picker_create();
	struct canvas canvas = { 0 };
	struct process_scan scan;
	struct view_signals signals;
	pid_t pid = 0;

	table_init(&scan.candidates, sizeof(pid_t), sizeof(struct scanned_process));
	signals_open_for_view(&signals);
	rescan(&scan, picker);
	while (serve(picker, terminal, &canvas, signals.fd, &pid) && serve_signals(terminal))
		if (clock_read_ns(CLOCK_BOOTTIME) - scan.taken_ns >= RESCAN_MS * NS_PER_MS)
			rescan(&scan, picker);
	terminal_set_mode(terminal, TERMINAL_AS_FOUND);
	signals_close_for_view(&signals);
	table_deinit(&scan.candidates);
	canvas_deinit(&canvas);
	picker_destroy(picker);
	return pid;
}

bool pick_process(pid_t *pid, struct error *error)
{
	struct terminal *terminal = terminal_open(error);

	if (!terminal)
		return false;
	*pid = pick(terminal);
	terminal_close(terminal);
	return true;
}

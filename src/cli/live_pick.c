/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the processes that the user may profile, and lets them pick one. */
#include <poll.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/timeout.h"
#include "cli/live.h"
#include "cli/live_wait.h"
#include "process/access.h"
#include "process/task.h"
#include "ui/picker.h"

enum { RESCAN_MS = 2000, IDLE_POLL_MS = 250, INSPECT_TIMEOUT_MS = 100 };

struct candidate {
	pid_t pid; /* the key */
	bool allowed;
	uint64_t cpu_ticks;
	struct picker_process process;
};

struct census {
	struct table candidates;
	int64_t taken_ns; /* since boot, as processes' start times are */
};

/* Both reads can hang on a process that is stuck. */
static void inspect(void *job)
{
	struct candidate *candidate = job;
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
static struct candidate meet(pid_t pid, const struct task_stat *stat)
{
	struct candidate candidate = { pid, true, 0, { .pid = pid, .start = stat->start_ticks } };
	struct candidate *job = xmemdup(&candidate, sizeof(candidate));

	if (timeout_run(inspect, free, job, INSPECT_TIMEOUT_MS * NS_PER_MS)) {
		candidate = *job;
		free(job);
	}
	memcpy(candidate.process.name, stat->name, sizeof(candidate.process.name));
	if (candidate.allowed)
		name_user(&candidate.process);
	return candidate;
}

/* A process's load is since the last census, or if it is new, since its start. */
static void count_process(struct census *census, const struct census *last, pid_t pid)
{
	int64_t ns_per_tick = NS_PER_S / sysconf(_SC_CLK_TCK);
	const struct candidate *old = table_find(&last->candidates, &pid);
	struct task_stat stat;

	if (pid == getpid() || !task_read_stat(pid, 0, &stat) || stat.kernel_thread)
		return;

	bool known = old && old->process.start == stat.start_ticks && !strcmp(old->process.name, stat.name);
	int64_t since_ns = known ? last->taken_ns : (int64_t)stat.start_ticks * ns_per_tick;
	struct candidate *candidate = table_put(&census->candidates, &pid, NULL);

	*candidate = known ? *old : meet(pid, &stat);

	int64_t cpu_ns = (int64_t)(stat.cpu_ticks - candidate->cpu_ticks) * ns_per_tick;
	int64_t percent = 100 * (cpu_ns / NS_PER_MS) / MAX((census->taken_ns - since_ns) / NS_PER_MS, 100);

	candidate->process.cpu_percent = (int)percent;
	candidate->process.threads = stat.threads;
	candidate->cpu_ticks = stat.cpu_ticks;
}

static void take_census(struct census *census, struct picker *picker)
{
	struct census last = *census;
	ARRAY(struct picker_process) allowed = { 0 };
	pid_list pids = { 0 };

	table_init(&census->candidates, sizeof(pid_t), sizeof(struct candidate));
	census->taken_ns = clock_read_ns(CLOCK_BOOTTIME);
	proc_list_processes(&pids);
	array_each(pid, &pids)
		count_process(census, &last, *pid);
	table_each(struct candidate, candidate, &census->candidates)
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

static pid_t pick(struct terminal *terminal)
{
	struct picker *picker = picker_create();
	struct canvas canvas = { 0 };
	struct census census;
	struct live_wait wait;
	pid_t pid = 0;

	table_init(&census.candidates, sizeof(pid_t), sizeof(struct candidate));
	live_wait_init(&wait);
	take_census(&census, picker);
	while (serve(picker, terminal, &canvas, wait.fd, &pid) && live_wait_serve(&wait, terminal))
		if (clock_read_ns(CLOCK_BOOTTIME) - census.taken_ns >= RESCAN_MS * NS_PER_MS)
			take_census(&census, picker);
	terminal_set_mode(terminal, TERMINAL_AS_FOUND);
	live_wait_deinit(&wait);
	table_deinit(&census.candidates);
	canvas_deinit(&canvas);
	picker_destroy(picker);
	return pid;
}

bool live_pick(pid_t *pid, struct error *error)
{
	struct terminal *terminal = terminal_open(error);

	if (!terminal)
		return false;
	*pid = pick(terminal);
	terminal_close(terminal);
	return true;
}

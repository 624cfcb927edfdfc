/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/run.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/outlets.h"
#include "cli/run_summary.h"
#include "cli/signals.h"
#include "collect/collector.h"
#include "collect/run_stats.h"
#include "process/child.h"

enum { CHORES_MS = 250, CHORES_PER_CGROUP_CHECK = 4, EXIT_POLL_MS = 20, DUMP_RATE_HZ = 1000 };

/* What can wake the main thread. */
enum source { SOURCE_SIGNAL, SOURCE_COMMAND, SOURCE_SAMPLER, SOURCE_DUMP, SOURCE_ENTER };

struct run {
	const struct options *options;
	struct targets targets;
	struct profile *profile;
	struct outlets out;
	struct collector *collector;
	struct sampler *sampler;
	struct child command;
	int signal_fd, epoll_fd;

	int64_t deadline_ns; /* of -d, or 0 */
	bool sampling, viewing, hears_enter, own_terminal, stuck;
	bool ended; /* there is nothing more to sample */
	bool over;  /* the user, a signal, -d or a failure has called a halt */
	int status;
};

static bool fail(struct run *run, const struct error *error)
{
	message(MESSAGE_ERROR, "%s", error->message);
	if (!run->status)
		run->status = EXIT_WPROF_FAILED;
	run->over = true;
	return false;
}

static void say_note(UNUSED void *context, const char *note)
{
	message(MESSAGE_NORMAL, "%s", note);
}

static void watch(struct run *run, int fd, enum source source, uint32_t flags)
{
	epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ EPOLLIN | flags, { .u32 = source } });
}

static bool prepare_sampling(struct run *run, struct error *error)
{
	const struct options *options = run->options;

	run->signal_fd = signals_open(options->command && !run->out.live);
	run->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (run->signal_fd < 0 || run->epoll_fd < 0)
		return error_errno(error, "cannot wait for signals");
	watch(run, run->signal_fd, SOURCE_SIGNAL, 0);

	run->collector = collector_create(options, run->profile,
					  run->out.live || outputs_want_waits(run->out.outputs));
	run->sampler = sampler_create(
		&(struct sampler_options){ .mode = options->capture,
					   .rate_hz = options->dump ? DUMP_RATE_HZ : options->rate_hz,
					   .duration_ns = options->dump ? 0 : options->duration_ns,
					   .once = options->dump,
					   .children = !options->no_children,
					   .kernel_frames = options->query.kernel,
					   .fresh_cmdlines = options->query.group == GROUP_CMDLINE,
					   .hooks = collector_hooks(run->collector) },
		error);
	return run->sampler;
}

static bool launch_command(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct launch_request request = { options->command, options->user, { -1, -1, -1 }, -1 };

	if (!options->command)
		return true;
	if (outputs_use_stdout(run->out.outputs) && !isatty(STDOUT_FILENO))
		request.streams[STDOUT_FILENO] = STDERR_FILENO;
	if (run->out.live && !live_prepare_launch(run->out.live, &request, error))
		return false;

	int failure;
	pid_t pid = launch(&request, &failure, error);

	if (pid < 0) {
		run->status = failure;
		return false;
	}
	child_init(&run->command, pid);
	watch(run, run->command.exit_fd, SOURCE_COMMAND, 0);
	array_push(&run->targets.pids, pid);
	run->own_terminal = request.terminal >= 0;
	return true;
}

static void suspend(struct run *run, int signal)
{
	sampler_pause(run->sampler);
	if (run->out.live)
		live_suspend(run->out.live);
	message_progress(NULL);
	signals_suspend(signal);
	if (run->out.live)
		live_resume(run->out.live);
	sampler_resume(run->sampler);
}

/* True if one of them asks for an end. */
static bool take_signals(void *context)
{
	struct run *run = context;
	bool end = false;

	for (int signal; (signal = signals_next(run->signal_fd));) {
		if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
			suspend(run, signal);
			continue;
		}
		/* Ctrl-C reaches a command on the same terminal by itself. */
		if (child_is_running(&run->command) && (signal != SIGINT || run->own_terminal))
			kill(run->command.pid, signal);
		end = true;
	}
	return end;
}

static void take_enter(struct run *run)
{
	char line[256];
	ssize_t length = read(STDIN_FILENO, line, sizeof(line));

	if (length > 0) {
		run->over |= line[length - 1] == '\n' || line[length - 1] == '\r';
		return;
	}
	epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
	run->hears_enter = false;
}

/* Waits for something to happen, and deals with it. */
static void serve(struct run *run, int timeout_ms)
{
	struct epoll_event events[8];

	if (child_is_running(&run->command) && run->command.exit_fd < 0)
		timeout_ms = MIN(timeout_ms, EXIT_POLL_MS);
	if (run->out.live) {
		run->over |= !live_serve(run->out.live, run->epoll_fd, timeout_ms);
		timeout_ms = 0;
	}
	for (int i = epoll_wait(run->epoll_fd, events, COUNT_OF(events), timeout_ms); i-- > 0;) {
		enum source source = events[i].data.u32;

		if (source == SOURCE_SIGNAL)
			run->over |= take_signals(run);
		else if (source == SOURCE_ENTER)
			take_enter(run);
		else if (source != SOURCE_COMMAND)
			run->ended = true;
	}
	child_reap(&run->command, sampler_command_status());
	run->ended |= run->command.exited;
}

/* Sleeps until the time of -d at most. */
static void serve_until_deadline(struct run *run)
{
	int64_t left_ms = run->deadline_ns ? (run->deadline_ns - clock_now_ns()) / NS_PER_MS + 1 : CHORES_MS;

	serve(run, (int)CLAMP(left_ms, 0, CHORES_MS));
	run->over |= run->deadline_ns && clock_now_ns() >= run->deadline_ns;
}

/* With --dump, -d is how long the targets run before it. */
static void delay_dump(struct run *run)
{
	run->deadline_ns = clock_now_ns() + run->options->duration_ns;
	while (run->options->duration_ns && !run->over && !run->ended)
		serve_until_deadline(run);
	run->deadline_ns = 0;
	run->over = false;
}

static void describe_run(struct run *run)
{
	struct profile *profile = run->profile;
	AUTO_FREE char *title = targets_title(&run->targets, run->options);

	profile->summary.title = profile_add_string(profile, title);
	profile->summary.capture = profile_add_string(profile, options_capture_name(run->options->capture));
	profile->summary.rate_hz = run->options->rate_hz;
	profile->summary.start_unix_us = clock_read_ns(CLOCK_REALTIME) / NS_PER_US;
}

static bool start_sampling(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct sampler_targets targets = { &run->targets.pids, run->command.pid, run->targets.cgroup };

	if (options->dump)
		delay_dump(run);
	describe_run(run);

	int64_t start_ns = sampler_start(run->sampler, &targets, error);

	run->sampling = start_ns >= 0;
	if (!run->sampling || !collector_start(run->collector, run->sampler, start_ns, error))
		return false;
	if (options->duration_ns && !options->dump)
		run->deadline_ns = start_ns + options->duration_ns;
	watch(run, sampler_end_fd(run->sampler), SOURCE_SAMPLER, EPOLLONESHOT);
	watch(run, collector_dump_fd(run->collector), SOURCE_DUMP, EPOLLONESHOT);
	targets_watch_limits(&run->targets);

	run->hears_enter =
		!run->out.live && !options->command && !options->dump && tcgetpgrp(STDIN_FILENO) == getpgrp();
	if (run->hears_enter)
		watch(run, STDIN_FILENO, SOURCE_ENTER, 0);
	run->viewing = run->out.live && live_open(run->out.live, error);
	return run->viewing || !run->out.live;
}

static void do_chores(struct run *run, unsigned round)
{
	struct profile *profile = run->profile;
	struct error error;

	run_stats_update_own(profile);
	if (round % CHORES_PER_CGROUP_CHECK == 0)
		run_stats_update_cgroups(profile, &run->targets);
	PROFILE_READING(profile);
	bool written =
		outputs_advance(run->out.outputs, profile->summary.duration_us - COLLECTOR_LAG_US, &error);

	/* A command's own output would tear the line. */
	if (!run->out.live && !run->options->command)
		run_summary_show_progress(profile,
					  run->hears_enter ? "Enter or Ctrl-C ends it" : "Ctrl-C ends it");
	if (!written)
		fail(run, &error);
}

static void sample(struct run *run)
{
	int64_t chores_ns = clock_now_ns();

	for (unsigned round = 1; !run->over && !run->ended;) {
		serve_until_deadline(run);
		if (clock_now_ns() - chores_ns >= CHORES_MS * NS_PER_MS && !run->options->dump) {
			chores_ns = clock_now_ns();
			do_chores(run, round++);
		}
	}
}

static void stop_sampling(struct run *run)
{
	struct profile *profile = run->profile;

	sampler_stop(run->sampler);
	/* The sampler can see a command go a moment before it can be reaped. */
	while (sampler_targets_gone(run->sampler) && child_is_running(&run->command) && !run->over)
		serve(run, CHORES_MS);
	run->stuck = !collector_finish(run->collector, take_signals, run);
	message_progress(NULL);
	if (run->options->dump)
		return;

	int64_t cpu_us = sampler_target_cpu_ns(run->sampler) / NS_PER_US;

	PROFILE_READING(profile);
	profile->summary.kernel_cpu_us = cpu_us + (run->command.pid ? child_reaped_cpu_us(&run->command) : 0);
	run_stats_update_cgroups(profile, &run->targets);
	run_stats_judge_ticks(profile);
}

/* When the target has gone, the view stays until the user or -d closes it. */
static void close_view(struct run *run)
{
	AUTO_FREE char *reason = run->command.exited ? child_describe_exit(&run->command) : xstrdup("exited");

	if (!run->over)
		live_mark_ended(run->out.live, reason);
	while (!run->over)
		serve_until_deadline(run);
	live_close(run->out.live);
}

static void write_results(struct run *run)
{
	struct profile *profile = run->profile;
	struct error error;

	run_stats_update_own(profile);
	PROFILE_READING(profile);
	if (!outputs_finish(run->out.outputs, &error))
		fail(run, &error);

	run_stats_update_own(profile);
	if (run->out.stats && !outputs_write_stats(run->out.stats, profile, &error))
		fail(run, &error);
	if (run->options->dump)
		message(MESSAGE_VERBOSE, "the dump took %s of CPU and %s interrupts",
			text_duration(profile->summary.self_cpu_us).text,
			text_count(profile->summary.interrupts).text);
	else
		run_summary_print_summary(profile);
}

static void await_command(struct run *run)
{
	if (child_is_running(&run->command))
		message(MESSAGE_VERBOSE, "waiting for process %d to exit", run->command.pid);
	while (child_is_running(&run->command))
		serve(run, CHORES_MS);
	if (run->command.pid && child_exit_status(&run->command))
		run->status = child_exit_status(&run->command);
}

static void run_deinit(struct run *run)
{
	outlets_deinit(&run->out);
	/* A collector that is stuck may yet wake up, among all that it uses. */
	if (run->stuck)
		_exit(run->status);
	sampler_destroy(run->sampler);
	collector_destroy(run->collector);
	profile_destroy(run->profile);
	targets_deinit(&run->targets);
	child_deinit(&run->command);
	auto_close(&run->signal_fd);
	auto_close(&run->epoll_fd);
}

int run(const struct options *options)
{
	struct run run = { .options = options, .profile = profile_create(), .signal_fd = -1, .epoll_fd = -1 };
	struct error error;

	profile_listen(run.profile, (struct profile_listener){ .on_note = say_note });
	child_init(&run.command, 0);
	if (outlets_open(&run.out, options, run.profile, &error) &&
	    targets_init(&run.targets, options, &error) && prepare_sampling(&run, &error) &&
	    launch_command(&run, &error) && start_sampling(&run, &error))
		sample(&run);
	else
		fail(&run, &error);

	if (run.sampling)
		stop_sampling(&run);
	if (run.viewing)
		close_view(&run);
	if (run.sampling)
		write_results(&run);
	await_command(&run);
	run_deinit(&run);
	return run.status;
}
